/* Padding inside the seal, so that sizes do not follow speech. What is taken off again leaves the
 * very bytes that went in. RTP gets the padding that RFC 3550 provides, which any player skips. */
#pragma once

#include "ciphers/cipher.h"

/* What a packet may grow by beyond the size that is asked for, to keep it unambiguous. */
#define SV_PADDING_SLACK 8

/* Grows the packet in place to `size`, or not at all for 0. False if it cannot be padded. */
bool sv_pad(SvPacket *packet, bool is_rtp, size_t size);
/* False if the padding is malformed. */
bool sv_unpad(SvPacket *packet, bool is_rtp);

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
