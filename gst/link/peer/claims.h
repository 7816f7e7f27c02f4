/* Who else has a right to a busy line. A caller with the peer's key may be that peer restarted, or
 * somebody else with a copy of the key. It is somebody else if the peer is seen alive after that
 * caller first came. */
#pragma once

#include "link/handshake/handshake.h"
#include "link/path/paths.h"

typedef enum {
  SV_CLAIM_OPEN,  /* it may be the peer, restarted */
  SV_CLAIM_RIVAL, /* it is not */
  SV_CLAIM_OWNER, /* it had the line, fell silent, and has come back in time */
} SvClaim;

/* Starts as all zeros. */
typedef struct {
  GArray *callers; /* oldest first */
  uint8_t nonce[SV_NONCE_SIZE];
  SvTime asked_at; /* when that nonce was drawn */
  bool asking;
} SvClaims;

void sv_claims_clear(SvClaims *claims);

SvClaim sv_claims_of(const SvClaims *claims, const uint8_t *instance, SvTime now);

/* Notes a refusal, and returns the time of that caller's first. If its claim is open, `*nonce` is
 * what to challenge the peer with, and otherwise NULL. */
SvTime sv_claims_refuse(SvClaims *claims, const uint8_t *instance, const SvRandom *random,
                        const uint8_t **nonce, SvTime now);
/* False if the nonce is not this challenge's. */
bool sv_claims_take_proof(SvClaims *claims, const uint8_t *nonce);

/* The line passes from one instance, which may claim it back `until` then, to another. */
void sv_claims_hand_over(SvClaims *claims, const uint8_t *from, SvTime until, const uint8_t *to,
                         SvTime now);
/* It is a rival from now on. */
void sv_claims_rule_out(SvClaims *claims, const uint8_t *instance, SvTime now);
