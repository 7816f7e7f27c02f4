/* An endpoint, as its own files see it. */
#pragma once

#include "link/endpoint/endpoint.h"
#include "link/endpoint/roster.h"
#include "link/handshake/answerer.h"
#include "link/probe/guests.h"
#include "link/relay/client.h"

struct SvEndpoint {
  SvLocal local;
  SvNotifier notifier;
  SvAnswerer answerer;
  SvPeer *line; /* NULL at a hub */
  SvRoster roster;
  SvGuests guests;
  SvRelayClient *relay; /* may be NULL */
};

/* endpoint.c, and relaying.c. Each returns false for a datagram that was dropped. */
bool sv_endpoint_take(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data, size_t size,
                      SvTime now);
bool sv_endpoint_take_from_relay(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data,
                                 size_t size, SvTime now);

/* admission.c. Each returns false for a datagram that was dropped. */
bool sv_endpoint_take_dial(SvEndpoint *endpoint, const SvHeader *header, SvReader *body,
                           const SvRoute *from, SvTime now);
bool sv_endpoint_take_confirm(SvEndpoint *endpoint, const SvHeader *header, SvReader *body,
                              const SvRoute *from, SvTime now);
