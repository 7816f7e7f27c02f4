/* L24 (RFC 3190): big-endian samples of three bytes, played with their upper 16 bits. */
#include <glib.h>

#include "codecs/decoder.h"
#include "core/bytes.h"

static size_t length_of(const SvAudioFormat *format, const uint8_t *payload G_GNUC_UNUSED,
                        size_t size) {
  size_t step = 3 * format->channels;
  return size % step == 0 ? size / step : 0;
}

static bool decode(void *state G_GNUC_UNUSED, const uint8_t *payload, size_t size, int16_t *out,
                   size_t length G_GNUC_UNUSED) {
  for (size_t i = 0; i < size / 3; i++) {
    int rounded = (int16_t)sv_get16(payload + 3 * i) + (payload[3 * i + 2] >> 7);
    out[i] = (int16_t)MIN(rounded, INT16_MAX);
  }
  return true;
}

const SvDecoder sv_l24_decoder = {
    .name = "L24",
    .clock_rate = 48000,
    .any_clock_rate = true,
    .stereo = true,
    .length = length_of,
    .decode = decode,
};
