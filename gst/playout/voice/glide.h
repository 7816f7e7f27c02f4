/* Plays a little faster or slower by resampling, which changes the delay of music without a cut.
 * At a speed far below 1 it raises the sample rate. The sound comes out SV_GLIDE_TAPS / 2 samples
 * later. */
#pragma once

#include "playout/voice/track.h"

#define SV_GLIDE_TAPS 32

typedef struct {
  double speed;    /* above 1, as a share: 0.0002 is 200 ppm fast */
  double position; /* of the next output, in samples from the next input */
  int16_t *out;
  size_t capacity;
} SvGlide;

void sv_glide_clear(SvGlide *glide);

/* `surplus` is by how much the delay is too long. */
void sv_glide_steer(SvGlide *glide, SvTime surplus, SvTime elapsed);

/* SV_GLIDE_TAPS samples must lie before `in`. Returns the length that is now at `glide->out`. */
size_t sv_glide_run(SvGlide *glide, const int16_t *in, size_t length, uint32_t channels);
