/* BoAT's framing: the label, the whole packet encrypted, and a tag. The label is the nonce, so the
 * tag covers it without the cost of a block of associated data. */

#include "ciphers/label.h"
#include "ciphers/rc4-md5.h"
#include "core/digest.h"

enum { TAG_SIZE = 16, NONCE_SIZE = 12 };
enum { SUITE };
enum { AES_256_GCM, CHACHA20_POLY1305, RC4_MD5 };

typedef struct {
  int suite;
  union {
    struct gcm_aes256_ctx gcm;
    SvRc4Md5 rc4_md5;
    uint8_t key[SV_KEY_SIZE];
  };
} State;

static bool start(void *opaque, const SvKeyContext *context) {
  State *state = opaque;
  state->suite = context->suite->settings[SUITE];
  if (state->suite == AES_256_GCM)
    gcm_aes256_set_key(&state->gcm, context->key);
  else if (state->suite == RC4_MD5)
    sv_rc4_md5_start(&state->rc4_md5, context->key);
  else
    memcpy(state->key, context->key, SV_KEY_SIZE);
  return true;
}

static SvCipherResult seal(void *opaque, SvLabel label, SvPacket *packet) {
  State *state = opaque;
  uint8_t nonce[NONCE_SIZE] = {0};
  uint8_t *body = packet->data, *tag = body + packet->size;
  sv_label_write_nonce(nonce + NONCE_SIZE - SV_LABEL_SIZE, label);
  sv_label_write(body - SV_LABEL_SIZE, label);
  if (state->suite == AES_256_GCM) {
    gcm_aes256_set_iv(&state->gcm, NONCE_SIZE, nonce);
    gcm_aes256_encrypt(&state->gcm, packet->size, body, body);
    sv_gcm_aes256_digest(&state->gcm, tag);
  } else if (state->suite == RC4_MD5) {
    sv_rc4_md5_seal(&state->rc4_md5, label, body, packet->size);
  } else {
    crypto_aead_chacha20poly1305_ietf_encrypt_detached(body, tag, NULL, body, packet->size, NULL, 0,
                                                       NULL, nonce, state->key);
  }
  packet->data -= SV_LABEL_SIZE;
  packet->size += SV_LABEL_SIZE + TAG_SIZE;
  return SV_CIPHER_OK;
}

static bool read_label(const SvSuite *suite G_GNUC_UNUSED, const uint8_t *data, size_t size,
                       SvLabel *label) {
  return size >= SV_LABEL_SIZE + TAG_SIZE && sv_label_read(data, label);
}

static SvCipherResult open_packet(void *opaque, SvLabel label, SvPacket *packet) {
  State *state = opaque;
  uint8_t nonce[NONCE_SIZE] = {0}, expected[TAG_SIZE];
  uint8_t *body = packet->data + SV_LABEL_SIZE;
  size_t size = packet->size - SV_LABEL_SIZE - TAG_SIZE;
  bool genuine;
  sv_label_write_nonce(nonce + NONCE_SIZE - SV_LABEL_SIZE, label);
  if (state->suite == AES_256_GCM) {
    gcm_aes256_set_iv(&state->gcm, NONCE_SIZE, nonce);
    gcm_aes256_decrypt(&state->gcm, size, body, body);
    sv_gcm_aes256_digest(&state->gcm, expected);
    genuine = crypto_verify_16(expected, body + size) == 0;
  } else if (state->suite == RC4_MD5) {
    genuine = sv_rc4_md5_open(&state->rc4_md5, label, body, size);
  } else {
    genuine = crypto_aead_chacha20poly1305_ietf_decrypt_detached(
                  body, NULL, body, size, body + size, NULL, 0, nonce, state->key) == 0;
  }
  *packet = (SvPacket){body, size};
  return genuine ? SV_CIPHER_OK : SV_CIPHER_FORGED;
}

static const char *weakness(const SvSuite *suite) {
  if (suite->settings[SUITE] != RC4_MD5)
    return NULL;
  return "RC4 with MD5 is weak: RC4's keystream is biased, and whoever knows a packet can forge "
         "another in its place; use suite=aes-256-gcm instead.";
}

static const SvChoice suites[] = {
    {AES_256_GCM, "aes-256-gcm", "AES-256-GCM"},
    {CHACHA20_POLY1305, "chacha20-poly1305", "ChaCha20-Poly1305, for processors without AES"},
    {RC4_MD5, "rc4-md5", "RC4 with an encrypted MD5, as the BoAT paper measures; weak"},
    {0},
};

const SvCipher sv_boat_cipher = {
    .name = "boat",
    .summary = "BoAT's framing, which hides the whole packet and adds 20 bytes",
    .media_type = "application/x-boat",
    .options = {[SUITE] = {"suite", "The cipher", AES_256_GCM, .choices = suites}},
    .head_room = SV_LABEL_SIZE,
    .tail_room = TAG_SIZE,
    .state_size = sizeof(State),
    .pads = true,
    .weakness = weakness,
    .start = start,
    .seal = seal,
    .read_label = read_label,
    .open = open_packet,
};
