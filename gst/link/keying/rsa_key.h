/* RSA keys from PEM files, with RSA-PSS and RSA-KEM. */
#pragma once

#include <nettle/rsa.h>

#include "core/limits.h"
#include "core/secret.h"
#include "core/text.h"

#define SV_MAX_RSA_SIZE (SV_MAX_RSA_BITS / 8)

typedef struct {
  struct rsa_public_key public_part; /* its `size` is that of a signature and of a ciphertext */
  struct rsa_private_key private_part;
  mp_limb_t *private_limbs; /* in the vault; once prepared, the private part only points here */
  uint8_t fingerprint[SV_KEY_SIZE];
} SvRsaKey;

/* Errors are clauses, as in text.h. `password` may be NULL. */
SvRsaKey *sv_rsa_key_parse_private(const char *pem, const char *password, GError **error);
SvRsaKey *sv_rsa_key_parse_public(const char *pem, size_t size, GError **error);
char *sv_rsa_key_public_pem(const SvRsaKey *key);
void sv_rsa_key_free(SvRsaKey *key);

bool sv_rsa_sign(const SvRsaKey *key, const SvRandom *random, const uint8_t digest[SV_KEY_SIZE],
                 uint8_t *signature);
bool sv_rsa_verify(const SvRsaKey *key, const uint8_t digest[SV_KEY_SIZE],
                   const uint8_t *signature);

void sv_rsa_encapsulate(const SvRsaKey *key, const SvRandom *random, uint8_t *ciphertext,
                        uint8_t secret[SV_KEY_SIZE]);
bool sv_rsa_decapsulate(const SvRsaKey *key, const SvRandom *random, const uint8_t *ciphertext,
                        uint8_t secret[SV_KEY_SIZE]);

/* For rsa_pem.c: an empty key, and the checks once its numbers are in. */
SvRsaKey *sv_rsa_key_new(void);
bool sv_rsa_key_prepare(SvRsaKey *key, GError **error);
