#include "link/quantum/kem.h"

#include <glib.h>

#include "config.h"

bool sv_kem_is_built(void) {
  return HAVE_ML_KEM;
}

#if HAVE_ML_KEM

G_STATIC_ASSERT(SV_KEM_KEY_SIZE == crypto_kem_mlkem768_PUBLICKEYBYTES);
G_STATIC_ASSERT(SV_KEM_CIPHERTEXT_SIZE == crypto_kem_mlkem768_CIPHERTEXTBYTES);
G_STATIC_ASSERT(sizeof(SvKemSecretKey) == crypto_kem_mlkem768_SECRETKEYBYTES);
G_STATIC_ASSERT(SV_KEY_SIZE == crypto_kem_mlkem768_SHAREDSECRETBYTES);

bool sv_kem_generate(uint8_t key[SV_KEM_KEY_SIZE], SvKemSecretKey *secret_key,
                     const SvRandom *random) {
  uint8_t seed[crypto_kem_mlkem768_SEEDBYTES];
  sv_random_fill(random, seed, sizeof seed);
  bool made = crypto_kem_mlkem768_seed_keypair(key, secret_key->bytes, seed) == 0;
  sv_wipe(&seed);
  return made;
}

bool sv_kem_encapsulate(uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE], uint8_t secret[SV_KEY_SIZE],
                        const uint8_t key[SV_KEM_KEY_SIZE], const SvRandom *random) {
  uint8_t seed[SV_KEY_SIZE];
  sv_random_fill(random, seed, sizeof seed);
  bool made = crypto_kem_mlkem768_enc_deterministic(ciphertext, secret, key, seed) == 0;
  sv_wipe(&seed);
  return made;
}

bool sv_kem_decapsulate(uint8_t secret[SV_KEY_SIZE],
                        const uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE],
                        const SvKemSecretKey *secret_key) {
  return crypto_kem_mlkem768_dec(secret, ciphertext, secret_key->bytes) == 0;
}

#else

bool sv_kem_generate(uint8_t key[SV_KEM_KEY_SIZE] G_GNUC_UNUSED,
                     SvKemSecretKey *secret_key G_GNUC_UNUSED,
                     const SvRandom *random G_GNUC_UNUSED) {
  return false;
}

bool sv_kem_encapsulate(uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE] G_GNUC_UNUSED,
                        uint8_t secret[SV_KEY_SIZE] G_GNUC_UNUSED,
                        const uint8_t key[SV_KEM_KEY_SIZE] G_GNUC_UNUSED,
                        const SvRandom *random G_GNUC_UNUSED) {
  return false;
}

bool sv_kem_decapsulate(uint8_t secret[SV_KEY_SIZE] G_GNUC_UNUSED,
                        const uint8_t ciphertext[SV_KEM_CIPHERTEXT_SIZE] G_GNUC_UNUSED,
                        const SvKemSecretKey *secret_key G_GNUC_UNUSED) {
  return false;
}

#endif
