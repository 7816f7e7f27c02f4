/* One port, with its credentials and its peers. Datagrams and the time go in; datagrams, events and
 * a deadline come out. It calls nobody back, and is not thread-safe. After any call to it or to one
 * of its peers, take what has come out and read the deadline again. docs/internals/protocol.md
 * describes what it speaks. */
#pragma once

#include "link/peer/peer.h"
#include "link/settings.h"

typedef struct SvEndpoint SvEndpoint;

/* `credentials` and `random` must outlive it. */
SvEndpoint *sv_endpoint_new(const SvLinkSettings *settings, SvCredentials *credentials,
                            const SvRandom *random);
/* Says goodbye to every peer. Take the datagrams, and then free it. */
void sv_endpoint_close(SvEndpoint *endpoint, SvTime now);
/* Wipes every key. */
void sv_endpoint_free(SvEndpoint *endpoint);

/* Makes it reachable as `held` at a relay, or has it call `sought` there. Either may be NULL. */
void sv_endpoint_use_relay(SvEndpoint *endpoint, const uint8_t key[SV_KEY_SIZE], const char *held,
                           const char *sought);
void sv_endpoint_set_relay_addresses(SvEndpoint *endpoint, const SvAddress *addresses, int count);
/* What it offers a relayed peer for a direct path: in each route, `remote` is an address of its
 * own. */
void sv_endpoint_set_own_addresses(SvEndpoint *endpoint, const SvRoute *routes, int count);

void sv_endpoint_receive(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data,
                         size_t size, SvTime now);
void sv_endpoint_tick(SvEndpoint *endpoint, SvTime now);
/* It may have passed. */
SvTime sv_endpoint_deadline(const SvEndpoint *endpoint);

/* Each returns NULL when there is no more. Free a datagram with g_free. */
SvDatagram *sv_endpoint_next_datagram(SvEndpoint *endpoint);
SvEvent *sv_endpoint_next_event(SvEndpoint *endpoint);
/* Only for SV_EVENT_GONE must the endpoint still be there. */
void sv_event_free(SvEvent *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvEvent, sv_event_free)

/* The one peer of an endpoint that is no hub. It is there from the start. NULL for a hub. */
SvPeer *sv_endpoint_line(SvEndpoint *endpoint);
/* Ends the link with `peer`, and refuses its redials. False if there is none. */
bool sv_endpoint_kick(SvEndpoint *endpoint, SvPeer *peer, SvTime now);
/* Ends every link whose peer the credentials no longer authorize. */
void sv_endpoint_review(SvEndpoint *endpoint, SvTime now);

/* While paused, nobody is opening media, so none is missed. */
void sv_endpoint_set_paused(SvEndpoint *endpoint, bool paused);
void sv_endpoint_set_log_level(SvEndpoint *endpoint, SvLogLevel level);
/* For trouble that its owner meets. It comes out as a notice, and ever more rarely while it lasts.
 */
void sv_endpoint_notify(SvEndpoint *endpoint, SvNoticeKind kind, SvTime now, const char *format,
                        ...) G_GNUC_PRINTF(4, 5);
SvLinkCounters *sv_endpoint_counters(SvEndpoint *endpoint);
