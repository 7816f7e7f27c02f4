/* Two ends that have met at the relay look for a direct path. They trade their addresses, and both
 * send to the other's, which opens the way through each NAT. The initiator sets the pace. */
#pragma once

#include "core/budget.h"
#include "core/bytes.h"
#include "link/path/slot.h"

typedef struct SvSession SvSession;

typedef struct {
  SvBudget volleys;
  SvOffer theirs;
  /* The initiator's */
  uint8_t round;
  bool answered; /* in this round */
  int steps_left, direct_paths;
  unsigned offered_version;
  SvTime next_step, pause;
} SvPunching;

void sv_punching_init(SvPunching *punching);
SvTime sv_punching_tick(SvSession *session, SvTime now);
bool sv_punching_take(SvSession *session, SvReader *body, SvTime now);
