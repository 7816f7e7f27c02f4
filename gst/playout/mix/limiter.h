/* Turns a frame down just before a peak that would clip, and slowly up again. */
#pragma once

#include <stdbool.h>

#include "playout/mix/frame.h"

typedef struct {
  float gain;
  int held_ms;
} SvLimiter;

#define SV_LIMITER_INIT ((SvLimiter){.gain = 1})

/* `peaks` is the greatest magnitude that any listener would get at each sample. The part that lies
 * ahead must come again at the start of the next call. */
void sv_limiter_run(SvLimiter *limiter, const float peaks[SV_MIX_SPAN], float gains[SV_MIX_LENGTH]);
