/* The sender's side of a stream's sync rounds and hang-up, on one link. */
#pragma once

#include "link/session/session.h"
#include "link/stream/reports.h"

typedef enum { SV_ROUND_NONE, SV_ROUND_OFFERING, SV_ROUND_INSTALLING } SvRoundStep;

typedef struct {
  SvSession *session;
  SvSender *sender;
  SvRoundStep step;
  SvEpoch epoch; /* the one that the round brings, or else the next number */
  SvFormat *acked_format;
  SvKeyPair pair;
  bool in_use; /* epoch 0 ahead of its ack */
  uint64_t hang_ups;
  SvTime started, next_round, next_send, next_failure, next_hang_up;
  unsigned failures;
  SvReported reported;
  SvTime media_confirmed;
} SvOutbound;

SvOutbound *sv_outbound_new(SvSession *session, SvSender *sender);
void sv_outbound_free(SvOutbound *outbound);

SvTime sv_outbound_tick(SvOutbound *outbound, SvTime now);
bool sv_outbound_take(SvOutbound *outbound, SvMessageType type, SvReader *body, SvTime now);
bool sv_outbound_has_failed(const SvOutbound *outbound, SvTime now);
