/* Tells a path that has become too narrow from one that only jitters: packet after packet takes
 * longer than the one before. A queue grows much faster than a lower rate drains it, so the sender
 * must hear of this at once. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

/* Starts as all zeros. */
typedef struct {
  bool begun;
  SvTime jitter_before;
  /* The first packet may have met the narrow path only in part, so these leave it out. */
  SvTime rise, span;
  SvTime first_step, largest_step;
  bool certain;
} SvClimb;

/* A packet came `arrived_after` the one before, and was sent `sent_after` it. True for the packet
 * that makes a climb certain. */
bool sv_climb_follow(SvClimb *climb, SvTime sent_after, SvTime arrived_after, SvTime jitter);

/* The share of the sender's rate that the path does not carry; 0 unless a climb is certain. */
double sv_climb_excess(const SvClimb *climb);
