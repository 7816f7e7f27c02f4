/* The sending end of a stream: its packet counter and the key in use. It outlives links, and the
 * encoders that feed it, so no counter ever repeats under a key. */
#pragma once

#include "core/path.h"
#include "link/stream/epoch.h"

#define SV_HANG_UP_PATIENCE SV_SECOND

typedef enum {
  SV_SEALED,
  SV_SEAL_NO_LINK,
  SV_SEAL_KEY_COMING, /* a round is under way; the packet is untouched and can be offered again */
  SV_SEAL_REFUSED,    /* not for this cipher */
} SvSealResult;

typedef enum {
  SV_SENDER_NEW_LINK = 1 << 0,
  SV_SENDER_REPORT = 1 << 1,
  SV_SENDER_FEEDBACK = 1 << 2,
  SV_SENDER_WANTS_MARK = 1 << 3,
} SvSenderNews;

/* When a recent RTP packet left. A probe pairs it with the sender's clock. */
typedef struct {
  bool valid;
  uint32_t ssrc, rtp_timestamp;
  SvTime departure;
} SvMark;

typedef struct {
  size_t size;
  uint8_t bytes[SV_MAX_FEEDBACK];
} SvFeedback;

typedef enum { SV_TALKING, SV_HANGING_UP, SV_HUNG_UP } SvTalk;

struct SvSender {
  SvContext *context;
  int stream;
  SvFormat *format; /* what the encoder sends now */
  SvMediaKey key;
  SvFormat *key_format;
  uint64_t epoch, base, counter;
  bool key_acked, key_worn, authenticates;
  SvTalk talk;
  SvTime hang_up_deadline;
  uint64_t hang_ups;

  /* For the encoder, which clears `news` and writes `mark`. */
  unsigned news;
  SvReport report;
  SvFeedback feedback;
  SvMark mark;
};

SvSender *sv_sender_of(SvContext *context, int stream);
void sv_sender_free(SvSender *sender);

/* For the encoder. A `patient` one would rather wait until the peer is known to have the key. */
void sv_sender_set_format(SvSender *sender, const SvSuite *suite, const char *caps,
                          uint32_t clock_rate);
SvSealResult sv_sender_seal(SvSender *sender, SvPacket *packet, bool patient);
/* `talk` becomes SV_HUNG_UP at the peer's ack, or after SV_HANG_UP_PATIENCE. */
void sv_sender_hang_up(SvSender *sender, SvTime now);

/* For the link. */
bool sv_sender_is_talking(const SvSender *sender);
bool sv_sender_needs_key(const SvSender *sender);
void sv_sender_use_epoch(SvSender *sender, const SvEpoch *epoch);
void sv_sender_reset(SvSender *sender);
