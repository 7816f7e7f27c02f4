/* Tells sound that comes in real time, such as a recorder's through a pipe, from a file that comes
 * as fast as it can. The measure is the lead: how far all the sound so far is ahead of the clock.
 * In real time its peaks stay level, whatever the size of the pieces. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

#define SV_FLOW_WINDOWS 3

typedef struct {
  bool real_time;
  SvTime chunk; /* how much sound comes at once, while `real_time` */

  SvTime total, level_lead;
  SvTime window_start, least_lead, peaks[SV_FLOW_WINDOWS]; /* the newest first */
  unsigned windows;
} SvFlow;

/* `held` says that the source has been kept waiting, so that its pace is not its own. */
void sv_flow_note(SvFlow *flow, SvTime now, SvTime duration, bool held);
