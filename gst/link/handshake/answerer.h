/* The responder's side of a handshake. It only ever replies, never with more bytes than it got, and
 * touches nothing outside its table until a caller has confirmed. */
#pragma once

#include "link/handshake/strangers.h"

typedef struct {
  SvContext *context;
  SvStrangers strangers;
  SvBudget work;
} SvAnswerer;

/* What an answer says about the present link. */
typedef struct {
  const uint8_t *peer_instance, *session_id; /* NULL without one */
  bool peer_is_alive;
} SvOccupancy;

void sv_answerer_init(SvAnswerer *answerer, SvContext *context);

/* Each returns false or NULL for a datagram that was dropped. */
bool sv_answerer_take_dial(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                           const SvAddress *from, SvOccupancy occupancy, SvTime now);
bool sv_answerer_take_refusal(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                              const SvAddress *from, SvTime now);
/* A stranger in the state SV_PROVED awaits one of the two verdicts below. */
SvStranger *sv_answerer_take_confirm(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                                     const SvAddress *from, SvTime now);
void sv_answerer_accept(SvAnswerer *answerer, SvStranger *stranger);
void sv_answerer_say_busy(SvAnswerer *answerer, const SvStranger *stranger);
