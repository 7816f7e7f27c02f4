/* Opus (RFC 6716, RFC 7587), on libopus. */
#include <glib.h>
#include <opus.h>

#include "codecs/decoder.h"

enum { RATE = 48000, SHORTEST_FRAME = RATE / 400, SILK_FRAME = RATE / 50, MOST_FRAMES = 48 };
enum { FIRST_CELT_CONFIGURATION = 16, LONGEST_DTX_PACKET = 2, NEURAL_CONCEALMENT = 5 };

static size_t length_of(const SvAudioFormat *format G_GNUC_UNUSED, const uint8_t *payload,
                        size_t size) {
  int length = size > 0 ? opus_packet_get_nb_samples(payload, (opus_int32)size, RATE) : 0;
  return MAX(length, 0);
}

static size_t state_size(const SvAudioFormat *format) {
  return opus_decoder_get_size((int)format->channels);
}

static void init(void *state, const SvAudioFormat *format) {
  opus_decoder_init(state, RATE, (int)format->channels);
  /* A library without neural concealment refuses or ignores this. */
  opus_decoder_ctl(state, OPUS_SET_COMPLEXITY(NEURAL_CONCEALMENT));
}

static bool decode(void *state, const uint8_t *payload, size_t size, int16_t *out, size_t length) {
  return opus_decode(state, payload, (opus_int32)size, out, (int)length, 0) == (int)length;
}

static void conceal(void *state, int16_t *out, size_t length) {
  int made = opus_decode(state, NULL, 0, out, (int)length, 0);
  g_warn_if_fail(made == (int)length);
}

/* A SILK frame starts, for each channel, with a voice flag for every 20 ms and then the flag that
 * announces redundancy. They are coded with even odds, so they are plain bits (RFC 6716, 4.2.3).
 * Returns the number of flags for each channel, or 0 if this is no SILK frame. */
static int read_silk_flags(const uint8_t *payload, size_t size, uint8_t *bits) {
  const uint8_t *frames[MOST_FRAMES];
  opus_int16 sizes[MOST_FRAMES];
  if (payload[0] >> 3 >= FIRST_CELT_CONFIGURATION ||
      opus_packet_parse(payload, (opus_int32)size, NULL, frames, sizes, NULL) < 1 || sizes[0] < 2)
    return 0;
  *bits = frames[0][0];
  return MAX(opus_packet_get_samples_per_frame(payload, RATE) / SILK_FRAME, 1) + 1;
}

static size_t redundancy(const uint8_t *payload, size_t size) {
  uint8_t bits;
  int flags = read_silk_flags(payload, size, &bits);
  for (int channel = 1; flags > 0 && channel <= opus_packet_get_nb_channels(payload); channel++)
    if (bits >> (8 - channel * flags) & 1)
      return opus_packet_get_samples_per_frame(payload, RATE);
  return 0;
}

static bool is_inactive(const uint8_t *payload, size_t size) {
  uint8_t bits;
  int flags = read_silk_flags(payload, size, &bits);
  return flags > 0 && bits >> (9 - flags) == 0 &&
         opus_packet_get_nb_frames(payload, (opus_int32)size) == 1;
}

static bool recover(void *state, const uint8_t *payload, size_t size, int16_t *out, size_t length) {
  return opus_decode(state, payload, (opus_int32)size, out, (int)length, 1) == (int)length;
}

static bool is_silence(const uint8_t *payload G_GNUC_UNUSED, size_t size) {
  return size <= LONGEST_DTX_PACKET;
}

static bool is_stereo(const uint8_t *payload, size_t size G_GNUC_UNUSED) {
  return opus_packet_get_nb_channels(payload) == 2;
}

const SvDecoder sv_opus_decoder = {
    .name = "OPUS",
    .clock_rate = RATE,
    .stereo = true,
    .length = length_of,
    .state_size = state_size,
    .init = init,
    .decode = decode,
    .conceal = conceal,
    .conceal_step = SHORTEST_FRAME,
    .redundancy = redundancy,
    .recover = recover,
    .is_silence = is_silence,
    .is_inactive = is_inactive,
    .is_stereo = is_stereo,
};
