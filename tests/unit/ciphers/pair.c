#include "pair.h"

#include "core/bytes.h"

Pair pair_start(const SvSuite *suite, uint64_t epoch, const char *caps) {
  uint8_t key[SV_KEY_SIZE] = {0};
  sv_put64(key, epoch);
  SvKeyContext context = {suite, key, STREAM, epoch, 0x12345678, caps, true, &sv_system_random};
  Pair pair = {.suite = *suite, .epoch = epoch, .sender = sv_cipher_state_new(&context)};
  context.sealing = false;
  pair.receiver = sv_cipher_state_new(&context);
  g_assert_true(pair.sender && pair.receiver);
  return pair;
}

Pair pair_start_named(const char *name) {
  SvSuite suite;
  g_assert_true(sv_suite_parse(name, &suite));
  return pair_start(&suite, 1, "application/x-rtp, media=(string)audio");
}

void pair_stop(Pair *pair) {
  sv_cipher_state_free(pair->suite.cipher, pair->sender);
  sv_cipher_state_free(pair->suite.cipher, pair->receiver);
}

static uint8_t *copy_with_room(GBytes *bytes, size_t before, size_t after, SvPacket *packet) {
  size_t size = g_bytes_get_size(bytes);
  uint8_t *block = g_malloc(MAX(before + size + after, 1));
  *packet = (SvPacket){block + before, size};
  if (size > 0)
    memcpy(packet->data, g_bytes_get_data(bytes, NULL), size);
  return block;
}

SvCipherResult try_seal(Pair *pair, GBytes *plain, GBytes **out) {
  const SvCipher *cipher = pair->suite.cipher;
  SvPacket packet;
  g_autofree uint8_t *block = copy_with_room(plain, cipher->head_room, cipher->tail_room, &packet);
  SvLabel label = {STREAM, pair->epoch % SV_MAX_EPOCHS, pair->index++, false};
  SvCipherResult result = cipher->seal(pair->sender, label, &packet);
  if (result == SV_CIPHER_NEEDS_KEY)
    g_assert_cmpmem(block + cipher->head_room, packet.size, g_bytes_get_data(plain, NULL),
                    g_bytes_get_size(plain));
  if (result == SV_CIPHER_OK && out)
    *out = g_bytes_new(packet.data, packet.size);
  return result;
}

SvCipherResult try_open(Pair *pair, GBytes *sealed, GBytes **out) {
  const SvCipher *cipher = pair->suite.cipher;
  SvPacket packet;
  SvLabel label;
  g_autofree uint8_t *block = copy_with_room(sealed, 0, 0, &packet);
  if (!cipher->read_label(&pair->suite, block, packet.size, &label))
    return SV_CIPHER_MALFORMED;
  SvCipherResult result = cipher->open(pair->receiver, label, &packet);
  if (result == SV_CIPHER_OK && out)
    *out = g_bytes_new(packet.data, packet.size);
  return result;
}

GBytes *must_seal(Pair *pair, GBytes *plain) {
  GBytes *sealed = NULL;
  g_assert_cmpint(try_seal(pair, plain, &sealed), ==, SV_CIPHER_OK);
  return sealed;
}

void must_open(Pair *pair, GBytes *sealed, GBytes *plain) {
  g_autoptr(GBytes) opened = NULL;
  g_assert_cmpint(try_open(pair, sealed, &opened), ==, SV_CIPHER_OK);
  g_assert_true(g_bytes_equal(opened, plain));
}

GBytes *rtp_packet(Shape shape) {
  size_t extension_at = 12 + 4 * shape.csrcs;
  size_t size = extension_at + (shape.extension ? 12 : 0) + shape.payload + shape.padding;
  uint8_t *data = g_malloc(size), seed[randombytes_SEEDBYTES] = {0};
  sv_put32(seed, (uint32_t)g_test_rand_int());
  randombytes_buf_deterministic(data, size, seed);
  data[0] = (uint8_t)(0x80 | (shape.padding > 0) << 5 | shape.extension << 4 | shape.csrcs);
  data[1] = (data[1] & 0x80) | 96;
  sv_put16(data + 2, shape.sequence);
  sv_put32(data + 8, shape.ssrc);
  if (shape.extension)
    sv_put32(data + extension_at, 0xbede0002);
  if (shape.padding > 0)
    data[size - 1] = (uint8_t)shape.padding;
  return g_bytes_new_take(data, size);
}

GBytes *from_hex(const char *hex) {
  size_t size = 0;
  uint8_t *data = g_malloc(strlen(hex) + 1);
  g_assert_cmpint(sodium_hex2bin(data, strlen(hex), hex, strlen(hex), " ", &size, NULL), ==, 0);
  return g_bytes_new_take(data, size);
}

static void unref_bytes(void *bytes) {
  g_bytes_unref(bytes);
}

GPtrArray *packet_list(void) {
  return g_ptr_array_new_with_free_func(unref_bytes);
}
