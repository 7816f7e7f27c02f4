/* The keys and the path of one link, from its handshake until it is replaced or lost. */
#pragma once

#include "link/control.h"
#include "link/handshake/handshake.h"
#include "link/session/cells.h"
#include "link/stream/epoch.h"

/* A message's first byte. A reader ignores types that it does not know, and bytes after the fields
 * that it knows, so that later releases can add both. */
typedef enum {
  SV_MESSAGE_HEARTBEAT = 1,
  SV_MESSAGE_BYE = 2,
  SV_MESSAGE_CHALLENGE = 3,
  SV_MESSAGE_PROOF = 4,
  SV_MESSAGE_CELL = 5,
  /* From the sender of a stream, whose number comes next */
  SV_MESSAGE_PROBE = 0x10,
  SV_MESSAGE_INSTALL = 0x11,
  SV_MESSAGE_HANG_UP = 0x12,
  /* From its receiver */
  SV_MESSAGE_RESPONSE = 0x20,
  SV_MESSAGE_ACK = 0x21,
  SV_MESSAGE_HANG_UP_ACK = 0x22,
  SV_MESSAGE_REPORT = 0x23,
  SV_MESSAGE_FEEDBACK = 0x24,
} SvMessageType;

#define SV_ACK_OTHER_CIPHER 1
#define SV_ACK_NO_MEDIA 2
#define SV_REPORT_INTERVAL (500 * SV_MS)
#define SV_WHOLE_EXCESS 255.0 /* in a report's byte */
#define SV_LONGEST_ROUND_TRIP (10 * SV_SECOND)

typedef struct {
  SvWriter out;
  uint8_t bytes[SV_MAX_MESSAGE];
} SvMessage;

/* `stream` is -1 for a message that has none. */
SvWriter *sv_message_start(SvMessage *message, SvMessageType type, int stream);

typedef struct {
  SvContext *context;
  bool initiator;
  uint8_t id[SV_SESSION_ID_SIZE];
  SvGreeting greeting;
  SvPeer peer;
  SvAddress address;
  SvTime started, last_sent, round_trip;

  uint8_t link_key[SV_KEY_SIZE];
  /* Epoch 0 by direction and stream, each wiped as it is taken. They do not follow from the link
   * key, which stays in memory. */
  uint8_t first_secrets[2][SV_MAX_STREAMS][SV_KEY_SIZE];
  uint32_t link_ids[2];
  SvControlKey sealing_key, opening_key;
  uint64_t counter;
  SvReplayWindow window;

  SvAddress challenged;
  SvTime challenged_at;
  uint8_t challenge[8];

  SvCellPacker packer;
  SvCellUnpacker unpacker;
  SvTime next_cell;
} SvSession;

SvSession *sv_session_new(SvContext *context, const SvAgreement *agreement, SvTime now);
void sv_session_free(SvSession *session);

void sv_session_send(SvSession *session, const SvMessage *message, SvTime now);
/* Sends the heartbeat or the cell that is due. */
SvTime sv_session_tick(SvSession *session, SvTime now);
void sv_session_say_bye(SvSession *session, SvTime now);

/* The size of the message, or 0. A fresh one from a new address gets a challenge. */
size_t sv_session_open(SvSession *session, const SvAddress *from, const uint8_t *datagram,
                       size_t size, uint8_t message[SV_MAX_MESSAGE], SvTime now);
void sv_session_take_challenge(SvSession *session, const SvAddress *from, SvReader *body);
void sv_session_take_proof(SvSession *session, const SvAddress *from, SvReader *body, SvTime now);

/* Each fills the epoch's secret and link id. `shares` are the sender's and then the receiver's. */
void sv_session_first_epoch(SvSession *session, bool sending, int stream, SvEpoch *epoch);
void sv_session_next_epoch(const SvSession *session, bool sending, int stream,
                           const uint8_t shared[SV_KEY_SIZE], const uint8_t *const shares[2],
                           SvEpoch *epoch);
