/* Padding inside the seal, so that sizes do not follow speech. What is taken off again leaves the
 * very bytes that went in. RTP gets the padding that RFC 3550 provides, which any player skips. */
#pragma once

#include "ciphers/cipher.h"

/* What RTP that comes with padding of its own may grow by, beyond the size that is asked for. */
#define SV_PADDING_SLACK 2

/* Grows the packet in place to `size`, if it is smaller. False if it cannot be padded. */
bool sv_pad_rtp(SvPacket *packet, size_t size);
/* False if the padding is malformed. */
bool sv_unpad_rtp(SvPacket *packet);

/* For other packets. Returns whether it has padded, which the seal must then tell. */
bool sv_pad_bytes(SvPacket *packet, size_t size);
bool sv_unpad_bytes(SvPacket *packet);

/* Chooses the size. Starts as all zeros. */
typedef struct {
  size_t size, first;
  unsigned stale; /* packets that may still have been made at an earlier rate */
} SvCeiling;

/* The size for a packet of `size`, from an encoder that should make no more than `expected`. If
 * that is not known it is 0, and so is the result until sizes are seen to differ. */
size_t sv_ceiling_for(SvCeiling *ceiling, size_t size, size_t expected);
/* The encoder's rate has changed. */
void sv_ceiling_forget(SvCeiling *ceiling);
