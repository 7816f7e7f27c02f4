#include "core/secret.h"

#include <glib.h>
#include <nettle/memops.h>

#include "core/bytes.h"
#include "core/digest.h"

void sv_free_secret(void *secret, size_t size) {
  if (secret)
    sodium_memzero(secret, size);
  g_free(secret);
}

bool sv_same_secret(const void *a, const void *b, size_t size) {
  return memeql_sec(a, b, size);
}

void sv_extract(uint8_t out[SV_KEY_SIZE], const uint8_t salt[SV_KEY_SIZE], const uint8_t *input,
                size_t input_size) {
  struct hmac_sha256_ctx hmac;
  hmac_sha256_set_key(&hmac, SV_KEY_SIZE, salt);
  sv_hkdf_extract(&nettle_hmac_sha256, &hmac, input_size, input ? input : (const uint8_t *)"", out);
  sv_wipe(&hmac);
}

void sv_expand(uint8_t *out, size_t size, const uint8_t key[SV_KEY_SIZE], const char *label,
               const void *context, size_t context_size) {
  const struct nettle_mac *mac = &nettle_hmac_sha256;
  struct hmac_sha256_ctx hmac;
  g_assert(size <= 255 * mac->digest_size);
  size_t label_size = strlen(label) + 1;
  uint8_t *info = g_malloc(label_size + context_size);
  memcpy(info, label, label_size);
  if (context_size > 0)
    memcpy(info + label_size, context, context_size);
  mac->set_key(&hmac, key);
  hkdf_expand(&hmac, mac->update, mac->digest, mac->digest_size, label_size + context_size, info,
              size, out);
  sv_wipe(&hmac);
  sv_free_secret(info, label_size + context_size);
}

static void fill_from_system(void *user G_GNUC_UNUSED, uint8_t *out, size_t size) {
  randombytes_buf(out, size);
}

const SvRandom sv_system_random = {.fill = fill_from_system};

uint32_t sv_random32(const SvRandom *random) {
  uint8_t bytes[4];
  sv_random_fill(random, bytes, sizeof bytes);
  return sv_get32(bytes);
}

void sv_key_pair_generate(SvKeyPair *pair, const SvRandom *random) {
  sv_random_fill(random, pair->secret, SV_KEY_SIZE);
  crypto_scalarmult_base(pair->share, pair->secret);
}

void sv_key_pair_from_secret(SvKeyPair *pair, const uint8_t secret[SV_KEY_SIZE]) {
  memcpy(pair->secret, secret, SV_KEY_SIZE);
  crypto_scalarmult_base(pair->share, pair->secret);
}

bool sv_key_pair_agree(const SvKeyPair *pair, const uint8_t share[SV_KEY_SIZE],
                       uint8_t out[SV_KEY_SIZE]) {
  return crypto_scalarmult(out, pair->secret, share) == 0;
}
