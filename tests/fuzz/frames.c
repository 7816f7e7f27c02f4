#include "fuzz/frames.h"

#include <math.h>
#include <opus.h>

#include "codecs/encoder.h"

enum { RATE = 8000, LENGTH = 160, LONGEST_FRAME = 640 };
enum { WHOLE_SAMPLES = 156 }; /* bytes, at 16 or 24 bits and in one channel or two */

bool fuzz_read_format(SvReader *input, SvAudioFormat *format) {
  static const uint32_t rates[] = {0, 8000, 8001, 11025, 16000, 22050, 44100, 48000};
  const SvDecoder *decoder = sv_decoders[sv_read8(input) % g_strv_length((char **)sv_decoders)];
  uint32_t rate = rates[sv_read8(input) % G_N_ELEMENTS(rates)];
  return sv_audio_format_init(format, decoder, rate, sv_read8(input) % 3) && !decoder->missing;
}

/* The encoder needs a few frames before it adds FEC. */
static size_t opus_frame(const int16_t *samples, uint8_t *frame) {
  OpusEncoder *encoder = opus_encoder_create(RATE, 1, OPUS_APPLICATION_VOIP, NULL);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(20000));
  opus_encoder_ctl(encoder, OPUS_SET_INBAND_FEC(1));
  opus_encoder_ctl(encoder, OPUS_SET_PACKET_LOSS_PERC(20));
  int size = 0;
  for (int i = 0; i < 3; i++)
    size = opus_encode(encoder, samples + i * LENGTH, LENGTH, frame, FUZZ_LARGEST_FRAME);
  opus_encoder_destroy(encoder);
  return size;
}

static size_t own_frame(const SvEncoder *encoder, const int16_t *samples, uint8_t *frame) {
  g_autofree void *state = g_malloc0(encoder->state_size + 1);
  if (encoder->init)
    encoder->init(state);
  return encoder->encode(state, samples, sv_encoder_frame_length(encoder, RATE), frame,
                         sv_encoder_frame_size(encoder, RATE, 16000));
}

size_t fuzz_frame(const SvAudioFormat *format, int number, uint8_t frame[FUZZ_LARGEST_FRAME]) {
  static const SvEncoder *const encoders[] = {&sv_wavelet_encoder, &sv_lpc10_encoder,
                                              &sv_dvi4_encoder};
  int16_t samples[LONGEST_FRAME];
  for (int i = 0; i < LONGEST_FRAME; i++)
    samples[i] = (int16_t)((number % 8 < 5 ? 9000 : 9) * sin(i * 0.13) * sin(i * 0.011 + number));
  if (format->decoder == &sv_opus_decoder)
    return opus_frame(samples, frame);
  for (size_t i = 0; i < G_N_ELEMENTS(encoders); i++)
    if (encoders[i]->decoder == format->decoder)
      return own_frame(encoders[i], samples, frame);
  /* The rest take almost any bytes. GSM wants its size and its signature. */
  memcpy(frame, samples, LENGTH);
  frame[0] = format->decoder->describes_noise ? 40 : 0xd0;
  return format->decoder == &sv_gsm_decoder ? 33
         : format->decoder->describes_noise ? 5
                                            : WHOLE_SAMPLES;
}
