/* One other end. It outlives its links: an outage, a redial and a restart all keep the same peer.
 * Its endpoint drives it, and nothing here is thread-safe. */
#pragma once

#include "link/events.h"
#include "link/stream/receiver.h"
#include "link/stream/sender.h"

const SvLinkStatus *sv_peer_status(const SvPeer *peer);
/* Returns how many. A link that has only one way lists none. */
int sv_peer_list_paths(const SvPeer *peer, SvPathStatus list[SV_MOST_LISTED_PATHS]);
/* For its owner. It starts as NULL. */
void sv_peer_set_user(SvPeer *peer, void *user);
void *sv_peer_user(const SvPeer *peer);

/* Where to dial, or to broadcast. */
void sv_peer_set_targets(SvPeer *peer, const SvRoute *routes, int count, SvTime now);
/* False unless it is ringing. */
bool sv_peer_answer(SvPeer *peer, SvTime now);

/* Both live as long as the peer. */
SvSender *sv_peer_sender(SvPeer *peer, int stream);
SvReceiver *sv_peer_receiver(SvPeer *peer, int stream);

/* Sends what `stream`'s sender has sealed by the endpoint's own port. `traffic_class` is -1 for the
 * socket's own. */
void sv_peer_send(SvPeer *peer, int stream, const uint8_t *data, size_t size, int traffic_class,
                  SvTime now);
void sv_peer_send_feedback(SvPeer *peer, int stream, const uint8_t *bytes, size_t size, SvTime now);
