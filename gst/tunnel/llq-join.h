/* Joins the pieces of bulk packets, in any order and in fixed memory. */
#pragma once

#include "core/limits.h"
#include "tunnel/llq-piece.h"

typedef struct {
  enum { SV_JOIN_EMPTY, SV_JOIN_OPEN, SV_JOIN_DONE } state;
  uint16_t id;
  SvTime touched;
  size_t received, reach; /* bytes so far, and the end of the furthest piece */
  bool has_last;
  uint8_t filled[SV_MAX_LLQ_BULK / 8 + 1]; /* a bit for each byte */
  uint8_t data[SV_MAX_LLQ_BULK];
} SvLlqJoin;

/* Starts as all zeros. */
typedef struct {
  SvLlqJoin joins[SV_MAX_LLQ_JOINS];
  uint64_t voice_packets, bulk_packets, malformed;
  uint64_t stray;      /* pieces that are repeated, too late, or at odds with the others */
  uint64_t incomplete; /* packets given up for want of a piece */
} SvLlqJoiner;

typedef struct {
  SvLlqLane lane;
  bool joined; /* else `data` points into the datagram */
  bool numbered;
  uint16_t id;
  const uint8_t *data; /* valid until the next call */
  size_t size;
} SvLlqPacket;

/* True if the datagram is a packet or completes one. */
bool sv_llq_join(SvLlqJoiner *joiner, SvTime now, const uint8_t *datagram, size_t size,
                 SvLlqPacket *packet);

void sv_llq_joiner_forget(SvLlqJoiner *joiner);
