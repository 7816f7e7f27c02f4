#include "link/stream/padding.h"

#include "core/bytes.h"
#include "core/rtp.h"

enum { ROUNDS = 20000, MOST = 2000 };

static size_t between(int least, int most) {
  return (size_t)g_test_rand_int_range(least, most + 1);
}

/* With or without sources, an extension and padding of its own. */
static size_t make_rtp(uint8_t *rtp) {
  size_t sources = between(0, 2), words = between(0, 3), own = between(0, 3) ? 0 : between(1, 200);
  bool extended = g_test_rand_bit();
  size_t extension = SV_RTP_FIXED_HEADER + 4 * sources;
  size_t size = extension + (extended ? 4 + 4 * words : 0) + between(0, 300) + own;
  for (size_t i = 0; i < size; i++)
    rtp[i] = (uint8_t)between(0, 2);
  rtp[0] = (uint8_t)(0x80 | (own ? 0x20 : 0) | (extended ? 0x10 : 0) | sources);
  if (extended)
    sv_put16(rtp + extension + 2, (uint16_t)words);
  if (own)
    rtp[size - 1] = (uint8_t)own;
  return size;
}

static void rtp_plays_when_padded_and_comes_back_whole(void) {
  uint8_t original[MOST], bytes[MOST];
  for (int i = 0; i < ROUNDS; i++) {
    size_t size = make_rtp(original), wanted = between(0, 1400);
    SvPacket packet = {memcpy(bytes, original, size), size};
    SvRtpHeader before, after;
    g_assert_true(sv_rtp_parse(original, size, &before));
    g_assert_true(sv_pad_rtp(&packet, wanted));
    g_assert_cmpuint(packet.size, ==, MAX(wanted, size + (before.padding_size ? 2 : 0)));
    g_assert_true(sv_rtp_parse(bytes, packet.size, &after));
    g_assert_cmpmem(bytes + after.header_size, after.payload_size, original + before.header_size,
                    before.payload_size);
    g_assert_true(sv_unpad_rtp(&packet));
    g_assert_cmpmem(packet.data, packet.size, original, size);
  }
}

static void other_bytes_come_back_whole(void) {
  uint8_t original[MOST], bytes[MOST];
  for (int i = 0; i < ROUNDS; i++) {
    size_t size = between(0, 20), wanted = between(0, 30);
    for (size_t at = 0; at < size; at++)
      original[at] = g_test_rand_bit() ? 0x80 : 0;
    SvPacket packet = {memcpy(bytes, original, size), size};
    bool padded = sv_pad_bytes(&packet, wanted);
    g_assert_cmpuint(packet.size, ==, MAX(size, wanted));
    g_assert_true(!padded || sv_unpad_bytes(&packet));
    g_assert_cmpmem(packet.data, packet.size, original, size);
  }
}

static void a_peers_padding_cannot_lead_outside_the_packet(void) {
  uint8_t bytes[MOST];
  for (int i = 0; i < ROUNDS; i++) {
    size_t size = make_rtp(bytes);
    bytes[0] |= 0x20;
    for (size_t back = 1; back <= 5; back++)
      bytes[size - back] = (uint8_t)between(0, 8);
    g_autofree uint8_t *exact = g_memdup2(bytes, size);
    SvPacket packet = {exact, size};
    if (sv_unpad_rtp(&packet))
      g_assert_true(packet.size >= SV_RTP_FIXED_HEADER && packet.size <= size);
  }
}

static void the_ceiling_hides_sizes_and_follows_the_rate(void) {
  SvCeiling ceiling = {0};
  for (int i = 0; i < 100; i++)
    g_assert_cmpuint(sv_ceiling_for(&ceiling, 172, 0), ==, 0);
  for (int i = 0; i < 100; i++)
    g_assert_cmpuint(sv_ceiling_for(&ceiling, between(15, 171), 0), ==, 344);
  sv_ceiling_forget(&ceiling);
  sv_ceiling_for(&ceiling, 300, 92);
  for (int i = 0; i < 100; i++)
    g_assert_cmpuint(sv_ceiling_for(&ceiling, between(15, 92), 92), ==, 92);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/padding/rtp", rtp_plays_when_padded_and_comes_back_whole);
  g_test_add_func("/padding/bytes", other_bytes_come_back_whole);
  g_test_add_func("/padding/hostile", a_peers_padding_cannot_lead_outside_the_packet);
  g_test_add_func("/padding/ceiling", the_ceiling_hides_sizes_and_follows_the_rate);
  return g_test_run();
}
