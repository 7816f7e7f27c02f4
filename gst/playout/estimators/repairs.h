/* What each candidate delay would have cost a listener in repairs that came too late for it. */
#pragma once

#include "playout/estimator.h"
#include "playout/estimators/candidates.h"

/* Starts as all zeros. */
typedef struct {
  float costs[SV_CANDIDATES];
  double history_s, calm_s, gaps; /* `gaps` counts the blocks that had any, and fades */
  double needed_ms, useful_ms;    /* in this block */
  bool mends_outage;
} SvRepairCosts;

void sv_repair_costs_note(SvRepairCosts *costs, SvRepairNeed need);
/* `jitter_ms` is the delay that the block's other packets needed. */
void sv_repair_costs_end_block(SvRepairCosts *costs, double jitter_ms);
/* In points on the E-model's R scale. */
double sv_repair_costs_of(const SvRepairCosts *costs, int candidate);
bool sv_repair_costs_are_recent(const SvRepairCosts *costs);
