#include "link/repair/ahead.h"

#include <glib.h>

#define LOSS_IS_OVER_AFTER (8 * SV_SECOND)
static const double KEPT_PER_REPORT = 0.85;
static const double HEAVY_LOSS = 0.05;
static const double MORE_THAN_ONE_SLIP = 1.2;

/* How far back, in ms, lie the packets that one parity covers. The near ones mend a single loss at
 * once, and the far one outlasts a burst. They come from a search of all sets on
 * simulated paths with mean bursts from 20 to 100 ms. A farther one costs more delay than it saves.
 */
static const int FULL_TAPS[] = {20, 60, 160, 0};
static const int LIGHT_TAPS[] = {20, 40, 60, 80, 160, 0};

void sv_ahead_report(SvAhead *ahead, const SvReport *report, SvTime now) {
  ahead->expected = ahead->expected * KEPT_PER_REPORT + report->expected;
  ahead->lost = ahead->lost * KEPT_PER_REPORT + report->lost;
  if (report->lost > 0 && ahead->lost > MORE_THAN_ONE_SLIP)
    ahead->lossy_until = now + LOSS_IS_OVER_AFTER;
  if (report->lost > report->repaired + 2 || ahead->lost > HEAVY_LOSS * ahead->expected)
    ahead->short_until = now + LOSS_IS_OVER_AFTER;
  ahead->level = ahead->lossy_until == 0 || now >= ahead->lossy_until  ? SV_AHEAD_NONE
                 : ahead->short_until != 0 && now < ahead->short_until ? SV_AHEAD_FULL
                                                                       : SV_AHEAD_LIGHT;
}

double sv_ahead_share(SvAheadLevel level) {
  return level == SV_AHEAD_FULL ? 1 : level == SV_AHEAD_LIGHT ? 0.5 : 0;
}

SvSerials sv_ahead_cover(SvAheadLevel level, uint16_t serial, SvTime spacing) {
  SvSerials serials = {.newest = serial};
  if (level == SV_AHEAD_NONE || (level == SV_AHEAD_LIGHT && serial % 2))
    return serials;
  /* Every other packet has none, so neighbours in time must be neighbours in number too. */
  spacing = MAX(spacing, level == SV_AHEAD_LIGHT ? 20 * SV_MS : 4 * SV_MS);
  for (const int *tap = level == SV_AHEAD_FULL ? FULL_TAPS : LIGHT_TAPS; *tap; tap++)
    serials.mask |= (uint64_t)1 << (MAX((*tap * SV_MS + spacing / 2) / spacing, 1) - 1);
  if (level == SV_AHEAD_LIGHT)
    serials.mask |= 3;
  return serials;
}
