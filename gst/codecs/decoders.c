#include "codecs/decoder.h"

#include <glib.h>

#include "codecs/encoder.h"

enum { LOWEST_RATE = 8000, HIGHEST_RATE = 48000 };

const SvDecoder *const sv_decoders[] = {
    &sv_opus_decoder,    &sv_pcmu_decoder,  &sv_pcma_decoder, &sv_g722_decoder,
    &sv_gsm_decoder,     &sv_l16_decoder,   &sv_l24_decoder,  &sv_comfort_noise_decoder,
    &sv_wavelet_decoder, &sv_lpc10_decoder, &sv_dvi4_decoder, NULL,
};

/* RFC 3551, table 4. */
static const struct {
  uint8_t payload_type;
  const SvDecoder *decoder;
  uint32_t clock_rate, channels;
} static_types[] = {
    {0, &sv_pcmu_decoder, 8000, 1},           {3, &sv_gsm_decoder, 8000, 1},
    {8, &sv_pcma_decoder, 8000, 1},           {9, &sv_g722_decoder, 8000, 1},
    {10, &sv_l16_decoder, 44100, 2},          {11, &sv_l16_decoder, 44100, 1},
    {13, &sv_comfort_noise_decoder, 8000, 1}, {5, &sv_dvi4_decoder, 8000, 1},
    {6, &sv_dvi4_decoder, 16000, 1},          {16, &sv_dvi4_decoder, 11025, 1},
    {17, &sv_dvi4_decoder, 22050, 1},
};

const SvDecoder *sv_decoder_find(const char *name) {
  for (const SvDecoder *const *decoder = sv_decoders; *decoder; decoder++)
    if (g_ascii_strcasecmp(name, (*decoder)->name) == 0)
      return *decoder;
  return NULL;
}

bool sv_audio_format_init(SvAudioFormat *format, const SvDecoder *decoder, uint32_t clock_rate,
                          uint32_t channels) {
  clock_rate = clock_rate ? clock_rate : decoder->clock_rate;
  if (clock_rate != decoder->clock_rate &&
      (!decoder->any_clock_rate || clock_rate < LOWEST_RATE || clock_rate > HIGHEST_RATE))
    return false;
  if (channels > (decoder->stereo ? 2 : 1))
    return false;
  *format = (SvAudioFormat){.decoder = decoder,
                            .clock_rate = clock_rate,
                            .rate = clock_rate * MAX(decoder->samples_per_tick, 1),
                            .channels = MAX(channels, 1)};
  return true;
}

bool sv_audio_format_of_payload_type(SvAudioFormat *format, uint8_t payload_type) {
  for (size_t i = 0; i < G_N_ELEMENTS(static_types); i++)
    if (static_types[i].payload_type == payload_type)
      return sv_audio_format_init(format, static_types[i].decoder, static_types[i].clock_rate,
                                  static_types[i].channels);
  return false;
}
