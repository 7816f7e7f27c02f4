#include "codecs/input/flow.h"

#include <glib.h>

#define WINDOW (500 * SV_MS)
#define LEVEL_WITHIN (50 * SV_MS)
/* A source that gains this much on its level lead has become a file. */
#define RUNNING_AHEAD SV_SECOND

static void judge(SvFlow *flow) {
  SvTime least = SV_NEVER, most = SV_LONG_AGO;
  for (int i = 0; i < SV_FLOW_WINDOWS; i++) {
    least = MIN(least, flow->peaks[i]);
    most = MAX(most, flow->peaks[i]);
  }
  SvTime chunk = flow->peaks[0] - flow->least_lead;
  /* Whole sentences that each come when the last has been said are no microphone. */
  if (flow->windows < SV_FLOW_WINDOWS || most - least > LEVEL_WITHIN || chunk > 2 * WINDOW)
    return;
  flow->real_time = true;
  flow->level_lead = most;
  flow->chunk = chunk;
}

void sv_flow_note(SvFlow *flow, SvTime now, SvTime duration, bool held) {
  SvTime before = flow->total - now, lead = before + duration;
  flow->total += duration;
  if (held)
    flow->windows = 0;
  if (flow->windows == 0 || now - flow->window_start >= WINDOW) {
    judge(flow);
    for (int i = SV_FLOW_WINDOWS - 1; i > 0; i--)
      flow->peaks[i] = flow->peaks[i - 1];
    flow->peaks[0] = lead;
    flow->least_lead = before;
    flow->window_start = now;
    flow->windows = MIN(flow->windows + 1, SV_FLOW_WINDOWS);
  }
  flow->peaks[0] = MAX(flow->peaks[0], lead);
  flow->least_lead = MIN(flow->least_lead, before);
  flow->real_time &= lead < flow->level_lead + RUNNING_AHEAD;
}
