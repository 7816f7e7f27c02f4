/* The datagrams of a handshake, and what it ends in. */
#pragma once

#include "link/context.h"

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

void sv_header_write(const SvContext *context, SvDatagramType type, uint32_t index, SvWriter *out);
bool sv_header_read(SvReader *in, SvHeader *header);
bool sv_header_matches(const SvContext *context, const SvHeader *header);
void sv_header_name_mismatch(SvContext *context, const SvHeader *header, const SvAddress *from,
                             SvTime now);

typedef struct {
  uint8_t instance[SV_INSTANCE_SIZE];
  SvTime heartbeat_interval;
  /* In an answer: whether another peer has the link, and the link that the caller still has. */
  bool busy;
  uint8_t held_session[SV_SESSION_ID_SIZE];
} SvGreeting;

SvGreeting sv_own_greeting(const SvContext *context);
void sv_greeting_write(const SvGreeting *greeting, uint8_t bytes[SV_GREETING_SIZE]);
SvGreeting sv_greeting_read(const uint8_t bytes[SV_GREETING_SIZE]);

typedef struct {
  uint8_t master[SV_KEY_SIZE];
  uint8_t session_id[SV_SESSION_ID_SIZE];
  bool initiator;
  SvAddress address;
  SvGreeting greeting;
  SvPeer peer;
} SvAgreement;

void sv_handshake_start(SvHandshake *handshake, const SvContext *context, bool initiator,
                        uint32_t index);
/* Fills all but `address` and `greeting`, and wipes the handshake. */
void sv_handshake_finish(SvHandshake *handshake, SvAgreement *agreement);
void sv_agreement_verdict(const SvAgreement *agreement, bool accepted,
                          uint8_t tag[SV_VERDICT_SIZE]);

/* A refusal is not authenticated, so all that it can cause is a notice. */
void sv_send_refusal(const SvContext *context, const SvAddress *to, uint32_t index, SvProof reason);
void sv_name_own_refusal(SvContext *context, SvProof reason, const SvPeer *peer,
                         const SvAddress *from, SvTime now);
void sv_name_peer_refusal(SvContext *context, uint8_t reason, const SvAddress *from, SvTime now);
