/* The receiver's side of a stream's sync rounds and hang-up, on one link. It only replies, but for
 * its reports. */
#pragma once

#include "link/session/session.h"
#include "link/stream/receiver-private.h"

typedef struct {
  SvSession *session;
  SvReceiver *receiver;
  SvEpoch epoch; /* the next to be installed, with the format and base of the last */
  bool agreed;
  uint8_t offer_share[SV_KEY_SIZE], response_share[SV_KEY_SIZE];
  bool has_sync;
  SvSync sync;
  SvBudget rounds, feedback, early_reports;
  SvTime began, next_report;
  uint64_t reported;
  /* When a packet last arrived, as seen at an install, and how many had been sent by then. */
  uint64_t received, sent_at_progress;
  SvTime progress;
} SvInbound;

SvInbound *sv_inbound_new(SvSession *session, SvReceiver *receiver, SvTime now);
void sv_inbound_free(SvInbound *inbound);

SvTime sv_inbound_tick(SvInbound *inbound, SvTime now);
bool sv_inbound_take(SvInbound *inbound, SvMessageType type, SvReader *body, SvTime now);
void sv_inbound_send_feedback(SvInbound *inbound, const uint8_t *bytes, size_t size, SvTime now);
