#include "playout/mix/treble.h"

#include <glib.h>
#include <math.h>

enum { TAPS = SV_TREBLE_TAPS, EDGE_HZ = 9700, SAMPLED_ONE_IN = 7, MEMORY_FRAMES = 250 };
static const float AUDIBLE_POWER = 1e-7F, AUDIBLE_SHARE = 1e-4F;

/* All, less a sinc, under a Blackman window. */
void sv_treble_init(SvTreble *treble) {
  const double edge = 2.0 * EDGE_HZ / SV_MIX_RATE;
  treble->dull_frames = MEMORY_FRAMES;
  for (int tap = 0; tap < TAPS; tap++) {
    double x = G_PI * (tap - TAPS / 2.0);
    double window = 0.42 + 0.5 * cos(2 * x / TAPS) + 0.08 * cos(4 * x / TAPS);
    treble->high_pass[tap] = (float)(x == 0 ? 1 - edge : -window * sin(edge * x) / x);
  }
}

bool sv_treble_hear(SvTreble *treble, const float frame[SV_MIX_LENGTH], float power) {
  float energy = 0, count = 0;
  if (power < AUDIBLE_POWER)
    return treble->dull_frames < MEMORY_FRAMES;
  for (int at = 0; at + TAPS <= SV_MIX_LENGTH; at += SAMPLED_ONE_IN) {
    float high = 0;
    for (int tap = 0; tap < TAPS; tap++)
      high += treble->high_pass[tap] * frame[at + tap];
    energy += high * high;
    count++;
  }
  bool bright = energy / count > MAX(AUDIBLE_POWER, AUDIBLE_SHARE * power);
  treble->dull_frames = bright ? 0 : MIN(treble->dull_frames + 1, MEMORY_FRAMES);
  return treble->dull_frames < MEMORY_FRAMES;
}
