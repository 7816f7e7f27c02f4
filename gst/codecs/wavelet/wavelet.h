/* The embedded wavelet codec: 8 kHz speech in frames of 40 ms, each of which may be cut at any
 * byte. docs/internals/wavelet.md specifies the bitstream. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SV_WAVELET_FRAME 320   /* samples */
#define SV_WAVELET_OVERLAP 160 /* samples that two frames share, and by which the output lags */
#define SV_WAVELET_MIN_BITRATE 5600
#define SV_WAVELET_MAX_BITRATE 64000
#define SV_WAVELET_HISTORY 320 /* samples that concealment looks back on */

/* Both states start as all zeros. */
typedef struct {
  float folded[SV_WAVELET_OVERLAP / 2]; /* the next frame's half of the overlap */
} SvWaveletEncoder;

typedef struct {
  float folded[SV_WAVELET_OVERLAP / 2]; /* the previous frame's half of the overlap */
  float history[SV_WAVELET_HISTORY];
  uint32_t noise;
  unsigned lost_frames, period;
} SvWaveletDecoder;

/* Writes 1 to `budget` bytes and returns their number. A smaller budget gives a prefix of what a
 * larger one does, and leaves the same state. */
size_t sv_wavelet_encode(SvWaveletEncoder *encoder, const int16_t samples[SV_WAVELET_FRAME],
                         uint8_t *frame, size_t budget);

/* False for an empty frame, and for one of a later version. */
bool sv_wavelet_is_frame(const uint8_t *frame, size_t size);

/* Conceals what sv_wavelet_is_frame() refuses. */
void sv_wavelet_decode(SvWaveletDecoder *decoder, const uint8_t *frame, size_t size,
                       int16_t samples[SV_WAVELET_FRAME]);

/* Stands in for a lost frame. */
void sv_wavelet_conceal(SvWaveletDecoder *decoder, int16_t samples[SV_WAVELET_FRAME]);
