/* What a run of reports says about the path: its queue, and its loss. */
#pragma once

#include <stdbool.h>

#include "core/path.h"
#include "link/rate/loss.h"

/* Starts as all zeros. */
typedef struct {
  bool started, by_round_trip;
  SvTime reported_at, interval;
  SvTime delay, empty_delay; /* the latest, and that with no queue */
  SvTime queue, growth;      /* the growth is since the previous report */
  SvTime wobble;             /* by how much a short one changes between reports */
  SvLossSums recent;         /* they fade over about 100 packets */
  SvLossSums unqueued;       /* of reports that showed no queue; they fade more slowly */
  SvLossSums queued;         /* since the last such report */
} SvRatePath;

void sv_rate_path_update(SvRatePath *path, SvTime now, const SvReport *report);

/* Whether loss comes and goes with a queue, however short. So a shallow buffer overflows. */
bool sv_rate_path_overflows(const SvRatePath *path);

/* Takes the present delay as the path's own, after a change of route for example. */
void sv_rate_path_accept_delay(SvRatePath *path);
