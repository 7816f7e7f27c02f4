/* Picks the delay that would have cost a listener least in the recent past: what the delay itself
 * costs in a conversation, plus the interruptions that it would not have covered. Costs are points
 * on the E-model's R scale. Only the peak of each block of time counts, because a player that waits
 * is interrupted once by a stall, however many packets the stall holds up. */
#include <math.h>

#include "playout/estimator.h"
#include "playout/packet.h"

enum { CANDIDATES = 64 };
static const double FIRST_STEP_MS = 1.75;
static const double STEP_GROWTH = 1.07;
static const double BLOCK_S = 0.25;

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
static const double CHANGED_MEMORY_S = 1.5;

/* Repairs have a memory of their own, so that their delay goes soon after the loss has. */
static const double REPAIR_MEMORY_S = 20;
static const double REPAIR_CALM_S = 6;
static const double REPAIR_PRIOR_S = 2;
static const double REPAIR_FORGIVEN = 0.8;
static const double REPAIR_WEIGHT = 2;

typedef struct {
  float harm, shortfall_s, interruptions, calm_s;
  float repair_harm;
} Candidate;

typedef struct {
  Candidate candidates[CANDIDATES];
  double history_s, peak_ms, best_ms;
  double repair_history_s, repair_peak_ms, repair_calm_s;
  SvTime block_start;
  bool started;
} Auto;

static double next_candidate(double delay_ms) {
  return delay_ms * STEP_GROWTH + FIRST_STEP_MS;
}

static double harm_of(double shortfall_ms) {
  return shortfall_ms <= 0
             ? 0
             : LEAST_SHARE + (1 - LEAST_SHARE) * shortfall_ms / (shortfall_ms + HALF_COST_MS);
}

static float fade(double value, double memory_s) {
  /* Stops short of denormal numbers, which are slow. */
  return value < 1e-9 ? 0 : (float)(value * (1 - BLOCK_S / memory_s));
}

static void end_block(Auto *self) {
  self->history_s = fade(self->history_s, MEMORY_S) + BLOCK_S;
  double delay_ms = 0;
  for (Candidate *c = self->candidates; c < self->candidates + CANDIDATES; c++) {
    double harm = harm_of(self->peak_ms - delay_ms);
    c->calm_s = harm > 0 ? 0 : (float)(c->calm_s + BLOCK_S);
    bool changed =
        c->calm_s > LEAST_CALM_S && c->calm_s * c->interruptions > SURPRISE * self->history_s;
    double memory_s = changed ? CHANGED_MEMORY_S : MEMORY_S;
    c->harm = (float)(fade(c->harm, memory_s) + harm);
    c->shortfall_s =
        (float)(fade(c->shortfall_s, memory_s) + MAX(self->peak_ms - delay_ms, 0) / 1000);
    c->interruptions = fade(c->interruptions, MEMORY_S) + (float)(harm > 0);
    delay_ms = next_candidate(delay_ms);
  }
  self->peak_ms = 0;
}

static void end_block_of_repairs(Auto *self) {
  self->repair_calm_s = self->repair_peak_ms > 0 ? 0 : self->repair_calm_s + BLOCK_S;
  double memory_s = self->repair_calm_s > REPAIR_CALM_S ? CHANGED_MEMORY_S : REPAIR_MEMORY_S;
  self->repair_history_s = fade(self->repair_history_s, memory_s) + BLOCK_S;
  double delay_ms = 0;
  for (Candidate *c = self->candidates; c < self->candidates + CANDIDATES; c++) {
    /* One block is one interruption, whatever has made it. */
    double more = harm_of(self->repair_peak_ms - delay_ms) - harm_of(self->peak_ms - delay_ms);
    c->repair_harm = (float)(fade(c->repair_harm, memory_s) + MAX(more, 0));
    delay_ms = next_candidate(delay_ms);
  }
  self->repair_peak_ms = 0;
}

static double cheapest_delay(const Auto *self, double smoothness) {
  double care = exp2((smoothness - 0.5) * SMOOTHNESS_OCTAVES);
  double weight = care / (self->history_s + PRIOR_S);
  double repair_weight = care * REPAIR_WEIGHT / (self->repair_history_s + REPAIR_PRIOR_S);
  double delay_ms = 0, best_ms = 0, least = INFINITY;
  bool found_whole = false;
  for (const Candidate *c = self->candidates; c < self->candidates + CANDIDATES; c++) {
    double cost = COST_PER_MS * delay_ms + COST_PER_MS_PAST_KNEE * MAX(delay_ms - KNEE_MS, 0) +
                  weight * INTERRUPTION_COST * fmax(c->harm - HARM_FORGIVEN, 0) +
                  repair_weight * INTERRUPTION_COST * fmax(c->repair_harm - REPAIR_FORGIVEN, 0);
    bool whole = delay_ms <= BEARABLE_MS && weight * c->shortfall_s <= ALL_BUT_WHOLE;
    if (cost < least || (whole && !found_whole)) {
      least = cost;
      best_ms = delay_ms;
    }
    found_whole |= whole;
    delay_ms = next_candidate(delay_ms);
  }
  return best_ms;
}

static SvTime observe(void *state, const SvObservation *packet, const SvPlayoutSettings *settings) {
  Auto *self = state;
  if (!self->started)
    self->block_start = packet->arrival;
  self->started = true;
  self->peak_ms = MAX(self->peak_ms, sv_in_ms(MAX(packet->delay, packet->rescue)));
  if (sv_in_ms(packet->arrival - self->block_start) >= BLOCK_S * 1000) {
    self->block_start = packet->arrival;
    end_block_of_repairs(self);
    end_block(self);
    self->best_ms = cheapest_delay(self, settings->smoothness);
  }
  return sv_from_ms(self->best_ms) + (SvTime)((double)packet->headroom * 2 * settings->smoothness);
}

static void note_repair(void *state, SvTime delay) {
  Auto *self = state;
  self->repair_peak_ms = MAX(self->repair_peak_ms, sv_in_ms(delay));
}

const SvEstimator sv_auto_estimator = {
    .name = "auto",
    .description = "The delay that costs least, counting the interruptions that it leaves",
    .waits = true,
    .state_size = sizeof(Auto),
    .observe = observe,
    .note_repair = note_repair,
};
