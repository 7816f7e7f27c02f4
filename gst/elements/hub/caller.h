/* One caller at a hub: what passes between its peer on the link and its seat in the mixer. */
#pragma once

#include "core/budget.h"
#include "link/peer/peer.h"
#include "link/rate/law.h"
#include "playout/mix/mixer.h"

typedef struct {
  SvPeer *peer;     /* under the station's lock; NULL once it has left */
  SvBudget packets; /* likewise */

  /* The rest is under the party's lock. */
  SvLinkStatus status;
  SvSeat *seat;
  double gain_db;
  bool talking; /* as the application was last told */
  bool has_hung_up, has_reported;
  SvFormat *format;
  bool playable;
  uint64_t link;
  SvRateLaw law;
  uint32_t ssrc, first_timestamp;
  uint16_t sequence;
} SvCaller;

/* With the station's lock. */
SvCaller *sv_caller_new(SvPeer *peer, const SvSuite *suite);
void sv_caller_free(SvCaller *caller);

/* Its name, or else its address. */
char *sv_caller_title(const SvLinkStatus *status);
bool sv_caller_is_called(const SvCaller *caller, const char *name_or_address);

void sv_caller_set_gain(SvCaller *caller, double db);
/* Returns a sentence to be freed, once, if the caller's format cannot be played. */
char *sv_caller_take_packet(SvCaller *caller, const SvEvent *event);
/* NULL for a new link. */
void sv_caller_take_report(SvCaller *caller, const SvFeeds *feeds, const SvReport *report,
                           SvTime now);

/* With both locks: sends its ear's packet, if there is one, and takes in how the link stands. */
void sv_caller_send(SvCaller *caller, const SvSuite *suite, SvTime now);
