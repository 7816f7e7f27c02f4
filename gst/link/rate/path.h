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
  double empty_size;         /* of the packets that had it */
  SvTime queue, growth;      /* the growth is since the previous report */
  SvLossSums recent;         /* they fade over about 100 packets */
  SvLossSums unqueued;       /* of reports that showed no queue; they fade more slowly */
  SvLossSums queued;         /* since the last such report */
} SvRatePath;

/* Packets have had `size` bytes, and a larger one takes longer to pass a bottleneck of `capacity`
 * bit/s. That is 0 if it is not known. */
void sv_rate_path_update(SvRatePath *path, SvTime now, const SvReport *report, double size,
                         double capacity);

/* Whether loss comes and goes with a queue, however short. So a shallow buffer overflows. */
bool sv_rate_path_overflows(const SvRatePath *path);

/* Takes the present delay as the path's own, after a change of route for example. */
void sv_rate_path_accept_delay(SvRatePath *path);

/* Within what a path may have, since the peer has a say in it. */
SvTime sv_round_trip_of(const SvReport *report);
