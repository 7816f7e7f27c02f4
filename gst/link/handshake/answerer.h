/* The responder's side of a handshake. It only ever replies, never with more bytes than it got, and
 * touches nothing outside its table until a caller has confirmed. */
#pragma once

#include "link/handshake/strangers.h"

/* What an answer tells a caller. */
typedef struct {
  const uint8_t *session_id; /* of the link that this very instance has, or NULL */
  bool busy, familiar;
} SvOutlook;

typedef struct {
  SvLocal *local;
  SvNotifier *notifier;
  SvStrangers strangers;
  SvBudget work;
} SvAnswerer;

void sv_answerer_init(SvAnswerer *answerer, SvLocal *local, SvNotifier *notifier);

/* True if the dial is new, well-formed and within the budgets. It must then be answered. */
bool sv_answerer_read_dial(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                           const SvRoute *from, SvStranger *caller, SvTime now);
bool sv_answerer_answer(SvAnswerer *answerer, SvStranger *caller, SvOutlook outlook);

/* Each returns false or NULL for a datagram that was dropped. */
bool sv_answerer_take_refusal(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                              const SvRoute *from, SvTime now);
/* A stranger in the state SV_PROVED awaits one of the two verdicts below. */
SvStranger *sv_answerer_take_confirm(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                                     const SvRoute *from, SvTime now);
void sv_answerer_accept(SvAnswerer *answerer, SvStranger *stranger);
void sv_answerer_say_busy(SvAnswerer *answerer, const SvStranger *stranger, SvCause cause);
