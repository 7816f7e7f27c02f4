/* Khaksari, Wijesinha and Karne, "Secure VoIP Using a Bare PC", III: AES over the voice, a SHA-1 of
 * header and voice, and RTP padding. The default is the form that the paper goes on to suggest: no
 * hash inside, and an HMAC over the header and the encrypted part. */

#include "ciphers/cbc.h"
#include "ciphers/trailer.h"
#include "core/digest.h"

enum { KEY_BITS = SV_AUTH + 1 };
enum { HMAC_SHA1 = SV_AUTH_NONE + 1, SHA1 };

/* The padding bit is always set. A packet that had it set already gets one more block of padding,
 * which tells the receiver to leave it. */
enum { PADDING_BIT = 0x20, MOST_PADDING = 2 * AES_BLOCK_SIZE };

typedef struct {
  int auth;
  struct hmac_sha1_ctx hmac;
  SvCbc cbc;
} State;

static bool start(void *opaque, const SvKeyContext *context) {
  State *state = opaque;
  uint8_t key[SHA1_DIGEST_SIZE];
  int bits = context->suite->settings[KEY_BITS];
  state->auth = context->suite->settings[SV_AUTH];
  sv_cbc_start(&state->cbc,
               bits == 128   ? &nettle_aes128
               : bits == 192 ? &nettle_aes192
                             : &nettle_aes256,
               context);
  sv_derive(context, "tag", key, sizeof key);
  hmac_sha1_set_key(&state->hmac, sizeof key, key);
  sv_wipe(&key);
  return true;
}

/* The HMAC or the bare hash of the whole packet. */
static void digest(State *state, const SvPacket *packet, uint8_t *out) {
  if (state->auth == HMAC_SHA1) {
    hmac_sha1_update(&state->hmac, packet->size, packet->data);
    sv_hmac_sha1_digest(&state->hmac, out);
  } else {
    struct sha1_ctx sha1;
    sha1_init(&sha1);
    sha1_update(&sha1, packet->size, packet->data);
    sv_sha1_digest(&sha1, out);
  }
}

static void append_digest(State *state, SvPacket *packet) {
  digest(state, packet, packet->data + packet->size);
  packet->size += SHA1_DIGEST_SIZE;
}

static bool remove_digest(State *state, SvPacket *packet) {
  uint8_t expected[SHA1_DIGEST_SIZE];
  packet->size -= SHA1_DIGEST_SIZE;
  digest(state, packet, expected);
  return sv_same_secret(expected, packet->data + packet->size, sizeof expected);
}

static void add_padding(SvPacket *packet) {
  size_t count = AES_BLOCK_SIZE - sv_sealed_body(packet).size % AES_BLOCK_SIZE;
  if (packet->data[0] & PADDING_BIT)
    count += AES_BLOCK_SIZE;
  memset(packet->data + packet->size, (int)count, count);
  packet->data[0] |= PADDING_BIT;
  packet->size += count;
}

/* Leaves at least `keep` bytes after the header, and takes none off if the padding is bad. */
static bool remove_padding(SvPacket *packet, size_t keep) {
  SvPacket body = sv_sealed_body(packet);
  size_t count = body.data[body.size - 1];
  if (count == 0 || count > MOST_PADDING || count + keep > body.size)
    return false;
  uint8_t differences = 0;
  for (size_t i = body.size - count; i < body.size; i++)
    differences |= body.data[i] ^ (uint8_t)count;
  if (count <= AES_BLOCK_SIZE)
    packet->data[0] &= ~PADDING_BIT;
  packet->size -= count;
  return differences == 0;
}

static SvCipherResult seal(void *opaque, SvLabel label, SvPacket *packet) {
  State *state = opaque;
  SvPacket body;
  if (!sv_plain_body(packet, &body))
    return SV_CIPHER_MALFORMED;
  if (state->auth == SHA1)
    append_digest(state, packet);
  add_padding(packet);
  sv_cbc_encrypt(&state->cbc, label, sv_sealed_body(packet));
  sv_label_write(packet->data + packet->size, label);
  packet->size += SV_LABEL_SIZE;
  if (state->auth == HMAC_SHA1)
    append_digest(state, packet);
  return SV_CIPHER_OK;
}

static bool read_label(const SvSuite *suite, const uint8_t *data, size_t size, SvLabel *label) {
  size_t tag_size = suite->settings[SV_AUTH] == HMAC_SHA1 ? SHA1_DIGEST_SIZE : 0;
  return sv_label_before_tag(data, size, tag_size, label) && data[0] & PADDING_BIT;
}

static SvCipherResult open_packet(void *opaque, SvLabel label, SvPacket *packet) {
  State *state = opaque;
  size_t hash_size = state->auth == SHA1 ? SHA1_DIGEST_SIZE : 0;
  if (state->auth == HMAC_SHA1 && !remove_digest(state, packet))
    return SV_CIPHER_FORGED;
  packet->size -= SV_LABEL_SIZE;
  SvPacket body = sv_sealed_body(packet);
  if (body.size <= hash_size || !sv_cbc_decrypt(&state->cbc, label, body))
    return SV_CIPHER_MALFORMED;
  bool padded = remove_padding(packet, hash_size);
  /* Bad padding gets the verdict of a bad hash, and after the same work. */
  if (state->auth == SHA1 && !(remove_digest(state, packet) && padded))
    return SV_CIPHER_FORGED;
  return padded ? sv_check_opened(packet) : SV_CIPHER_MALFORMED;
}

static const char *weakness(const SvSuite *suite) {
  switch (suite->settings[SV_AUTH]) {
  case SHA1:
    return "An encrypted SHA-1 hash is weak: it is no MAC, and whoever can choose some of the "
           "voice data can forge a packet; use auth=hmac-sha1 instead.";
  case SV_AUTH_NONE:
    return "auth=none is weak: anyone can forge or alter packets; use auth=hmac-sha1 instead.";
  default:
    return NULL;
  }
}

static const SvChoice auths[] = {
    {HMAC_SHA1, "hmac-sha1", "A 20-byte HMAC of the header and the encrypted part"},
    {SHA1, "sha1", "An encrypted hash of header and voice, as the paper measures; weak"},
    {SV_AUTH_NONE, "none", "Encryption only: anyone can forge packets"},
    {0},
};

static const SvChoice key_bits[] = {
    {128, "128", "AES-128"},
    {192, "192", "AES-192"},
    {256, "256", "AES-256"},
    {0},
};

const SvCipher sv_barepc_cipher = {
    .name = "barepc",
    .summary = "the bare PC softphone's AES, SHA-1 and RTP padding",
    .media_type = "application/x-barepc",
    .options = {[SV_AUTH] = {"auth", "How packets are authenticated", HMAC_SHA1, .choices = auths},
                [KEY_BITS] = {"key-bits", "The size of the AES key", 128, .choices = key_bits}},
    .tail_room = MOST_PADDING + SV_LABEL_SIZE + SHA1_DIGEST_SIZE,
    .state_size = sizeof(State),
    .weakness = weakness,
    .authenticates = sv_has_auth,
    .start = start,
    .seal = seal,
    .read_label = read_label,
    .open = open_packet,
};
