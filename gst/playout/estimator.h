/* Estimators say how much delay a path needs. Delays count from the floor (floor.h). A new
 * estimator is one file in estimators/ and one row in estimators.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/units.h"

typedef struct SvEstimator SvEstimator;

typedef struct {
  const SvEstimator *estimator;
  SvTime min_delay, max_delay;
  double smoothness; /* 0 to 1 */
  bool stereo_is_music;
} SvPlayoutSettings;

#define SV_PLAYOUT_DEFAULTS                                                                        \
  ((SvPlayoutSettings){                                                                            \
      .estimator = &sv_auto_estimator, .max_delay = 2 * SV_SECOND, .smoothness = 0.5})

typedef struct {
  SvTime arrival, duration;
  SvTime floor, delay;
  /* The delay at which the packet's FEC would have replaced a lost one, or else 0. */
  SvTime rescue;
  /* What the player wants to have in hand beyond the network's needs. */
  SvTime headroom;
  /* The latest sync round: the transit of its probe. `round_trip` is negative before the first. */
  SvTime sync_transit, round_trip;
} SvObservation;

typedef struct {
  SvTime delay;  /* at which a lost packet is repaired in time */
  SvTime useful; /* more than this gains next to nothing; SV_NEVER where any wait may pay */
} SvRepairNeed;

struct SvEstimator {
  const char *name, *description;
  /* Whether the player waits for a late packet. Otherwise it keeps time and drops the packet. */
  bool waits;
  /* Whether a new delay must wait for a silence, however long that takes. */
  bool only_in_silence;
  size_t state_size; /* plain bytes, zeroed */
  /* Takes in one packet, and returns the delay to aim for. */
  SvTime (*observe)(void *state, const SvObservation *packet, const SvPlayoutSettings *settings);
  /* Optional: takes in what the repair of a packet needs. */
  void (*note_repair)(void *state, SvRepairNeed need);
  /* Optional: the least transit that a packet can honestly have, given a sync round. */
  SvTime (*earliest)(SvTime sync_transit, SvTime round_trip);
};

/* The default first; NULL ends it. The order is that of the elements' enum, so add at the end. */
extern const SvEstimator *const sv_estimators[];
const SvEstimator *sv_estimator_find(const char *name);

extern const SvEstimator sv_auto_estimator, sv_boat_estimator, sv_fixed_estimator,
    sv_ramjee_estimator, sv_spike_estimator, sv_moon_estimator;
