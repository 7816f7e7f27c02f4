/* Those who have come only to measure the path. Each has a link of its own beside the line, and
 * gets its own packets back and nothing else. The endpoint's owner never learns of them. */
#pragma once

#include "link/peer/peer-private.h"
#include "link/probe/stamps.h"

typedef struct {
  SvPeer *peer; /* NULL for a free place */
  SvRoute route;
  SvEcho echo;
  SvBudget packets;
  uint16_t rtp_sequence;
} SvGuest;

typedef struct {
  SvLocal *host;
  SvLocal local; /* like the host's, with events, counters and alarms of its own */
  SvGuest guests[SV_MAX_PROBE_GUESTS];
} SvGuests;

void sv_guests_init(SvGuests *guests, SvLocal *host);
void sv_guests_clear(SvGuests *guests);

bool sv_is_guest(const SvLocal *host, const SvGreeting *greeting);
bool sv_guests_have_room(SvGuests *guests, const SvGreeting *greeting);
/* There must be room. */
void sv_guests_admit(SvGuests *guests, const SvAgreement *caller, const SvRoute *route, SvTime now);

/* A sealed datagram. False unless it was a guest's. */
bool sv_guests_take(SvGuests *guests, const SvRoute *from, const uint8_t *data, size_t size,
                    SvTime now);
void sv_guests_tick(SvGuests *guests, SvTime now);
SvTime sv_guests_deadline(const SvGuests *guests);

/* Sends away those whose keys are no longer authorized. */
void sv_guests_review(SvGuests *guests, SvTime now);
void sv_guests_say_bye(SvGuests *guests, SvTime now);
