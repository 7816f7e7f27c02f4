/* The initiator's side of a handshake. It does all the retransmitting. */
#pragma once

#include "link/handshake/handshake.h"

#define SV_MAX_ATTEMPTS 4

typedef struct SvAttempt SvAttempt;
typedef struct SvConfirm SvConfirm;

typedef struct {
  SvRoute route;
  uint8_t cookie[SV_COOKIE_SIZE];
  bool may_repeat; /* a cookie gets one dial at once, until the next regular one */
} SvTarget;

typedef struct {
  SvLocal *local;
  SvNotifier *notifier;
  SvBudget work;
  SvTarget targets[SV_MAX_TARGETS];
  int target_count;
  SvAttempt *attempts[SV_MAX_ATTEMPTS]; /* newest first */
  SvConfirm *confirm;
  SvTime next_dial, next_lookup, unanswered_since, unjudged_since, busy_since;
  SvTime round_trip; /* at most */
} SvDialler;

typedef enum {
  SV_DIAL_DROPPED,
  SV_DIAL_HANDLED,
  SV_DIAL_PROVED,   /* the agreement may be used while the verdict is on its way */
  SV_DIAL_ACCEPTED, /* the peer uses it */
} SvDialOutcome;

/* The link that this end has now, if any. */
typedef struct {
  const uint8_t *id;
  const SvRoute *route;       /* NULL if the link would find any that works */
  const SvIdentity *identity; /* whom the line belongs to, or NULL */
} SvHeldSession;

void sv_dialler_init(SvDialler *dialler, SvLocal *local, SvNotifier *notifier);
void sv_dialler_set_targets(SvDialler *dialler, const SvRoute *routes, int count);
bool sv_dialler_has_target(SvDialler *dialler, const SvRoute *route);
void sv_dialler_stop(SvDialler *dialler);

/* `wanted`: there is no link, or its peer is silent. */
SvTime sv_dialler_tick(SvDialler *dialler, bool wanted, bool linked, SvTime now);
SvDialOutcome sv_dialler_receive(SvDialler *dialler, const SvHeader *header, SvReader *body,
                                 const SvRoute *from, SvHeldSession held, SvTime now);

/* What is being confirmed, or NULL. */
const SvAgreement *sv_dialler_agreement(const SvDialler *dialler);
/* Whether its verdict should have come by now. */
bool sv_dialler_is_overdue(const SvDialler *dialler, SvTime round_trip, SvTime now);
