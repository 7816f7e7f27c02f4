#include "playout/estimators/repairs.h"

#include <glib.h>
#include <math.h>

/* Of one interruption a second, and of each ms that it lasts and that speech is then behind. */
static const double INTERRUPTION_COST = 11;
static const double COST_PER_MS_MISSED = 0.2;
/* No two gaps are alike, so each stands for a spread of lengths around its own. */
static const double SPREAD = 0.1;
/* The first few gaps are seldom the longest. */
static const double FIRST_GAP_MARGIN = 0.6;
/* No bearable delay covers a longer gap. One alone is an outage, and no pattern. */
static const double LONGEST_GAP_MS = 400;
static const double FEWEST_GAPS = 0.3;

static const double MEMORY_S = 40;
static const double PRIOR_S = 0.5;
/* After this long without a gap, the loss is over. */
static const double CALM_S = 6;

void sv_repair_costs_note(SvRepairCosts *costs, SvRepairNeed need) {
  costs->needed_ms = MAX(costs->needed_ms, sv_in_ms(need.delay));
  costs->useful_ms = MAX(costs->useful_ms, sv_in_ms(need.useful));
}

static double cost_of_gap(double needed_ms, double delay_ms) {
  double spread_ms = SPREAD * needed_ms, odds = exp((needed_ms - delay_ms) / spread_ms);
  return INTERRUPTION_COST * odds / (1 + odds) + COST_PER_MS_MISSED * spread_ms * log1p(odds);
}

void sv_repair_costs_end_block(SvRepairCosts *costs, double jitter_ms) {
  bool had_gap = costs->needed_ms > 0;
  costs->calm_s = had_gap ? 0 : costs->calm_s + SV_BLOCK_S;
  double memory_s = costs->calm_s > CALM_S ? SV_CHANGED_MEMORY_S : MEMORY_S;
  bool was_calm = costs->gaps < FEWEST_GAPS;
  costs->mends_outage =
      had_gap && (costs->mends_outage || (was_calm && costs->needed_ms > LONGEST_GAP_MS));
  /* One block is one interruption, whatever has made it. */
  bool counts = costs->needed_ms > MAX(jitter_ms, 0) && !costs->mends_outage;
  double needed_ms =
      MIN(costs->needed_ms, LONGEST_GAP_MS) * (1 + FIRST_GAP_MARGIN / (1 + costs->gaps));
  double delay_ms = 0;
  for (int i = 0; i < SV_CANDIDATES; i++, delay_ms = sv_next_candidate(delay_ms))
    costs->costs[i] = sv_fade(costs->costs[i], memory_s) +
                      (counts ? (float)cost_of_gap(needed_ms, MIN(delay_ms, costs->useful_ms)) : 0);
  costs->history_s = sv_fade(costs->history_s, memory_s) + SV_BLOCK_S;
  costs->gaps = sv_fade(costs->gaps, memory_s) + (float)had_gap;
  costs->needed_ms = costs->useful_ms = 0;
}

double sv_repair_costs_of(const SvRepairCosts *costs, int candidate) {
  return costs->costs[candidate] / (costs->history_s + PRIOR_S);
}

bool sv_repair_costs_are_recent(const SvRepairCosts *costs) {
  return costs->gaps > 0 && costs->calm_s <= CALM_S;
}
