/* Sums of expected and lost packets, which fade. */
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
  double expected, lost;
} SvLossSums;

/* `memory` is in packets. */
static inline void sv_loss_add(SvLossSums *sums, double expected, double lost, double memory) {
  double kept = exp(-expected / memory);
  sums->expected = sums->expected * kept + expected;
  sums->lost = sums->lost * kept + lost;
}

static inline double sv_loss_share(SvLossSums sums) {
  return sums.expected > 0 ? fmax(fmin(sums.lost / sums.expected, 1), 0) : 0;
}

/* Whether `sums` stand well clear of what chance would make of the `usual` loss. An unknown path is
 * taken to lose 2 packets in 50. */
static inline bool sv_loss_exceeds(SvLossSums sums, SvLossSums usual) {
  double by_chance = sums.expected * (usual.lost + 2) / (usual.expected + 50);
  return sums.lost > by_chance + 3 * sqrt(by_chance);
}
