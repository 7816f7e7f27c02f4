/* ESP (RFC 4303) in tunnel mode, as the payload of a UDP datagram (RFC 3948). */

#include "ciphers/cbc.h"
#include "ciphers/inner.h"
#include "ciphers/primitives/legacy.h"
#include "core/digest.h"

enum { SUITE, DSCP };
enum { AES_256_GCM, AES_256_CBC_SHA256, DES, DES3, NULL_SHA1, DES3_SHA1 };
enum { HEADER_SIZE = 8, TRAILER_SIZE = 2, LONGEST_TAG = 16, GCM_SALT = 4, GCM_IV = 8 };
enum { EXPEDITED_FORWARDING = 46 };

/* cIPsec has no protocol number, so it takes one that RFC 3692 leaves for experiments. */
enum { NEXT_IPV4 = 4, NEXT_CIPSEC = 253 };

typedef struct {
  const struct nettle_cipher *cbc;
  const struct nettle_mac *mac;
  size_t iv_size, alignment, tag_size;
  const char *weakness;
} Transform;

#define INSTEAD "; use suite=aes-256-gcm instead."
#define UNTAGGED ", and with no tag anyone can forge or alter packets" INSTEAD
#define DES3_FAULT "3DES is weak: its 64-bit blocks collide in a long stream and then leak speech"

static const Transform transforms[] = {
    [AES_256_GCM] = {NULL, NULL, GCM_IV, 4, 16, NULL},
    [AES_256_CBC_SHA256] = {&nettle_aes256, &nettle_hmac_sha256, 16, 16, 16, NULL},
    [DES] = {&sv_des, NULL, 8, 8, 0, "DES is weak: its 56-bit key falls to a search" UNTAGGED},
    [DES3] = {&sv_des3, NULL, 8, 8, 0, DES3_FAULT UNTAGGED},
    [NULL_SHA1] = {NULL, &nettle_hmac_sha1, 0, 4, 12,
                   "The NULL cipher is weak: it hides nothing, and anyone can listen" INSTEAD},
    [DES3_SHA1] = {&sv_des3, &nettle_hmac_sha1, 8, 8, 12, DES3_FAULT INSTEAD},
};

typedef enum { CARRIES_RTP, CARRIES_CIPSEC, CARRIES_BYTES } Cargo;

typedef union {
  struct hmac_sha1_ctx sha1;
  struct hmac_sha256_ctx sha256;
} Mac;

typedef struct {
  const Transform *transform;
  Cargo cargo;
  uint32_t spi;
  uint8_t dscp, salt[GCM_SALT];
  Mac mac;
  union {
    struct gcm_aes256_ctx gcm;
    SvCbc cbc;
  };
} State;

static const Transform *transform_of(const SvSuite *suite) {
  return &transforms[suite->settings[SUITE]];
}

static bool is_gcm(const Transform *transform) {
  return transform == &transforms[AES_256_GCM];
}

/* 11, six bits of epoch, four of stream, and twenty that differ for each link and each turn of the
 * epoch's bits. */
static uint32_t spi_of(const SvKeyContext *context) {
  uint32_t rest = (uint32_t)(context->link_id + context->epoch / SV_MAX_EPOCHS) & 0xfffff;
  return 3u << 30 | (uint32_t)(context->epoch % SV_MAX_EPOCHS) << 24 |
         (uint32_t)context->stream << 20 | rest;
}

static bool has_media_type(const char *caps, const char *type) {
  return caps && strcspn(caps, ",; ") == strlen(type) && g_str_has_prefix(caps, type);
}

static bool start(void *opaque, const SvKeyContext *context) {
  State *state = opaque;
  const Transform *transform = state->transform = transform_of(context->suite);
  uint8_t key[AES256_KEY_SIZE + GCM_SALT];
  state->spi = spi_of(context);
  state->dscp = (uint8_t)context->suite->settings[DSCP];
  state->cargo = has_media_type(context->caps, "application/x-rtp")      ? CARRIES_RTP
                 : has_media_type(context->caps, "application/x-cipsec") ? CARRIES_CIPSEC
                                                                         : CARRIES_BYTES;
  if (is_gcm(transform)) {
    sv_derive(context, "cipher", key, sizeof key);
    gcm_aes256_set_key(&state->gcm, key);
    memcpy(state->salt, key + AES256_KEY_SIZE, GCM_SALT);
  }
  if (transform->cbc)
    sv_cbc_start(&state->cbc, transform->cbc, context);
  if (transform->mac) {
    sv_derive(context, "tag", key, transform->mac->key_size);
    transform->mac->set_key(&state->mac, key);
  }
  sv_wipe(&key);
  return true;
}

static void log_keys(const SvKeyContext *context, GString *line) {
  const Transform *transform = transform_of(context->suite);
  g_string_append_printf(line, " spi=%08x", spi_of(context));
  if (is_gcm(transform))
    sv_log_derived(context, "cipher", AES256_KEY_SIZE + GCM_SALT, "encryption-key", line);
  if (transform->cbc)
    sv_log_derived(context, "cipher", transform->cbc->key_size, "encryption-key", line);
  if (transform->mac)
    sv_log_derived(context, "tag", transform->mac->key_size, "authentication-key", line);
}

/* RFC 4106: the nonce is the salt and the IV, and the associated data is the header. */
static void begin_gcm(State *state, const uint8_t *header) {
  uint8_t nonce[GCM_SALT + GCM_IV];
  memcpy(nonce, state->salt, GCM_SALT);
  memcpy(nonce + GCM_SALT, header + HEADER_SIZE, GCM_IV);
  gcm_aes256_set_iv(&state->gcm, sizeof nonce, nonce);
  gcm_aes256_update(&state->gcm, HEADER_SIZE, header);
}

static void compute_hmac(State *state, const uint8_t *header, SvPacket text, uint8_t *tag) {
  const Transform *transform = state->transform;
  transform->mac->update(&state->mac, (size_t)(text.data - header) + text.size, header);
  sv_mac_tag(transform->mac, &state->mac, transform->tag_size, tag);
}

static void protect(State *state, SvLabel label, uint8_t *header, SvPacket text) {
  const Transform *transform = state->transform;
  uint8_t *tag = text.data + text.size;
  if (is_gcm(transform)) {
    sv_put64(header + HEADER_SIZE, label.index + 1);
    begin_gcm(state, header);
    gcm_aes256_encrypt(&state->gcm, text.size, text.data, text.data);
    sv_gcm_aes256_digest(&state->gcm, tag);
  }
  if (transform->cbc) {
    uint8_t iv[SV_LARGEST_BLOCK];
    sv_cbc_iv(&state->cbc, label, iv);
    memcpy(header + HEADER_SIZE, iv, transform->iv_size);
    sv_cbc_encrypt(&state->cbc, label, text);
  }
  if (transform->mac)
    compute_hmac(state, header, text, tag);
}

static SvCipherResult unprotect(State *state, const uint8_t *header, SvPacket text) {
  const Transform *transform = state->transform;
  uint8_t expected[LONGEST_TAG] = {0};
  if (is_gcm(transform)) {
    begin_gcm(state, header);
    gcm_aes256_decrypt(&state->gcm, text.size, text.data, text.data);
    sv_gcm_aes256_digest(&state->gcm, expected);
  }
  if (transform->mac)
    compute_hmac(state, header, text, expected);
  if (!sv_same_secret(expected, text.data + text.size, transform->tag_size))
    return SV_CIPHER_FORGED;
  if (transform->cbc && !sv_cbc_decrypt_with_iv(&state->cbc, header + HEADER_SIZE, text))
    return SV_CIPHER_MALFORMED;
  return SV_CIPHER_OK;
}

static uint8_t next_header(const State *state) {
  return state->cargo == CARRIES_CIPSEC ? NEXT_CIPSEC : NEXT_IPV4;
}

static void add_trailer(const State *state, SvPacket *text) {
  size_t padding = -(text->size + TRAILER_SIZE) % state->transform->alignment;
  for (size_t i = 1; i <= padding; i++)
    text->data[text->size++] = (uint8_t)i;
  text->data[text->size++] = (uint8_t)padding;
  text->data[text->size++] = next_header(state);
}

static bool remove_trailer(const State *state, SvPacket *text) {
  size_t padding = text->data[text->size - 2];
  if (text->data[text->size - 1] != next_header(state) || padding > text->size - TRAILER_SIZE)
    return false;
  text->size -= padding + TRAILER_SIZE;
  for (size_t i = 0; i < padding; i++)
    if (text->data[text->size + i] != i + 1)
      return false;
  return true;
}

static bool matches_caps(const State *state, const SvPacket *packet) {
  return state->cargo != CARRIES_RTP || sv_is_rtp_or_rtcp(packet);
}

static SvCipherResult seal(void *opaque, SvLabel label, SvPacket *packet) {
  State *state = opaque;
  if (!matches_caps(state, packet))
    return SV_CIPHER_MALFORMED;
  if (state->cargo != CARRIES_CIPSEC)
    sv_inner_add(packet, label.stream, state->dscp);
  add_trailer(state, packet);
  size_t before = HEADER_SIZE + state->transform->iv_size;
  uint8_t *header = packet->data - before;
  sv_put32(header, state->spi);
  sv_put32(header + 4, label.index + 1); /* ESP counts from 1 */
  protect(state, label, header, *packet);
  *packet = (SvPacket){header, before + packet->size + state->transform->tag_size};
  return SV_CIPHER_OK;
}

static bool read_label(const SvSuite *suite, const uint8_t *data, size_t size, SvLabel *label) {
  const Transform *transform = transform_of(suite);
  if (size < HEADER_SIZE + transform->iv_size + TRAILER_SIZE + transform->tag_size)
    return false;
  *label = (SvLabel){
      .stream = data[1] >> 4, .epoch = data[0] % SV_MAX_EPOCHS, .index = sv_get32(data + 4) - 1};
  return data[0] >> 6 == 3 && label->index < SV_MAX_EPOCH_PACKETS;
}

static SvCipherResult open_packet(void *opaque, SvLabel label G_GNUC_UNUSED, SvPacket *packet) {
  State *state = opaque;
  const uint8_t *header = packet->data;
  if (sv_get32(header) != state->spi)
    return SV_CIPHER_FORGED;
  size_t before = HEADER_SIZE + state->transform->iv_size;
  *packet = (SvPacket){packet->data + before, packet->size - before - state->transform->tag_size};
  SvCipherResult result = unprotect(state, header, *packet);
  if (result != SV_CIPHER_OK)
    return result;
  bool good = remove_trailer(state, packet) &&
              (state->cargo == CARRIES_CIPSEC || sv_inner_remove(packet)) &&
              matches_caps(state, packet);
  return good ? SV_CIPHER_OK : SV_CIPHER_MALFORMED;
}

static const char *weakness(const SvSuite *suite) {
  return transform_of(suite)->weakness;
}

static bool authenticates(const SvSuite *suite) {
  return transform_of(suite)->tag_size > 0;
}

static int dscp(const SvSuite *suite) {
  return suite->settings[DSCP];
}

static const SvChoice suites[] = {
    {AES_256_GCM, "aes-256-gcm", "AES-256-GCM with a 16-byte tag"},
    {AES_256_CBC_SHA256, "aes-256-cbc-sha256", "AES-256-CBC with HMAC-SHA-256-128"},
    {DES, "des", "DES-CBC with no tag; weak"},
    {DES3, "3des", "3DES-CBC with no tag; weak"},
    {NULL_SHA1, "null-sha1", "No encryption, with HMAC-SHA-1-96; weak"},
    {DES3_SHA1, "3des-sha1", "3DES-CBC with HMAC-SHA-1-96; weak"},
    {0},
};

const SvCipher sv_esp_cipher = {
    .name = "esp",
    .summary = "IPsec's ESP in tunnel mode, for sending in UDP",
    .media_type = "application/x-esp",
    .options = {[SUITE] = {"suite", "The cipher and the tag", AES_256_GCM, .choices = suites},
                [DSCP] = {"dscp", "The DSCP of the inner IP header, which is copied to the outer",
                          EXPEDITED_FORWARDING, 0, 63, NULL}},
    .head_room = HEADER_SIZE + SV_LARGEST_BLOCK + SV_INNER_SIZE,
    .tail_room = SV_LARGEST_BLOCK - 1 + TRAILER_SIZE + LONGEST_TAG,
    .state_size = sizeof(State),
    .pads = true,
    .weakness = weakness,
    .authenticates = authenticates,
    .dscp = dscp,
    .start = start,
    .log_keys = log_keys,
    .seal = seal,
    .read_label = read_label,
    .open = open_packet,
};
