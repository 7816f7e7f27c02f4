/* The header on each datagram from llqmux. docs/internals/framings.md specifies it. */
#pragma once

#include "core/bytes.h"

#define SV_LLQ_VERSION 1
#define SV_LLQ_WHOLE_HEADER 1
#define SV_LLQ_CUT_HEADER 5
#define SV_LLQ_TALLY_SIZE 17

typedef enum { SV_LLQ_VOICE, SV_LLQ_BULK, SV_LLQ_LANES } SvLlqLane;

typedef struct {
  SvLlqLane lane;
  bool last;
  uint16_t id, offset; /* of a bulk packet, and of this piece in it */
} SvLlqHeader;

enum {
  SV_LLQ_KIND_CUT = 2,
  SV_LLQ_KIND_LAST_CUT = 3,
  SV_LLQ_KIND_TALLY = 4,
  SV_LLQ_KIND_LAST_TALLY = 5
};

static inline bool sv_llq_is_whole(const SvLlqHeader *header) {
  return header->last && header->offset == 0;
}

static inline size_t sv_llq_header_write(const SvLlqHeader *header,
                                         uint8_t out[SV_LLQ_CUT_HEADER]) {
  if (header->lane == SV_LLQ_VOICE) {
    out[0] = SV_LLQ_VERSION << 4 | header->lane;
    return SV_LLQ_WHOLE_HEADER;
  }
  out[0] = SV_LLQ_VERSION << 4 | (header->last ? SV_LLQ_KIND_LAST_CUT : SV_LLQ_KIND_CUT);
  sv_put16(out + 1, header->id);
  sv_put16(out + 3, header->offset);
  return SV_LLQ_CUT_HEADER;
}

/* Returns the header's size, or 0 if it is malformed. */
static inline size_t sv_llq_header_parse(const uint8_t *data, size_t size, SvLlqHeader *header) {
  SvReader reader = sv_reader(data, size);
  uint8_t first = sv_read8(&reader), kind = first & 0x0f;
  *header =
      (SvLlqHeader){.lane = kind ? SV_LLQ_BULK : SV_LLQ_VOICE, .last = kind != SV_LLQ_KIND_CUT};
  if (kind >= SV_LLQ_KIND_CUT) {
    header->id = sv_read16(&reader);
    header->offset = sv_read16(&reader);
  }
  bool known = first >> 4 == SV_LLQ_VERSION && kind <= SV_LLQ_KIND_LAST_CUT;
  return known && !reader.failed ? size - reader.left : 0;
}

/* How much bulk data has been sent so far. */
typedef struct {
  uint64_t packets, bytes;
  bool last;
} SvLlqTally;

static inline void sv_llq_tally_write(const SvLlqTally *tally, uint8_t out[SV_LLQ_TALLY_SIZE]) {
  out[0] = SV_LLQ_VERSION << 4 | (tally->last ? SV_LLQ_KIND_LAST_TALLY : SV_LLQ_KIND_TALLY);
  sv_put64(out + 1, tally->packets);
  sv_put64(out + 9, tally->bytes);
}

static inline bool sv_llq_tally_parse(const uint8_t *data, size_t size, SvLlqTally *tally) {
  if (size < SV_LLQ_TALLY_SIZE || (data[0] | 1) != (SV_LLQ_VERSION << 4 | SV_LLQ_KIND_LAST_TALLY))
    return false;
  *tally = (SvLlqTally){sv_get64(data + 1), sv_get64(data + 9), .last = data[0] & 1};
  return true;
}
