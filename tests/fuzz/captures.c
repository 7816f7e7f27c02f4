/* Capture files, from their bytes to a list of streams. */
#include "fuzz/fuzz.h"
#include "tool/replay/streams.h"

/* libpcap's buffer would hide a step past a frame, so the input also goes in as one bare frame. */
static void read_as_frame(SvReader input) {
  SvLinkLayer layer = sv_read8(&input) % (SV_LINK_RAW_IP + 1);
  SvCaptured datagram;
  const char *skipped;
  if (sv_datagram_parse(layer, input.at, input.left, &datagram, &skipped))
    g_free(g_memdup2(datagram.data, datagram.size));
}

static guint count_streams(SvReader input) {
  FILE *file = input.left > 0 ? fmemopen((void *)input.at, input.left, "r") : NULL;
  g_autoptr(SvCapture) capture = file ? sv_capture_open(file, NULL, NULL) : NULL;
  if (!capture)
    return 0;
  g_autoptr(GPtrArray) streams = sv_streams_find(capture, &(bool){false});
  if (sv_streams_select(streams, NULL))
    sv_streams_payload_type(streams, 0);
  return streams->len;
}

void fuzz_run(SvReader input) {
  read_as_frame(input);
  count_streams(input);
  g_autofree char *text =
      g_utf8_make_valid(input.left ? (const char *)input.at : "", (gssize)input.left);
  sv_key_log_free(sv_key_log_parse(text, NULL));
}

typedef struct {
  uint32_t link_type, size;
  uint8_t header[20];
} Layer;

static const Layer layers[] = {
    [SV_LINK_ETHERNET] = {1, 18, {[12] = 0x81, [16] = 8}},
    [SV_LINK_LINUX_COOKED] = {113, 16, {[14] = 8}},
    [SV_LINK_LINUX_COOKED_2] = {276, 20, {8}},
    [SV_LINK_LOOPBACK] = {0, 4, {2}},
    [SV_LINK_RAW_IP] = {101, 0, {0}},
};

static GByteArray *make_frame(const Layer *layer, bool six, int number) {
  static const uint8_t ipv4[20] = {0x45, [9] = 17}, ipv6[48] = {0x60, [40] = 17};
  uint8_t udp[8 + 12 + 4] = {[1] = 1, [3] = 2, [5] = sizeof udp};
  fuzz_rtp(udp + 8, 0, number, 160 * number, "talk", 4);
  udp[8 + 11] = number / 3;
  GByteArray *frame = fuzz_seed_new(layer->header, layer->size);
  g_byte_array_append(frame, six ? ipv6 : ipv4, six ? sizeof ipv6 : sizeof ipv4);
  return g_byte_array_append(frame, udp, sizeof udp);
}

/* Both formats are in the byte order of their writer, here big-endian. */
#define ADD_WORDS(file, ...)                                                                       \
  add_words(file, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static void add_words(GByteArray *file, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    g_byte_array_append(file, (const uint8_t *)&(uint32_t){GUINT32_TO_BE(words[i])}, 4);
}

static void make_capture(const Layer *layer, bool six, bool next_generation) {
  GByteArray *file = g_byte_array_new();
  if (next_generation)
    ADD_WORDS(file, 0x0a0d0d0a, 28, 0x1a2b3c4d, 1 << 16, ~0u, ~0u, 28, 1, 20,
              layer->link_type << 16, 65535, 20);
  else
    ADD_WORDS(file, 0xa1b2c3d4, 2 << 16 | 4, 0, 0, 65535, layer->link_type);
  for (uint32_t i = 0; i < 6; i++) {
    g_autoptr(GByteArray) frame = make_frame(layer, six, i);
    uint32_t padding = next_generation ? -frame->len % 4 : 0, block = 32 + frame->len + padding;
    if (next_generation)
      ADD_WORDS(file, 6, block, 0);
    ADD_WORDS(file, 0, i * 100000, frame->len, frame->len);
    g_byte_array_append(g_byte_array_append(file, frame->data, frame->len), (uint8_t[4]){0},
                        padding);
    if (next_generation)
      ADD_WORDS(file, block);
  }
  g_assert_cmpuint(count_streams(sv_reader(file->data, file->len)), ==, 2);
  fuzz_seed_save(file);
}

void fuzz_make_seeds(void) {
  for (size_t layer = 0; layer < G_N_ELEMENTS(layers); layer++)
    for (int six = 0; six < 2; six++) {
      make_capture(&layers[layer], six, false);
      make_capture(&layers[layer], six, true);
      fuzz_seed_save(
          g_byte_array_prepend(make_frame(&layers[layer], six, 0), (uint8_t[]){layer}, 1));
    }
}
