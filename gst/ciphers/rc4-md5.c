#include "ciphers/rc4-md5.h"

#include <nettle/arcfour.h>

#include "ciphers/label.h"
#include "core/digest.h"

void sv_rc4_md5_start(SvRc4Md5 *state, const uint8_t key[SV_KEY_SIZE]) {
  hmac_md5_set_key(&state->packet_keys, SV_KEY_SIZE, key);
}

/* The key is hashed, since RC4 falls at once to keys that differ only by a counter. */
static void apply_stream(SvRc4Md5 *state, SvLabel label, uint8_t *data, size_t size) {
  uint8_t nonce[SV_LABEL_SIZE], key[MD5_DIGEST_SIZE];
  struct arcfour_ctx rc4;
  sv_label_write_nonce(nonce, label);
  hmac_md5_update(&state->packet_keys, sizeof nonce, nonce);
  sv_hmac_md5_digest(&state->packet_keys, key);
  arcfour_set_key(&rc4, sizeof key, key);
  arcfour_crypt(&rc4, size, data, data);
  sv_wipe(&key);
  sv_wipe(&rc4);
}

static void hash(const uint8_t *data, size_t size, uint8_t *out) {
  struct md5_ctx md5;
  md5_init(&md5);
  md5_update(&md5, size, data);
  sv_md5_digest(&md5, out);
}

void sv_rc4_md5_seal(SvRc4Md5 *state, SvLabel label, uint8_t *body, size_t size) {
  hash(body, size, body + size);
  apply_stream(state, label, body, size + MD5_DIGEST_SIZE);
}

bool sv_rc4_md5_open(SvRc4Md5 *state, SvLabel label, uint8_t *body, size_t size) {
  uint8_t expected[MD5_DIGEST_SIZE];
  apply_stream(state, label, body, size + MD5_DIGEST_SIZE);
  hash(body, size, expected);
  return crypto_verify_16(expected, body + size) == 0;
}
