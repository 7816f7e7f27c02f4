/* The sending end of a stream: its packet counter and the key in use. It outlives links, and the
 * sealers that feed it, so no counter ever repeats under a key. */
#pragma once

#include "ciphers/cipher.h"
#include "core/units.h"
#include "link/stream/format.h"

typedef struct SvSender SvSender;

typedef enum {
  SV_SEALED,
  SV_SEAL_NO_LINK,
  SV_SEAL_KEY_COMING, /* a round is under way; the packet is untouched and can be offered again */
  SV_SEAL_REFUSED,    /* not for this cipher */
  SV_SEAL_OVER,       /* the call has ended, and whoever comes next is not to hear this */
} SvSealResult;

/* When a recent RTP packet left. A round pairs it with the sender's clock. */
typedef struct {
  bool valid;
  uint32_t ssrc, rtp_timestamp;
  SvTime departure;
} SvMark;

/* `flags` are of SvFormatFlag. */
void sv_sender_set_format(SvSender *sender, const SvSuite *suite, const char *caps,
                          uint32_t clock_rate, uint8_t flags);
/* A `patient` sealer would rather wait until the peer is known to have the key. */
SvSealResult sv_sender_seal(SvSender *sender, SvPacket *packet, bool patient, SvTime now);
/* In a padded format, the size to which the next packets grow. They need the room for it, and for
 * SV_PADDING_SLACK more. False if the peer could not take the padding off, and so gets none. */
bool sv_sender_pad_to(SvSender *sender, size_t size);

/* Asked after each packet that is sealed. */
bool sv_sender_wants_mark(const SvSender *sender);
void sv_sender_set_mark(SvSender *sender, SvMark mark);

/* It is hanging up until the peer's ack, or for a second. */
void sv_sender_hang_up(SvSender *sender, SvTime now);
bool sv_sender_is_hanging_up(const SvSender *sender);

/* Changes with each new link, on which the peer may have lost all state. */
uint64_t sv_sender_link(const SvSender *sender);
uint64_t sv_sender_epoch(const SvSender *sender);
/* Packets that it has resent, and parities. */
uint64_t sv_sender_repairs(const SvSender *sender);
