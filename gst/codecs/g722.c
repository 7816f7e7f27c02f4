/* G.722 at 64 kbit/s, on spandsp. Its RTP clock runs at half its sample rate (RFC 3551, 4.5.2). */
#include <glib.h>
#include <string.h>

#include "codecs/decoder.h"
#include "config.h"

#if HAVE_SPANDSP
#define SPANDSP_EXPOSE_INTERNAL_STRUCTURES
#include <spandsp.h>

static size_t length_of(const SvAudioFormat *format G_GNUC_UNUSED,
                        const uint8_t *payload G_GNUC_UNUSED, size_t size) {
  return 2 * size;
}

/* spandsp's filter that joins the two bands wraps past full scale, so the bands are taken from it
 * apart, and joined here. */
enum { TAPS = 12 };

typedef struct {
  g722_decode_state_t bands;
  int32_t sums[TAPS], differences[TAPS]; /* the newest first */
} Decoder;

static size_t state_size(const SvAudioFormat *format G_GNUC_UNUSED) {
  return sizeof(Decoder);
}

static void init(void *state, const SvAudioFormat *format G_GNUC_UNUSED) {
  Decoder *decoder = state;
  g722_decode_init(&decoder->bands, 64000, 0);
  decoder->bands.itu_test_mode = TRUE;
}

/* The even coefficients of G.722's receive filter. The odd ones are the same, backwards. */
static void join_bands(Decoder *decoder, int16_t pair[2]) {
  static const int32_t filter[TAPS] = {3, -11, 12, 32, -210, 951, 3876, -805, 362, -156, 53, -11};
  int32_t low = pair[0] / 2, high = pair[1] / 2, first = 0, second = 0;
  memmove(decoder->sums + 1, decoder->sums, (TAPS - 1) * sizeof(int32_t));
  memmove(decoder->differences + 1, decoder->differences, (TAPS - 1) * sizeof(int32_t));
  decoder->sums[0] = low + high;
  decoder->differences[0] = low - high;
  for (int tap = 0; tap < TAPS; tap++) {
    first += filter[tap] * decoder->differences[tap];
    second += filter[TAPS - 1 - tap] * decoder->sums[tap];
  }
  pair[0] = (int16_t)CLAMP(first >> 11, INT16_MIN, INT16_MAX);
  pair[1] = (int16_t)CLAMP(second >> 11, INT16_MIN, INT16_MAX);
}

static bool decode(void *state, const uint8_t *payload, size_t size, int16_t *out, size_t length) {
  Decoder *decoder = state;
  if (g722_decode(&decoder->bands, out, payload, (int)size) != (int)length)
    return false;
  for (size_t i = 0; i < length; i += 2)
    join_bands(decoder, out + i);
  return true;
}
#endif

const SvDecoder sv_g722_decoder = {
    .name = "G722",
    .clock_rate = 8000,
    .samples_per_tick = 2,
#if HAVE_SPANDSP
    .length = length_of,
    .state_size = state_size,
    .init = init,
    .decode = decode,
#else
    .missing = "spandsp",
#endif
};
