/* A peer, as its own files and its endpoint see it. */
#pragma once

#include "link/broadcast/broadcast.h"
#include "link/handshake/dialler.h"
#include "link/peer/claims.h"
#include "link/peer/peer.h"
#include "link/quantum/exchange.h"
#include "link/stream/inbound.h"
#include "link/stream/outbound.h"

struct SvPeer {
  SvLocal *local;
  void *user;
  SvAlarm alarm;
  SvLinkStatus status;
  SvNotifier notifier;
  SvStreams streams;

  /* A broadcast has one of these, and none of what follows. */
  SvBroadcaster *broadcaster;
  SvListener *listener;

  SvDialler dialler;
  SvClaims claims;
  SvSession *session;
  SvExchange *exchange; /* the session's, if it is post-quantum */
  SvOutbound *outbound[SV_MAX_STREAMS];
  SvInbound *inbound[SV_MAX_STREAMS];
  bool accepted;  /* the peer is known to use this session */
  bool present;   /* it has joined, and not left since */
  bool answered;  /* under a spoken code, the user has agreed to talk to it */
  SvTime left_at; /* when it said goodbye, or SV_NEVER */
  SvCause left_for;
  uint8_t last_instance[SV_INSTANCE_SIZE]; /* of the latest that joined */
};

/* peer.c */
SvPeer *sv_peer_new(SvLocal *local);
void sv_peer_free(SvPeer *peer);
SvTime sv_peer_tick(SvPeer *peer, SvTime now);
/* Those at the relay, or the others. */
void sv_peer_replace_targets(SvPeer *peer, bool relayed, const SvRoute *routes, int count);

/* media.c */
bool sv_peer_take_media(SvPeer *peer, const uint8_t *data, size_t size, SvArrival arrival);
/* Sends the repairs and receipts that are due. */
SvTime sv_peer_repair(SvPeer *peer, SvTime now);

/* tenure.c: from joining to leaving */

/* Starts to use a handshake's keys. */
void sv_peer_adopt(SvPeer *peer, const SvAgreement *agreement, SvTime now);
/* The other end is known to use them too. */
void sv_peer_join(SvPeer *peer, const SvRoute *route, SvTime now);
/* Wipes the link's keys, without a word to anyone. */
void sv_peer_drop_link(SvPeer *peer, SvTime now);
/* Says goodbye, and why. */
void sv_peer_dismiss(SvPeer *peer, SvCause cause, SvTime now);
/* It has said goodbye, or else `fault` has lost the link. */
void sv_peer_end_link(SvPeer *peer, const char *fault, SvTime now);
SvTime sv_peer_watch(SvPeer *peer, SvTime now);

/* It has a link, and has not said goodbye. */
bool sv_peer_holds_line(const SvPeer *peer);
/* And it has been heard a moment ago. */
bool sv_peer_is_alive(const SvPeer *peer, SvTime now);
SvTime sv_peer_silence_limit(const SvPeer *peer);
/* When its link will be lost, unless it is heard again. */
SvTime sv_peer_lost_at(const SvPeer *peer);

/* messages.c. Each returns false for a datagram that was dropped. */
bool sv_peer_take_reply(SvPeer *peer, const SvHeader *header, SvReader *body, const SvRoute *from,
                        SvTime now);
/* `opened` tells that it was this peer's, even if it made no sense. */
bool sv_peer_take_sealed(SvPeer *peer, const SvRoute *from, const uint8_t *data, size_t size,
                         bool *opened, SvTime now);
