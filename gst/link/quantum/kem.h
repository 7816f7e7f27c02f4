/* ML-KEM-768 (FIPS 203), from libsodium. In a build without it, every step fails. */
#pragma once

#include "core/secret.h"

#define SV_KEM_LIBRARY "libsodium 1.0.22 or later"
#define SV_KEM_KEY_SIZE 1184
#define SV_KEM_CIPHERTEXT_SIZE 1088

typedef struct {
  uint8_t bytes[2400];
} SvKemSecretKey;

bool sv_kem_is_built(void);

bool sv_kem_generate(uint8_t key[SV_KEM_KEY_SIZE], SvKemSecretKey *secret_key,
                     const SvRandom *random);
/* False for a key that is malformed. */
bool sv_kem_encapsulate(uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE], uint8_t secret[SV_KEY_SIZE],
                        const uint8_t key[SV_KEM_KEY_SIZE], const SvRandom *random);
/* A ciphertext that was altered gives another secret, and no error. */
bool sv_kem_decapsulate(uint8_t secret[SV_KEY_SIZE],
                        const uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE],
                        const SvKemSecretKey *secret_key);
