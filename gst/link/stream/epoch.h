/* One epoch of one stream: its secret, its format, and the cipher state made from them. */
#pragma once

#include "link/stream/streams.h"

typedef struct {
  uint64_t number;
  uint64_t base; /* the stream's packet counter at index 0 */
  uint32_t link_id;
  uint8_t secret[SV_KEY_SIZE];
  SvFormat *format;
} SvEpoch;

typedef struct {
  const SvCipher *cipher;
  void *state; /* NULL for no key */
} SvMediaKey;

/* Replaces `key`. `suite` is the one that the epoch's format names. */
void sv_media_key_start(SvMediaKey *key, SvStreams *streams, const SvEpoch *epoch,
                        const SvSuite *suite, int stream, bool sealing);
void sv_media_key_wipe(SvMediaKey *key, SvStreams *streams);

/* The number by which repair knows a packet. `plain` is open. */
static inline uint16_t sv_serial_of(const SvCipher *cipher, uint64_t counter,
                                    const SvPacket *plain) {
  return cipher->unnumbered && plain->size >= 4 ? sv_get16(plain->data + 2) : (uint16_t)counter;
}

/* Between three and five quarters of the re-key interval, so that rounds cannot be foreseen. */
SvTime sv_epoch_length(const SvLocal *local);
