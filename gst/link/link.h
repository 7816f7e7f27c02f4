/* The link: datagrams and the time go in, and callbacks and the next deadline come out. It is not
 * thread-safe. Call sv_link_tick at the deadline, after sv_link_receive and sv_link_set_peer, and
 * whenever the context `wants_tick`. docs/protocol.md describes what it speaks. */
#pragma once

#include "link/status.h"
#include "link/stream/receiver.h"
#include "link/stream/sender.h"

typedef struct SvLink SvLink;

/* `credentials` must outlive the link. */
SvLink *sv_link_new(const SvLinkSettings *settings, SvCredentials *credentials, const SvHost *host);
/* Says goodbye to the peer, and wipes every key. */
void sv_link_free(SvLink *link, SvTime now);

void sv_link_set_peer(SvLink *link, const SvAddress *addresses, int count, SvTime now);
void sv_link_receive(SvLink *link, const SvAddress *from, const uint8_t *data, size_t size,
                     SvTime now);
SvTime sv_link_tick(SvLink *link, SvTime now);

/* Both live as long as the link. */
SvSender *sv_link_sender(SvLink *link, int stream);
SvReceiver *sv_link_receiver(SvLink *link, int stream);

/* A sealed packet for the link's own socket. Returns where the caller is to send it, or NULL if
 * there is nowhere yet or the link carries it in its cells. */
const SvAddress *sv_link_route_media(SvLink *link, int stream, const uint8_t *data, size_t size,
                                     SvTime now);
void sv_link_send_feedback(SvLink *link, int stream, const uint8_t *bytes, size_t size, SvTime now);

/* For tests that look inside. NULL for a broadcast. */
struct SvCall *sv_link_call(SvLink *link);
const SvLinkStatus *sv_link_status(const SvLink *link);
/* For its counters, its notifier and `wants_tick`. */
SvContext *sv_link_context(SvLink *link);
