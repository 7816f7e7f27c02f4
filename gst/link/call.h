/* A link with one peer: which handshake becomes the link, whether the peer is alive, and where each
 * sealed message goes. */
#pragma once

#include "link/handshake/answerer.h"
#include "link/handshake/dialler.h"
#include "link/status.h"
#include "link/stream/inbound.h"
#include "link/stream/outbound.h"

typedef struct SvCall {
  SvContext *context;
  SvLinkStatus *status;
  SvDialler dialler;
  SvAnswerer answerer;
  SvSession *session;
  SvOutbound *outbound[SV_MAX_STREAMS];
  SvInbound *inbound[SV_MAX_STREAMS];
  bool accepted;      /* the peer is known to use this session */
  SvTime left_at;     /* when the peer said goodbye, or SV_NEVER */
  SvTime turned_away; /* since when a proved caller has been told "busy" */
  SvTime last_turned_away;
  uint8_t last_instance[SV_INSTANCE_SIZE]; /* of the peer last announced */
} SvCall;

SvCall *sv_call_new(SvContext *context, SvLinkStatus *status);
void sv_call_free(SvCall *call, SvTime now);

SvTime sv_call_tick(SvCall *call, SvTime now);
/* Each returns false for a datagram that was dropped. */
bool sv_call_take_handshake(SvCall *call, const SvHeader *header, SvReader *body,
                            const SvAddress *from, SvTime now);
bool sv_call_take_sealed(SvCall *call, const SvAddress *from, const uint8_t *data, size_t size,
                         SvTime now);
/* True if the caller is to send the packet itself, to the session's address. */
bool sv_call_offer_media(SvCall *call, int stream, const uint8_t *data, size_t size, SvTime now);
