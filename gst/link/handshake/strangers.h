/* The responder's table of handshakes that are answered and not yet confirmed, and the cookies that
 * guard it. */
#pragma once

#include "link/handshake/handshake.h"

#define SV_DIGEST_SIZE 16

typedef enum { SV_ANSWERED, SV_REFUSED, SV_PROVED, SV_ACCEPTED } SvStrangerState;

typedef struct {
  SvRoute route;
  uint32_t index;
  bool had_cookie, tried_to_confirm;
  SvTime arrived, expires;
  SvStrangerState state;
  uint8_t dial_digest[SV_DIGEST_SIZE], confirm_digest[SV_DIGEST_SIZE];
  SvHandshake handshake;
  SvAgreement agreement;
  SvProof refusal;
  size_t reply_size;
  uint8_t reply[SV_HEADER_SIZE + SV_MAX_OPENING]; /* the answer, and once accepted the verdict */
} SvStranger;

typedef struct {
  SvStranger *entries[SV_MAX_STRANGERS];
  int count; /* oldest first */
  uint8_t secret[SV_KEY_SIZE];
} SvStrangers;

void sv_strangers_init(SvStrangers *strangers, const SvRandom *random);
/* Wipes the earlier dials of the caller `kept`, which may be NULL, and with `others_too` all other
 * callers'. It may have moved on to a later dial, so those stay. */
void sv_strangers_clear(SvStrangers *strangers, const SvStranger *kept, bool others_too);
void sv_strangers_expire(SvStrangers *strangers, SvTime now);
SvTime sv_strangers_deadline(const SvStrangers *strangers);

int sv_strangers_count_at(const SvStrangers *strangers, const SvRoute *route);
/* Only one with a cookie can push another out, and not a young one that had a cookie too. */
bool sv_strangers_make_room(SvStrangers *strangers, const SvRoute *route, bool has_cookie,
                            SvTime now);
SvStranger *sv_strangers_add(SvStrangers *strangers, const SvStranger *stranger);

void sv_strangers_digest(const SvStrangers *strangers, const SvReader *body,
                         uint8_t digest[SV_DIGEST_SIZE]);

/* A cookie shows that its bearer could be reached at `route` in the last one or two lifetimes. */
void sv_strangers_cookie(const SvStrangers *strangers, const SvRoute *route, SvTime now,
                         SvTime lifetime, uint8_t cookie[SV_COOKIE_SIZE]);
bool sv_strangers_check_cookie(const SvStrangers *strangers, const SvRoute *route, SvTime now,
                               SvTime lifetime, const uint8_t cookie[SV_COOKIE_SIZE]);
