#include "link/control.h"

#include <glib.h>
#include <nettle/blowfish.h>
#include <nettle/hmac.h>
#include <nettle/memxor.h>

#include "core/digest.h"
#include "core/vault.h"

enum { HEADER_SIZE = 9, TAG_SIZE = 16, NONCE_SIZE = 12 };

/* The BoAT paper's cipher for these messages, in counter mode and followed by an HMAC. */
struct SvBlowfish {
  struct blowfish_ctx cipher;
  struct hmac_sha256_ctx hmac;
};

void sv_control_key_init(SvControlKey *key, SvControlCipher cipher,
                         const uint8_t secret[SV_KEY_SIZE]) {
  *key = (SvControlKey){0};
  memcpy(key->key, secret, SV_KEY_SIZE);
  if (cipher != SV_CONTROL_BLOWFISH)
    return;
  uint8_t keys[BLOWFISH_MAX_KEY_SIZE + SV_KEY_SIZE];
  sv_expand(keys, sizeof keys, secret, "blowfish", NULL, 0);
  key->blowfish = sv_vault_new(SvBlowfish);
  blowfish_set_key(&key->blowfish->cipher, BLOWFISH_MAX_KEY_SIZE, keys);
  hmac_sha256_set_key(&key->blowfish->hmac, SV_KEY_SIZE, keys + BLOWFISH_MAX_KEY_SIZE);
  sv_wipe(&keys);
}

void sv_control_key_clear(SvControlKey *key) {
  sv_vault_free(key->blowfish);
  sv_wipe(key);
}

static void blowfish_xor(const SvBlowfish *blowfish, uint64_t counter, const uint8_t *in,
                         size_t size, uint8_t *out) {
  uint8_t block[BLOWFISH_BLOCK_SIZE];
  for (size_t done = 0; done < size; done += sizeof block) {
    sv_put64(block, counter << 8 | done / sizeof block);
    blowfish_encrypt(&blowfish->cipher, sizeof block, block, block);
    memxor3(out + done, in + done, block, MIN(sizeof block, size - done));
  }
}

static void blowfish_tag(SvBlowfish *blowfish, const uint8_t *data, size_t size, uint8_t *tag) {
  hmac_sha256_update(&blowfish->hmac, size, data);
  sv_mac_tag(&nettle_hmac_sha256, &blowfish->hmac, TAG_SIZE, tag);
}

void sv_control_seal(const SvControlKey *key, uint64_t counter, const uint8_t *message, size_t size,
                     SvWriter *out) {
  uint8_t nonce[NONCE_SIZE] = {0}, *datagram = sv_write_space(out, size + SV_CONTROL_OVERHEAD);
  if (!datagram)
    return;
  uint8_t *body = datagram + HEADER_SIZE;
  datagram[0] = SV_CONTROL_BYTE;
  sv_put64(datagram + 1, counter);
  sv_put64(nonce + 4, counter);
  if (key->blowfish) {
    blowfish_xor(key->blowfish, counter, message, size, body);
    blowfish_tag(key->blowfish, datagram, HEADER_SIZE + size, body + size);
  } else {
    crypto_aead_chacha20poly1305_ietf_encrypt(body, NULL, message, size, NULL, 0, NULL, nonce,
                                              key->key);
  }
}

bool sv_control_open(const SvControlKey *key, const uint8_t *datagram, size_t size,
                     uint8_t message[SV_MAX_MESSAGE], uint64_t *counter) {
  uint8_t nonce[NONCE_SIZE] = {0}, tag[TAG_SIZE];
  if (size <= SV_CONTROL_OVERHEAD || size > SV_MAX_CONTROL || datagram[0] != SV_CONTROL_BYTE)
    return false;
  *counter = sv_get64(datagram + 1);
  sv_put64(nonce + 4, *counter);
  if (!key->blowfish)
    return crypto_aead_chacha20poly1305_ietf_decrypt(message, NULL, NULL, datagram + HEADER_SIZE,
                                                     size - HEADER_SIZE, NULL, 0, nonce,
                                                     key->key) == 0;
  blowfish_tag(key->blowfish, datagram, size - TAG_SIZE, tag);
  if (!sv_same_secret(tag, datagram + size - TAG_SIZE, TAG_SIZE))
    return false;
  blowfish_xor(key->blowfish, *counter, datagram + HEADER_SIZE, size - SV_CONTROL_OVERHEAD,
               message);
  return true;
}
