/* Picks the delay that would have cost a listener least in the recent past: what the delay itself
 * costs in a conversation, plus the interruptions that it would not have covered. Costs are points
 * on the E-model's R scale. Only the peak of each block of time counts, because a player that waits
 * is interrupted once by a stall, however many packets the stall holds up. */
#include <math.h>

#include "playout/estimators/repairs.h"
#include "playout/packet.h"

static const double COST_PER_MS = 0.024;
/* Past the knee people start to talk over each other. */
static const double KNEE_MS = 80;
static const double COST_PER_MS_PAST_KNEE = 0.11;
/* Of one long interruption a second. A short one costs a share of that. */
static const double INTERRUPTION_COST = 40;
static const double LEAST_SHARE = 0.25;
static const double HALF_COST_MS = 80;
/* One small slip is no pattern. */
static const double HARM_FORGIVEN = 0.3;
static const double SMOOTHNESS_OCTAVES = 8;

/* Where a bearable delay would have made the speech all but whole, no lower one is chosen. */
static const double BEARABLE_MS = 170;
static const double ALL_BUT_WHOLE = 0.004;

static const double MEMORY_S = 60;
/* A call starts as if this much clean history lay behind it. */
static const double PRIOR_S = 5;
/* When this many interruptions in a row have failed to come, the path has changed. */
static const double SURPRISE = 10;
static const double LEAST_CALM_S = 5;

/* A change of delay is heard too, so while loss lasts a smaller one than this is not made. */
static const double CLEAR_CHANGE = 0.15;

typedef struct {
  float harm, shortfall_s, interruptions, calm_s;
} Candidate;

typedef struct {
  Candidate candidates[SV_CANDIDATES];
  double history_s, peak_ms, best_ms;
  SvRepairCosts repairs;
  SvTime block_start;
  bool started;
} Auto;

static double harm_of(double shortfall_ms) {
  return shortfall_ms <= 0
             ? 0
             : LEAST_SHARE + (1 - LEAST_SHARE) * shortfall_ms / (shortfall_ms + HALF_COST_MS);
}

static void end_block(Auto *self) {
  self->history_s = sv_fade(self->history_s, MEMORY_S) + SV_BLOCK_S;
  double delay_ms = 0;
  for (Candidate *c = self->candidates; c < self->candidates + SV_CANDIDATES; c++) {
    double harm = harm_of(self->peak_ms - delay_ms);
    c->calm_s = harm > 0 ? 0 : (float)(c->calm_s + SV_BLOCK_S);
    bool changed =
        c->calm_s > LEAST_CALM_S && c->calm_s * c->interruptions > SURPRISE * self->history_s;
    double memory_s = changed ? SV_CHANGED_MEMORY_S : MEMORY_S;
    c->harm = (float)(sv_fade(c->harm, memory_s) + harm);
    c->shortfall_s =
        (float)(sv_fade(c->shortfall_s, memory_s) + MAX(self->peak_ms - delay_ms, 0) / 1000);
    c->interruptions = sv_fade(c->interruptions, MEMORY_S) + (float)(harm > 0);
    delay_ms = sv_next_candidate(delay_ms);
  }
  self->peak_ms = 0;
}

static double cheapest_delay(const Auto *self, double smoothness) {
  double care = exp2((smoothness - 0.5) * SMOOTHNESS_OCTAVES);
  double weight = care / (self->history_s + PRIOR_S);
  double delay_ms = 0, best_ms = 0, least = INFINITY;
  bool found_whole = false;
  for (int i = 0; i < SV_CANDIDATES; i++) {
    const Candidate *c = &self->candidates[i];
    double cost = COST_PER_MS * delay_ms + COST_PER_MS_PAST_KNEE * MAX(delay_ms - KNEE_MS, 0) +
                  weight * INTERRUPTION_COST * fmax(c->harm - HARM_FORGIVEN, 0) +
                  care * sv_repair_costs_of(&self->repairs, i);
    bool whole = delay_ms <= BEARABLE_MS && weight * c->shortfall_s <= ALL_BUT_WHOLE;
    if (cost < least || (whole && !found_whole)) {
      least = cost;
      best_ms = delay_ms;
    }
    found_whole |= whole;
    delay_ms = sv_next_candidate(delay_ms);
  }
  return best_ms;
}

static SvTime observe(void *state, const SvObservation *packet, const SvPlayoutSettings *settings) {
  Auto *self = state;
  if (!self->started)
    self->block_start = packet->arrival;
  self->started = true;
  self->peak_ms = MAX(self->peak_ms, sv_in_ms(MAX(packet->delay, packet->rescue)));
  if (sv_in_ms(packet->arrival - self->block_start) >= SV_BLOCK_S * 1000) {
    self->block_start = packet->arrival;
    sv_repair_costs_end_block(&self->repairs, self->peak_ms);
    end_block(self);
    double best_ms = cheapest_delay(self, settings->smoothness);
    if (!sv_repair_costs_are_recent(&self->repairs) ||
        fabs(best_ms - self->best_ms) > CLEAR_CHANGE * self->best_ms)
      self->best_ms = best_ms;
  }
  return sv_from_ms(self->best_ms) + (SvTime)((double)packet->headroom * 2 * settings->smoothness);
}

static void note_repair(void *state, SvRepairNeed need) {
  Auto *self = state;
  sv_repair_costs_note(&self->repairs, need);
}

const SvEstimator sv_auto_estimator = {
    .name = "auto",
    .description = "The delay that costs least, counting the interruptions that it leaves",
    .waits = true,
    .state_size = sizeof(Auto),
    .observe = observe,
    .note_repair = note_repair,
};
