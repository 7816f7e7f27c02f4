/* The datagrams of a handshake, and what it ends in. */
#pragma once

#include "link/local.h"

#define SV_PROTOCOL_VERSION 1
#define SV_HEADER_SIZE 10
#define SV_COOKIE_SIZE 16
#define SV_VERDICT_SIZE 16
#define SV_SESSION_ID_SIZE 8
#define SV_MAX_OPENING 256 /* bytes in the body of a dial or an answer */

typedef enum {
  SV_DATAGRAM_DIAL = 0x10,
  SV_DATAGRAM_ANSWER = 0x11,
  SV_DATAGRAM_CONFIRM = 0x12,
  SV_DATAGRAM_VERDICT = 0x13,
  SV_DATAGRAM_COOKIE = 0x14,
  SV_DATAGRAM_REFUSAL = 0x15,
  SV_DATAGRAM_ANNOUNCE = 0x16,
} SvDatagramType;

/* Its layout is the same in every version, so that a mismatch can be named. */
typedef struct {
  uint8_t type, version, keying, control_cipher;
  uint32_t index; /* the dialler's random name for one handshake */
} SvHeader;

void sv_header_write(const SvLocal *local, SvDatagramType type, uint32_t index, SvWriter *out);
bool sv_header_read(SvReader *in, SvHeader *header);
bool sv_header_matches(const SvLocal *local, const SvHeader *header);

/* Bits of a greeting's flags. Noise's hash covers them, so nobody on the path can strip one. */
typedef enum {
  SV_FEATURE_HUB = 1 << 1,
  SV_FEATURE_TRAILERS = 1 << 2, /* it takes the padding off packets that are not RTP */
  SV_FEATURE_PROBE = 1 << 3,
  SV_FEATURE_POST_QUANTUM = 1 << 4,
  SV_FEATURE_PATHS = 1 << 5,
  SV_FEATURE_REPAIR = 1 << 7,
} SvFeature;

typedef struct {
  uint8_t instance[SV_INSTANCE_SIZE];
  SvTime heartbeat_interval;
  unsigned features;
  /* In an answer: whether the caller would be refused, and the link that it still has. */
  bool busy;
  uint8_t held_session[SV_SESSION_ID_SIZE];
} SvGreeting;

SvGreeting sv_own_greeting(const SvLocal *local);
void sv_greeting_write(const SvGreeting *greeting, uint8_t bytes[SV_GREETING_SIZE]);
SvGreeting sv_greeting_read(const uint8_t bytes[SV_GREETING_SIZE]);

/* Why a proved caller is refused, or a peer is sent away. The values travel. */
typedef enum {
  SV_NO_CAUSE = 0, /* the line is in use; or an ordinary goodbye */
  SV_CAUSE_REVOKED = 1,
  SV_CAUSE_KICKED = 2,
  SV_CAUSE_REPLACED = 3,
  SV_CAUSE_FULL = 4,
  SV_CAUSE_NOT_POST_QUANTUM = 5,
} SvCause;

typedef struct {
  uint8_t master[SV_KEY_SIZE];
  uint8_t session_id[SV_SESSION_ID_SIZE];
  bool initiator;
  SvRoute route;
  SvTime round_trip; /* at most */
  SvGreeting greeting;
  SvIdentity peer;
} SvAgreement;

void sv_handshake_start(SvHandshake *handshake, const SvLocal *local, bool initiator,
                        uint32_t index);
/* Fills all but `route`, `round_trip` and `greeting`, and wipes the handshake. */
void sv_handshake_finish(SvHandshake *handshake, SvAgreement *agreement);
void sv_agreement_verdict(const SvAgreement *agreement, bool accepted,
                          uint8_t tag[SV_VERDICT_SIZE]);
