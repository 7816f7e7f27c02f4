#include "link/rate/frames.h"

#include <glib.h>

/* Delay is given up to keep the codec at these rates, below which speech suffers more. */
static const unsigned KEPT_RATES[] = {16000, 12000};
/* Above this, headers are not what crowds the path. */
static const unsigned MOST_FIXED_RATE = 64000;
static const double HYSTERESIS = 1.15;

int sv_frames_per_packet(SvFraming framing, int present, double room) {
  int frames = 1;
  if (room <= 0 || (!framing.adapts && framing.bitrate > MOST_FIXED_RATE))
    return frames;
  for (; frames <= (int)G_N_ELEMENTS(KEPT_RATES); frames++) {
    double headers = 8.0 * framing.overhead * SV_SECOND / (double)(frames * framing.frame);
    double speech = framing.adapts ? MIN(framing.bitrate, KEPT_RATES[frames - 1]) : framing.bitrate;
    if (room >= (headers + speech) * (frames < present ? HYSTERESIS : 1))
      break;
  }
  return frames;
}
