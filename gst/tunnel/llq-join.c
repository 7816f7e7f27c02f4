#include "tunnel/llq-join.h"

#include <glib.h>

/* An id further back than this is a new sender's, and not a late piece's. */
enum { LATE_IDS = 64 };

static void give_up(SvLlqJoiner *joiner, SvLlqJoin *join) {
  joiner->incomplete += join->state == SV_JOIN_OPEN;
  memset(join->filled, 0, (join->reach + 7) / 8);
  join->state = SV_JOIN_EMPTY;
  join->received = join->reach = 0;
  join->has_last = false;
}

void sv_llq_joiner_forget(SvLlqJoiner *joiner) {
  for (int i = 0; i < SV_MAX_LLQ_JOINS; i++)
    give_up(joiner, &joiner->joins[i]);
}

/* NULL if the packet is finished, or has been given up. */
static SvLlqJoin *join_for(SvLlqJoiner *joiner, SvTime now, uint16_t id) {
  SvLlqJoin *join = &joiner->joins[id % SV_MAX_LLQ_JOINS];
  uint16_t behind = join->id - id;
  if (join->state == SV_JOIN_EMPTY || now - join->touched > SV_MAX_LLQ_PAUSE || behind > LATE_IDS) {
    give_up(joiner, join);
    join->state = SV_JOIN_OPEN;
    join->id = id;
    join->touched = now;
  }
  return join->id == id && join->state == SV_JOIN_OPEN ? join : NULL;
}

static bool fits(const SvLlqJoin *join, size_t first, size_t end, bool last) {
  if ((join->has_last && (last || end > join->reach)) || (last && end < join->reach))
    return false;
  for (size_t i = first; i < end && i < join->reach; i++)
    if (join->filled[i / 8] >> i % 8 & 1)
      return false;
  return true;
}

static void place(SvLlqJoin *join, const SvLlqHeader *header, const uint8_t *data, size_t size) {
  size_t end = header->offset + size;
  for (size_t i = header->offset; i < end; i++)
    join->filled[i / 8] |= 1 << i % 8;
  memcpy(join->data + header->offset, data, size);
  join->received += size;
  join->reach = MAX(join->reach, end);
  join->has_last |= header->last;
}

bool sv_llq_join(SvLlqJoiner *joiner, SvTime now, const uint8_t *datagram, size_t size,
                 SvLlqPacket *packet) {
  SvLlqHeader header;
  size_t header_size = sv_llq_header_parse(datagram, size, &header);
  size -= header_size;
  if (header_size == 0 || header.offset + size > SV_MAX_LLQ_BULK ||
      (size == 0 && !sv_llq_is_whole(&header))) {
    joiner->malformed++;
    return false;
  }
  *packet = (SvLlqPacket){.lane = header.lane, .data = datagram + header_size, .size = size};
  if (!sv_llq_is_whole(&header)) {
    SvLlqJoin *join = join_for(joiner, now, header.id);
    if (!join || !fits(join, header.offset, header.offset + size, header.last)) {
      joiner->stray++;
      return false;
    }
    place(join, &header, packet->data, size);
    join->touched = now;
    if (!join->has_last || join->received < join->reach)
      return false;
    join->state = SV_JOIN_DONE;
    *packet = (SvLlqPacket){SV_LLQ_BULK, .joined = true, .data = join->data, .size = join->reach};
  }
  packet->numbered = header_size == SV_LLQ_CUT_HEADER;
  packet->id = header.id;
  joiner->voice_packets += packet->lane == SV_LLQ_VOICE;
  joiner->bulk_packets += packet->lane == SV_LLQ_BULK;
  return true;
}
