/* Sending ahead, where a resent packet would come too late or there is no way back: how much parity
 * goes out, and which packets it covers. */
#pragma once

#include "core/path.h"
#include "link/repair/bundle.h"

typedef enum { SV_AHEAD_NONE, SV_AHEAD_LIGHT, SV_AHEAD_FULL } SvAheadLevel;

/* Starts as all zeros. */
typedef struct {
  SvAheadLevel level;
  double expected, lost; /* sums that fade */
  SvTime lossy_until, short_until;
} SvAhead;

/* Whether a path is too long for resending. The asker keeps asking on somewhat longer ones, so that
 * two ends that measure differently never both do nothing. */
#define SV_AHEAD_FROM (200 * SV_MS)
#define SV_ASK_UP_TO (260 * SV_MS)

void sv_ahead_report(SvAhead *ahead, const SvReport *report, SvTime now);
/* Parity's size, as a share of the media's. */
double sv_ahead_share(SvAheadLevel level);
/* What the parity that goes with packet `serial` covers. Packets are `spacing` apart. */
SvSerials sv_ahead_cover(SvAheadLevel level, uint16_t serial, SvTime spacing);
