/* Tells what a packet holds, from its payload type and from what the caps said. */
#pragma once

#include "core/rtp.h"
#include "playout/packet.h"

typedef struct {
  SvAudioFormat named; /* by the caps; its clock rate is 0 if they named nothing */
  int named_type;      /* -1 if they named none */
  SvAudioFormat current;
  int current_type;
  /* Where the caps name no payload type, the dynamic one that the present sender's audio has. */
  struct {
    int type; /* -1 until it is seen */
    uint32_t ssrc;
  } adopted;
  int foreign_type;
  unsigned foreign_run;
} SvPayloads;

/* `format` may be NULL, and needs only a clock rate. */
void sv_payloads_name(SvPayloads *payloads, const SvAudioFormat *format, int payload_type);

/* Fills in the packet's kind, format, `silent` and, where the codec is known, its duration.
 * False if the packet is malformed or its clock rate is unknown. */
bool sv_payloads_describe(SvPayloads *payloads, const SvRtpHeader *header, const uint8_t *payload,
                          SvHeldPacket *packet);

/* The payload type of a sender of whom nothing can be played, since the type is unknown; or -1. */
int sv_payloads_unknown_stream(const SvPayloads *payloads);

/* Whether a payload has the shape of a telephone event (RFC 4733). */
bool sv_is_telephone_event(const SvRtpHeader *header);
