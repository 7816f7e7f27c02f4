#include "link/stream/climb.h"

#include <glib.h>

#define LEAST_RISE (50 * SV_MS)
/* A gentler slope can wait for the next regular report. */
enum { GENTLEST_SLOPE = 40, JITTERS = 4 };

bool sv_climb_follow(SvClimb *climb, SvTime sent_after, SvTime arrived_after, SvTime jitter) {
  SvTime step = arrived_after - sent_after;
  if (sent_after <= 0 || step <= arrived_after / GENTLEST_SLOPE || step <= 0) {
    *climb = (SvClimb){0};
    return false;
  }
  if (!climb->begun) {
    *climb =
        (SvClimb){.begun = true, .jitter_before = jitter, .first_step = step, .largest_step = step};
    return false;
  }
  if (climb->certain)
    return false;
  climb->rise += step;
  climb->span += arrived_after;
  climb->largest_step = MAX(climb->largest_step, step);
  /* One step alone may be a stall. */
  SvTime steady_rise = climb->first_step + climb->rise - climb->largest_step;
  return climb->certain = steady_rise > LEAST_RISE + JITTERS * climb->jitter_before;
}

double sv_climb_excess(const SvClimb *climb) {
  return climb->certain ? (double)climb->rise / (double)climb->span : 0;
}
