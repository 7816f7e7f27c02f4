/* The plain text of a sealed control message. */
#pragma once

#include "link/control.h"

/* A message's first byte. A reader ignores types that it does not know, and bytes after the fields
 * that it knows, so that later releases can add both. */
typedef enum {
  SV_MESSAGE_HEARTBEAT = 1,
  SV_MESSAGE_BYE = 2,
  SV_MESSAGE_CHALLENGE = 3,
  SV_MESSAGE_PROOF = 4,
  SV_MESSAGE_CELL = 5,
  SV_MESSAGE_BEACON = 6,
  SV_MESSAGE_ADDRESSES = 7,
  /* From the sender of a stream, whose number comes next */
  SV_MESSAGE_OFFER = 0x10,
  SV_MESSAGE_INSTALL = 0x11,
  SV_MESSAGE_HANG_UP = 0x12,
  /* From its receiver */
  SV_MESSAGE_RESPONSE = 0x20,
  SV_MESSAGE_ACK = 0x21,
  SV_MESSAGE_HANG_UP_ACK = 0x22,
  SV_MESSAGE_REPORT = 0x23,
  SV_MESSAGE_FEEDBACK = 0x24,
  SV_LAST_STREAM_MESSAGE = 0x2f,
  /* The post-quantum exchange */
  SV_MESSAGE_KEM_PIECE = 0x40,
  SV_MESSAGE_KEM_QUERY = 0x41,
  SV_MESSAGE_KEM_RECEIPT = 0x42,
} SvMessageType;

#define SV_ACK_OTHER_CIPHER 1
#define SV_ACK_NO_MEDIA 2
#define SV_LONGEST_ROUND_TRIP (10 * SV_SECOND)

typedef struct {
  SvWriter out;
  uint8_t bytes[SV_MAX_MESSAGE];
} SvMessage;

/* `stream` is -1 for a message that has none. */
static inline SvWriter *sv_message_start(SvMessage *message, SvMessageType type, int stream) {
  message->out = sv_writer(message->bytes, sizeof message->bytes);
  sv_write8(&message->out, type);
  if (stream >= 0)
    sv_write8(&message->out, (uint8_t)stream);
  return &message->out;
}
