#include "playout/mix/limiter.h"

#include <glib.h>

enum { STEP = SV_MIX_RATE / 1000, STEPS = SV_MIX_LENGTH / STEP, STEPS_SEEN = SV_MIX_SPAN / STEP };
G_STATIC_ASSERT(STEPS_SEEN == STEPS + 2);
/* Longer than a pitch period, or the gain would ripple with the voice. */
enum { HOLD_MS = 40 };
/* 2 dB below full scale, since a codec overshoots. */
static const float CEILING = 0.8F;
static const float RISE_PER_MS = 1.002F;

static float most_gain(const float *peaks) {
  float peak = CEILING;
  for (int i = 0; i < STEP; i++)
    peak = MAX(peak, peaks[i]);
  return CEILING / peak;
}

void sv_limiter_run(SvLimiter *limiter, const float peaks[SV_MIX_SPAN],
                    float gains[SV_MIX_LENGTH]) {
  float most[STEPS_SEEN];
  for (size_t step = 0; step < STEPS_SEEN; step++)
    most[step] = most_gain(peaks + step * STEP);
  for (size_t step = 0; step < STEPS; step++) {
    float from = limiter->gain, allowed = MIN(most[step], most[step + 1]);
    /* Half of a fall is made a step early. */
    allowed = MIN(allowed, MAX((from + most[step + 2]) / 2, most[step + 2]));
    float risen = limiter->held_ms < HOLD_MS ? from : from * RISE_PER_MS;
    limiter->held_ms =
        allowed < MIN(from * RISE_PER_MS, 1) ? 0 : MIN(limiter->held_ms + 1, HOLD_MS);
    limiter->gain = MIN(risen, allowed);
    for (int i = 0; i < STEP; i++)
      gains[step * STEP + i] = from + (limiter->gain - from) * (float)(i + 1) / STEP;
  }
}
