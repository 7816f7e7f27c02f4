/* The receiver's half of resending: what is missing, and when to say so. On a path that loses
 * nothing it says nothing. */
#pragma once

#include "link/repair/bundle.h"
#include "link/repair/history.h"

typedef struct {
  bool started;
  uint16_t newest;
  struct {
    SvTime noticed; /* when it came, or a later one showed that it was missing */
    bool missing, told;
  } packets[SV_REPAIR_SLOTS];
  int missing;     /* of those in the window */
  SvTime patience; /* how long an original may trail a later packet, as on a slower path */
  bool has_news, owes_thanks;
  SvTime wanted_until; /* the sender wants a receipt for every packet */
  SvTime last_receipt, unanswered_since;
} SvAsker;

void sv_asker_init(SvAsker *asker);
/* A packet has opened. */
void sv_asker_note(SvAsker *asker, uint16_t serial, bool repaired, SvTime now);
/* An original has come, of a packet that was already there. */
void sv_asker_note_copy(SvAsker *asker, uint16_t serial, SvTime now);
void sv_asker_note_wish(SvAsker *asker, SvTime now);

/* A cheap test of whether the deadline is worth asking for. */
static inline bool sv_asker_may_speak(const SvAsker *asker, SvTime now) {
  return asker->missing > 0 || asker->owes_thanks || now < asker->wanted_until;
}

/* How long until what is missing should come, or 0 if nothing is to be hoped for. */
SvTime sv_asker_patience(const SvAsker *asker, SvTime round_trip, SvTime now);

/* When a receipt is due, or SV_NEVER. One with no new loss to tell may wait for `ride` more, in the
 * hope of sharing a datagram. An end that is `frugal` has little room itself, and asks rarely. */
SvTime sv_asker_deadline(const SvAsker *asker, SvTime ride, bool frugal, SvTime now);
SvReceipt sv_asker_give_receipt(SvAsker *asker, bool frugal, SvTime now);
