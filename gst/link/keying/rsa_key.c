#include "link/keying/rsa_key.h"

#include <nettle/bignum.h>

#include "core/vault.h"

enum { SALT_SIZE = SHA256_DIGEST_SIZE, MOST_EXPONENT_BITS = 64 };

static void nettle_random(void *random, size_t size, uint8_t *out) {
  sv_random_fill(random, out, size);
}

static void wipe_number(mpz_t number) {
  size_t limbs = mpz_size(number);
  if (limbs > 0)
    sodium_memzero(mpz_limbs_modify(number, (mp_size_t)limbs), limbs * sizeof(mp_limb_t));
}

SvRsaKey *sv_rsa_key_new(void) {
  SvRsaKey *key = g_new0(SvRsaKey, 1);
  rsa_public_key_init(&key->public_part);
  rsa_private_key_init(&key->private_part);
  return key;
}

static void move_to_vault(SvRsaKey *key) {
  struct rsa_private_key *secret = &key->private_part;
  mpz_ptr numbers[] = {secret->d, secret->p, secret->q, secret->a, secret->b, secret->c};
  size_t total = 1; /* GMP reads one limb even of zero */
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    total += mpz_size(numbers[i]);
  mp_limb_t *limbs = key->private_limbs = sv_vault_alloc(total * sizeof *limbs);
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    size_t count = mpz_size(numbers[i]);
    memcpy(limbs, mpz_limbs_read(numbers[i]), count * sizeof *limbs);
    wipe_number(numbers[i]);
    mpz_clear(numbers[i]);
    mpz_roinit_n(numbers[i], limbs, (mp_size_t)count);
    limbs += count;
  }
}

void sv_rsa_key_free(SvRsaKey *key) {
  if (!key)
    return;
  if (!key->private_limbs)
    move_to_vault(key);
  sv_vault_free(key->private_limbs);
  rsa_public_key_clear(&key->public_part);
  g_free(key);
}

bool sv_rsa_key_prepare(SvRsaKey *key, GError **error) {
  struct rsa_public_key *public_part = &key->public_part;
  size_t bits = mpz_sizeinbase(public_part->n, 2);
  if (bits < SV_MIN_RSA_BITS || bits > SV_MAX_RSA_BITS)
    return sv_fail(error, "its RSA key has %zu bits, and must have from %d to %d", bits,
                   SV_MIN_RSA_BITS, SV_MAX_RSA_BITS);
  if (mpz_even_p(public_part->e) || mpz_cmp_ui(public_part->e, 3) < 0 ||
      mpz_sizeinbase(public_part->e, 2) > MOST_EXPONENT_BITS ||
      !rsa_public_key_prepare(public_part) ||
      (mpz_sgn(key->private_part.p) != 0 && (!rsa_private_key_prepare(&key->private_part) ||
                                             key->private_part.size != public_part->size)))
    return sv_fail(error, "its RSA key is damaged");
  move_to_vault(key);

  uint8_t numbers[MOST_EXPONENT_BITS / 8 + SV_MAX_RSA_SIZE];
  nettle_mpz_get_str_256(MOST_EXPONENT_BITS / 8, numbers, public_part->e);
  nettle_mpz_get_str_256(public_part->size, numbers + MOST_EXPONENT_BITS / 8, public_part->n);
  crypto_hash_sha256(key->fingerprint, numbers, MOST_EXPONENT_BITS / 8 + public_part->size);
  return true;
}

bool sv_rsa_sign(const SvRsaKey *key, const SvRandom *random, const uint8_t digest[SV_KEY_SIZE],
                 uint8_t *signature) {
  uint8_t salt[SALT_SIZE];
  mpz_t number;
  mpz_init(number);
  sv_random_fill(random, salt, sizeof salt);
  bool done = rsa_pss_sha256_sign_digest_tr(&key->public_part, &key->private_part, (void *)random,
                                            nettle_random, sizeof salt, salt, digest, number);
  if (done)
    nettle_mpz_get_str_256(key->public_part.size, signature, number);
  mpz_clear(number);
  return done;
}

bool sv_rsa_verify(const SvRsaKey *key, const uint8_t digest[SV_KEY_SIZE],
                   const uint8_t *signature) {
  mpz_t number;
  nettle_mpz_init_set_str_256_u(number, key->public_part.size, signature);
  bool genuine = rsa_pss_sha256_verify_digest(&key->public_part, SALT_SIZE, digest, number);
  mpz_clear(number);
  return genuine;
}

/* RSA-KEM (RFC 5990): the secret is a hash of a random number below the modulus. */
static void hash_and_clear(const SvRsaKey *key, mpz_t number, uint8_t secret[SV_KEY_SIZE]) {
  uint8_t bytes[SV_MAX_RSA_SIZE];
  nettle_mpz_get_str_256(key->public_part.size, bytes, number);
  sv_extract(secret, key->fingerprint, bytes, key->public_part.size);
  sv_wipe(&bytes);
  wipe_number(number);
  mpz_clear(number);
}

void sv_rsa_encapsulate(const SvRsaKey *key, const SvRandom *random, uint8_t *ciphertext,
                        uint8_t secret[SV_KEY_SIZE]) {
  mpz_t number, power;
  mpz_inits(number, power, NULL);
  nettle_mpz_random(number, (void *)random, nettle_random, key->public_part.n);
  mpz_powm_sec(power, number, key->public_part.e, key->public_part.n);
  nettle_mpz_get_str_256(key->public_part.size, ciphertext, power);
  mpz_clear(power);
  hash_and_clear(key, number, secret);
}

bool sv_rsa_decapsulate(const SvRsaKey *key, const SvRandom *random, const uint8_t *ciphertext,
                        uint8_t secret[SV_KEY_SIZE]) {
  mpz_t number, power;
  mpz_init(number);
  nettle_mpz_init_set_str_256_u(power, key->public_part.size, ciphertext);
  bool done = mpz_sgn(power) > 0 && mpz_cmp(power, key->public_part.n) < 0 &&
              rsa_compute_root_tr(&key->public_part, &key->private_part, (void *)random,
                                  nettle_random, number, power);
  if (!done)
    mpz_set_ui(number, 0);
  mpz_clear(power);
  hash_and_clear(key, number, secret);
  return done;
}
