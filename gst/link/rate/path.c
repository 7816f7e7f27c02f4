#include "link/rate/path.h"

#include <glib.h>

/* No queue changes by this much between reports: the offset in the delay is a new one. */
#define NEW_OFFSET (10 * SV_SECOND)
/* The empty path's delay may creep up by one part in this many, as the two clocks drift apart. */
#define DRIFT 1000
#define LOSS_MEMORY 100.0 /* packets */
#define NOISE_MEMORY 500.0
#define LATE_START (400 * SV_MS)
#define SHORT_QUEUE (8 * SV_MS)

void sv_rate_path_accept_delay(SvRatePath *path) {
  path->empty_delay += path->queue;
  path->queue = path->growth = 0;
}

/* A stream that is not RTP has no one-way delay, but its queue shows in the round trip too. */
static void update_queue(SvRatePath *path, const SvReport *report, double size, double capacity) {
  bool by_round_trip = report->transit == SV_NEVER;
  path->growth = 0;
  /* Only repairs have come since the last report, and those have no delay to tell. */
  if (by_round_trip && path->started && !path->by_round_trip && report->repaired > 0)
    return;
  SvTime delay = by_round_trip ? report->round_trip : report->transit;
  /* The peer chose these figures, and differences of them must not overflow. */
  delay = CLAMP(delay, SV_LONG_AGO, -SV_LONG_AGO);
  bool comparable = path->started && by_round_trip == path->by_round_trip &&
                    ABS(delay - path->delay) < NEW_OFFSET && !(by_round_trip && path->delay == 0);
  if (!comparable) {
    /* Transit counts from a link's first packet, which has met no queue of ours. */
    bool climbs_from_start =
        !path->started && (report->excess > 0 || delay > LATE_START) && ABS(delay) < NEW_OFFSET;
    path->delay = path->empty_delay = climbs_from_start ? 0 : delay;
    path->empty_size = size;
  }
  path->growth = delay - path->delay;
  path->delay = delay;
  path->by_round_trip = by_round_trip;
  path->empty_delay += comparable ? path->interval / DRIFT : 0;
  if (delay <= path->empty_delay) {
    path->empty_delay = delay;
    path->empty_size = size;
  }
  double for_size = capacity > 0 ? 8 * MAX(size - path->empty_size, 0) / capacity * SV_SECOND : 0;
  path->queue = MAX(delay - path->empty_delay - (SvTime)for_size, 0);
}

bool sv_rate_path_overflows(const SvRatePath *path) {
  return sv_loss_exceeds(path->queued, path->unqueued);
}

void sv_rate_path_update(SvRatePath *path, SvTime now, const SvReport *report, double size,
                         double capacity) {
  path->interval =
      path->started ? MAX(now - path->reported_at, SV_REPORT_INTERVAL / 2) : SV_REPORT_INTERVAL;
  path->reported_at = now;
  update_queue(path, report, size, capacity);

  sv_loss_add(&path->recent, report->expected, report->lost, LOSS_MEMORY);
  if (path->queue > SHORT_QUEUE) {
    sv_loss_add(&path->queued, report->expected, report->lost, LOSS_MEMORY);
  } else {
    sv_loss_add(&path->unqueued, report->expected, report->lost, NOISE_MEMORY);
    path->queued = (SvLossSums){0};
  }
  path->started = true;
}

SvTime sv_round_trip_of(const SvReport *report) {
  return CLAMP(report->round_trip, 0, NEW_OFFSET);
}
