/* What both players count. docs/reference/playout.md explains each figure. */
#pragma once

#include "core/units.h"

typedef struct {
  uint64_t received, lost, late, dropped, duplicates, invalid, recovered, interruptions;
  SvTime played, concealed, stretched, shortened;
  SvTime delay, mean_delay, target, jitter;
  double mos;
} SvPlayoutStats;
