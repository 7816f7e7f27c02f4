/* Low-latency queueing: paces two lanes to a link's rate, voice first, with bulk packets cut so
 * that voice never waits long behind one. Packets are the caller's; only their sizes matter. */
#pragma once

#include "core/limits.h"
#include "core/path.h"
#include "tunnel/llq-piece.h"

typedef enum { SV_LLQ_PRIORITY, SV_LLQ_FIFO } SvLlqMode;

typedef struct {
  SvLlqMode mode;
  unsigned link_rate, voice_rate; /* bit/s, overhead included; above 0 */
  unsigned overhead;              /* bytes that the layers below add to each datagram */
  SvTime fragment_time, max_voice_delay;
} SvLlqSettings;

extern const SvLlqSettings sv_llq_defaults;

typedef struct {
  void *packet;
  size_t size, sent;
  SvTime arrival;
  uint64_t order;
} SvLlqEntry;

typedef struct {
  SvLlqEntry entries[SV_MAX_LLQ_QUEUE];
  size_t first, count, bytes;
} SvLlqQueue;

typedef struct {
  uint64_t voice_packets, voice_dropped, bulk_packets, bulk_pieces;
  uint64_t voice_crowded_out; /* dropped for want of room, and not because the caller was late */
  SvTime longest_voice_wait;
} SvLlqStats;

typedef struct {
  SvLlqSettings settings; /* may change at any time */
  SvLlqStats stats;
  void (*free_packet)(void *packet);
  SvLlqQueue lanes[SV_LLQ_LANES];
  SvLlqStats reported;
  SvTime voice_wait; /* the least since then */
  SvTime last_voice, voice_spacing;
  unsigned crowding; /* rises with each packet crowded out, and falls with each that is sent */
  uint64_t arrivals;
  uint16_t bulk_id;
  SvLlqTally tally;
  SvTime tally_due;
  int last_tallies; /* copies that are still to be sent */
  SvTime asked_at, link_free_at;
  SvTime reserve_free_at; /* when voice would be through, had it only its reserved rate */
} SvLlq;

/* `free_packet`, if any, gets the packets that are dropped. `first_id` is random, so that the far
 * end does not join our pieces to those of an earlier sender. */
void sv_llq_init(SvLlq *llq, const SvLlqSettings *settings, void (*free_packet)(void *packet),
                 uint16_t first_id);
void sv_llq_flush(SvLlq *llq, SvLlqLane lane);

/* Bulk may be added only while this holds. Voice may always be. */
bool sv_llq_takes_bulk(const SvLlq *llq);
void sv_llq_add(SvLlq *llq, SvLlqLane lane, SvTime now, void *packet, size_t size);

/* To send: the header, then `size` bytes of `packet` from `header.offset`. With the last piece
 * the packet goes back to the caller. */
typedef struct {
  SvLlqHeader header;
  void *packet;
  size_t size;
  SvTime arrival;
} SvLlqPiece;

/* Whether voice has of late lost more for want of room than a source's hiccup explains. */
bool sv_llq_is_crowded(const SvLlq *llq);

/* Makes the peer's report of both lanes' datagrams into one of the voice, from before the queue. */
void sv_llq_report_voice(SvLlq *llq, SvReport *report);

/* Bulk has ended. Its last tally follows what still waits. More bulk takes that back. */
void sv_llq_end_bulk(SvLlq *llq);
/* Makes way for a new transfer. */
void sv_llq_forget_tally(SvLlq *llq);

/* Like the two below, for tallies. Ask for one before each piece. */
SvTime sv_llq_tally_deadline(const SvLlq *llq);
bool sv_llq_take_tally(SvLlq *llq, SvTime now, SvLlqTally *tally);

/* When sv_llq_take() next has work, or SV_NEVER if both lanes are empty. */
SvTime sv_llq_deadline(const SvLlq *llq);
bool sv_llq_take(SvLlq *llq, SvTime now, SvLlqPiece *piece);
