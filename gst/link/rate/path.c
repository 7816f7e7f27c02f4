#include "link/rate/path.h"

#include <glib.h>

#define USUAL_INTERVAL (500 * SV_MS)
/* No queue changes by this much between reports: the offset in the delay is a new one. */
#define NEW_OFFSET (10 * SV_SECOND)
/* The empty path's delay may creep up by one part in this many, as the two clocks drift apart. */
#define DRIFT 1000
#define LOSS_MEMORY 100.0 /* packets */
#define NOISE_MEMORY 500.0
#define SHORT_QUEUE (8 * SV_MS)
#define LONGEST_WOBBLE (60 * SV_MS)
enum { WOBBLE_SMOOTHING = 8 };

void sv_rate_path_accept_delay(SvRatePath *path) {
  path->empty_delay = path->delay;
  path->queue = path->growth = 0;
}

/* A stream that is not RTP has no one-way delay, but its queue shows in the round trip too. */
static void update_queue(SvRatePath *path, const SvReport *report) {
  bool by_round_trip = report->transit == SV_NEVER;
  /* Only repairs have come since the last report, and those have no delay to tell. */
  if (by_round_trip && path->started && !path->by_round_trip && report->repaired > 0) {
    path->growth = 0;
    return;
  }
  SvTime delay = by_round_trip ? report->round_trip : report->transit;
  /* The peer chose these figures, and differences of them must not overflow. */
  delay = CLAMP(delay, SV_LONG_AGO, -SV_LONG_AGO);
  bool comparable = path->started && by_round_trip == path->by_round_trip &&
                    ABS(delay - path->delay) < NEW_OFFSET && !(by_round_trip && path->delay == 0);
  path->growth = delay - path->delay;
  path->delay = delay;
  path->by_round_trip = by_round_trip;
  path->empty_delay = MIN(path->empty_delay + path->interval / DRIFT, delay);
  path->queue = delay - path->empty_delay;
  if (!comparable)
    sv_rate_path_accept_delay(path);
}

bool sv_rate_path_overflows(const SvRatePath *path) {
  return sv_loss_exceeds(path->queued, path->unqueued);
}

void sv_rate_path_update(SvRatePath *path, SvTime now, const SvReport *report) {
  path->interval =
      path->started ? MAX(now - path->reported_at, USUAL_INTERVAL / 2) : USUAL_INTERVAL;
  path->reported_at = now;
  update_queue(path, report);

  if (path->growth < 0 && path->queue - path->growth < LONGEST_WOBBLE)
    path->wobble += (-path->growth - path->wobble) / WOBBLE_SMOOTHING;
  sv_loss_add(&path->recent, report->expected, report->lost, LOSS_MEMORY);
  if (path->queue > SHORT_QUEUE) {
    sv_loss_add(&path->queued, report->expected, report->lost, LOSS_MEMORY);
  } else {
    sv_loss_add(&path->unqueued, report->expected, report->lost, NOISE_MEMORY);
    path->queued = (SvLossSums){0};
  }
  path->started = true;
}
