#include "link/rate/limit.h"

#include <glib.h>

static const double LEAST_RATE = 8000;
static const double ALIKE = 0.25;
static const double HEADROOM = 0.08;
#define DRAIN_TIME (2 * SV_SECOND)
static const double MOST_DRAIN = 0.3;

#define REST (2 * SV_SECOND)
#define PROBE_INTERVAL (750 * SV_MS)
static const double CAREFUL_STEP = 0.02;
static const double BOLD_STEP = 0.16;
static const double STEP_GROWTH = 1.7;
static const double CAREFUL_UP_TO = 1.16; /* times the capacity */
/* Repair never adds more than the media's own rate, so a higher limit binds nothing. */
static const double NO_LIMIT_FROM = 2.2;

bool sv_limit_is_alike(const SvLimit *limit, double capacity) {
  return ABS(capacity - limit->capacity) < ALIKE * limit->capacity;
}

void sv_limit_estimate(SvLimit *limit, double capacity) {
  limit->capacity =
      sv_limit_is_alike(limit, capacity) ? (limit->capacity + capacity) / 2 : capacity;
}

double sv_limit_below(double capacity, SvTime queue) {
  return capacity * (1 - HEADROOM - MIN((double)queue / DRAIN_TIME, MOST_DRAIN));
}

void sv_limit_lower(SvLimit *limit, double rate) {
  limit->rate = MAX(limit->rate > 0 ? MIN(limit->rate, rate) : rate, LEAST_RATE);
  limit->step = 0;
  limit->calm = 0;
}

void sv_limit_rest(SvLimit *limit) {
  limit->calm = limit->confirmed ? -REST : 0;
}

/* In small steps past the rate at which the path last filled up, and ever faster away from it. */
void sv_limit_probe(SvLimit *limit, SvTime time, double carried, double media) {
  if (limit->rate == 0 || (limit->calm += time) < PROBE_INTERVAL)
    return;
  /* The media could not go as low as the limit, and has proved it wrong. */
  if (carried > limit->rate * (1 + ALIKE) && carried > limit->capacity * (1 + ALIKE))
    *limit = (SvLimit){.rate = carried, .step = BOLD_STEP};
  double careful_from = sv_limit_below(limit->capacity, 0);
  limit->calm = 0;
  if (limit->rate < careful_from) {
    limit->rate = MIN(limit->rate * (1 + BOLD_STEP), careful_from);
    if (limit->rate == careful_from)
      sv_limit_rest(limit);
    return;
  }
  bool careful = limit->confirmed && limit->rate < limit->capacity * CAREFUL_UP_TO;
  limit->step = careful ? CAREFUL_STEP : CLAMP(limit->step * STEP_GROWTH, CAREFUL_STEP, BOLD_STEP);
  limit->rate *= 1 + limit->step;
  if (limit->rate > NO_LIMIT_FROM * media && limit->step == BOLD_STEP)
    *limit = (SvLimit){0};
}
