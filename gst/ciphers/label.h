/* The label's four bytes: 01, six bits of epoch, four of stream and twenty of index. Its first two
 * bits set BoAT packets apart from control (00), RTP (10) and ESP (11) on one socket. */
#pragma once

#include "ciphers/cipher.h"
#include "core/bytes.h"

#define SV_LABEL_SIZE 4

static inline void sv_label_write(uint8_t *at, SvLabel label) {
  sv_put32(at, 1u << 30 | (uint32_t)label.epoch << 24 | (uint32_t)label.stream << 20 | label.index);
}

static inline void sv_label_write_nonce(uint8_t *at, SvLabel label) {
  sv_label_write(at, label);
  at[0] |= label.padded << 7;
}

static inline bool sv_label_read(const uint8_t *at, SvLabel *label) {
  uint32_t word = sv_get32(at);
  *label = (SvLabel){.stream = word >> 20 & (SV_MAX_STREAMS - 1),
                     .epoch = word >> 24 & (SV_MAX_EPOCHS - 1),
                     .index = word & (SV_MAX_EPOCH_PACKETS - 1)};
  return word >> 30 == 1;
}
