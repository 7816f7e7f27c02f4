/* This end: what all the peers of one endpoint share. */
#pragma once

#include "core/budget.h"
#include "link/notice.h"
#include "link/path/slot.h"
#include "link/schedule.h"
#include "link/settings.h"

#define SV_INSTANCE_SIZE 16
#define SV_LEAST_TIME_TO_LOSE (10 * SV_SECOND)

typedef struct {
  SvLinkSettings settings;
  SvCredentials *credentials;
  const SvRandom *random;
  uint8_t instance[SV_INSTANCE_SIZE];
  SvBudget guesses;
  SvLinkCounters counters;
  SvOutbox outbox;
  GSequence *schedule;
  SvTargets targets;
  SvOffer offer; /* empty without a relay */
  bool relay_is_silent;
  GHashTable *quantum_peers; /* the keys of those who have had a post-quantum link, as GBytes */
  bool paused;               /* nobody is opening media just now, so none is missed */
} SvLocal;

/* 400 ms and 200 ms at the default heartbeat. */
static inline SvTime sv_silence_limit(SvTime heartbeat_interval) {
  return heartbeat_interval * 8 / 3;
}

static inline SvTime sv_redial_interval(const SvLocal *local) {
  return local->settings.heartbeat_interval * 4 / 3;
}

/* How long either end of a handshake waits for the other's next step. */
static inline SvTime sv_answer_lifetime(const SvLocal *local) {
  return MAX(SV_MAX_ROUND_TRIP + SV_SECOND, 10 * sv_redial_interval(local));
}
