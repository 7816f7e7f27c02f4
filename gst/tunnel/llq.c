#include "tunnel/llq.h"

#include <glib.h>
#include <math.h>

const SvLlqSettings sv_llq_defaults = {
    .mode = SV_LLQ_PRIORITY,
    .link_rate = 128000,
    .voice_rate = 64000,
    .overhead = 48,
    .fragment_time = 10 * SV_MS,
    .max_voice_delay = 100 * SV_MS,
};

/* How far voice may run ahead of its reserved rate and keep its priority. */
#define VOICE_BURST (200 * SV_MS)
enum { FEW_DROPS = 10, RARE_DROPS_ONE_IN = 100, CROWDED = FEW_DROPS * RARE_DROPS_ONE_IN };
/* Where the overhead alone nearly fills the fragment time, bulk must still get through. */
#define SMALLEST_PIECE 16
/* A caller that wakes late may catch up by this much, so that the link stays full. */
#define CATCH_UP SV_MS
/* Bulk waiting to be sent: enough to bridge its source's hiccups. */
#define BULK_BYTES 3000
#define BULK_TIME (20 * SV_MS)
#define TALLY_INTERVAL (2 * SV_SECOND)
/* The last tally comes in copies, far enough apart to outlast a burst of loss. */
#define LAST_TALLIES 5
#define LAST_TALLY_INTERVAL (50 * SV_MS)
#define ROOM_TAKEN 0.94
#define LONGEST_SPACING (200 * SV_MS)
enum { SPACING_SMOOTHING = 16 };

void sv_llq_init(SvLlq *llq, const SvLlqSettings *settings, void (*free_packet)(void *packet),
                 uint16_t first_id) {
  *llq = (SvLlq){.settings = *settings,
                 .free_packet = free_packet,
                 .bulk_id = first_id,
                 .tally_due = SV_NEVER,
                 .last_voice = SV_LONG_AGO,
                 .asked_at = SV_LONG_AGO,
                 .link_free_at = SV_LONG_AGO,
                 .reserve_free_at = SV_LONG_AGO};
}

static SvLlqEntry *head(SvLlq *llq, SvLlqLane lane) {
  SvLlqQueue *queue = &llq->lanes[lane];
  return queue->count ? &queue->entries[queue->first] : NULL;
}

static void *pop(SvLlq *llq, SvLlqLane lane) {
  SvLlqQueue *queue = &llq->lanes[lane];
  const SvLlqEntry *entry = &queue->entries[queue->first];
  queue->first = (queue->first + 1) % SV_MAX_LLQ_QUEUE;
  queue->count--;
  queue->bytes -= entry->size;
  return entry->packet;
}

static void count_bulk(SvLlq *llq, size_t size) {
  llq->bulk_id++;
  llq->tally.packets++;
  llq->tally.bytes += size;
  llq->tally_due = MIN(llq->tally_due, llq->asked_at + TALLY_INTERVAL);
}

static void drop(SvLlq *llq, SvLlqLane lane) {
  if (lane == SV_LLQ_BULK && head(llq, lane)->sent > 0)
    count_bulk(llq, head(llq, lane)->size);
  void *packet = pop(llq, lane);
  if (llq->free_packet)
    llq->free_packet(packet);
}

void sv_llq_flush(SvLlq *llq, SvLlqLane lane) {
  while (llq->lanes[lane].count)
    drop(llq, lane);
}

static int64_t bytes_in(const SvLlq *llq, SvTime time) {
  return llq->settings.link_rate * (time / SV_US) / 8000000;
}

bool sv_llq_takes_bulk(const SvLlq *llq) {
  const SvLlqQueue *queue = &llq->lanes[SV_LLQ_BULK];
  return queue->count < SV_MAX_LLQ_QUEUE &&
         (int64_t)queue->bytes < MAX(BULK_BYTES, bytes_in(llq, BULK_TIME));
}

static void note_voice(SvLlq *llq, SvTime now) {
  SvTime spacing = now - llq->last_voice;
  llq->last_voice = now;
  if (spacing >= 0 && spacing < LONGEST_SPACING)
    llq->voice_spacing +=
        (spacing - llq->voice_spacing) / (llq->voice_spacing ? SPACING_SMOOTHING : 1);
}

void sv_llq_add(SvLlq *llq, SvLlqLane lane, SvTime now, void *packet, size_t size) {
  SvLlqQueue *queue = &llq->lanes[lane];
  if (queue->count == SV_MAX_LLQ_QUEUE) {
    drop(llq, lane);
    llq->stats.voice_dropped += lane == SV_LLQ_VOICE;
  }
  queue->entries[(queue->first + queue->count++) % SV_MAX_LLQ_QUEUE] =
      (SvLlqEntry){.packet = packet, .size = size, .arrival = now, .order = llq->arrivals++};
  queue->bytes += size;
  if (lane == SV_LLQ_BULK)
    llq->last_tallies = 0;
  else
    note_voice(llq, now);
}

SvTime sv_llq_deadline(const SvLlq *llq) {
  bool empty = llq->lanes[SV_LLQ_VOICE].count + llq->lanes[SV_LLQ_BULK].count == 0;
  return empty ? SV_NEVER : llq->link_free_at;
}

static void drop_stale_voice(SvLlq *llq, SvTime now) {
  for (const SvLlqEntry *voice;
       (voice = head(llq, SV_LLQ_VOICE)) && now - voice->arrival > llq->settings.max_voice_delay;
       llq->stats.voice_dropped++) {
    if (now - llq->link_free_at <= llq->settings.max_voice_delay) {
      llq->stats.voice_crowded_out++;
      llq->crowding = MIN(llq->crowding + RARE_DROPS_ONE_IN, 2 * CROWDED);
    }
    drop(llq, SV_LLQ_VOICE);
  }
}

static bool has_reserve(const SvLlq *llq, SvTime now) {
  return llq->reserve_free_at - now <= VOICE_BURST;
}

/* Beyond its reserve, voice gets only what bulk leaves. */
static SvLlqLane choose(SvLlq *llq, SvTime now) {
  const SvLlqEntry *voice = head(llq, SV_LLQ_VOICE), *bulk = head(llq, SV_LLQ_BULK);
  if (!voice || !bulk)
    return voice ? SV_LLQ_VOICE : SV_LLQ_BULK;
  bool voice_first =
      llq->settings.mode == SV_LLQ_FIFO ? voice->order < bulk->order : has_reserve(llq, now);
  return voice_first ? SV_LLQ_VOICE : SV_LLQ_BULK;
}

static size_t bulk_piece_size(const SvLlq *llq, const SvLlqEntry *entry) {
  int64_t room = SV_MAX_LLQ_PIECE;
  if (llq->settings.mode == SV_LLQ_PRIORITY)
    room = bytes_in(llq, llq->settings.fragment_time) - llq->settings.overhead - SV_LLQ_CUT_HEADER;
  size_t most = CLAMP(room, SMALLEST_PIECE, SV_MAX_LLQ_PIECE);
  return MIN(entry->size - entry->sent, most);
}

static SvTime time_on_link(size_t bytes, unsigned rate) {
  return ((SvTime)bytes * 8 * SV_SECOND + rate - 1) / rate;
}

static void charge(SvLlq *llq, SvTime now, const SvLlqPiece *piece) {
  size_t bytes = llq->settings.overhead + piece->size +
                 (piece->header.lane == SV_LLQ_VOICE ? SV_LLQ_WHOLE_HEADER : SV_LLQ_CUT_HEADER);
  SvTime start = CLAMP(MAX(llq->link_free_at, piece->arrival), now - CATCH_UP, now);
  llq->link_free_at = start + time_on_link(bytes, llq->settings.link_rate);
  if (piece->header.lane == SV_LLQ_BULK) {
    llq->stats.bulk_pieces++;
    llq->stats.bulk_packets += piece->header.last;
    return;
  }
  if (has_reserve(llq, now))
    llq->reserve_free_at =
        MAX(llq->reserve_free_at, now) + time_on_link(bytes, llq->settings.voice_rate);
  llq->crowding -= llq->crowding > 0;
  bool first = llq->stats.voice_packets++ == llq->reported.voice_packets;
  llq->voice_wait = first ? now - piece->arrival : MIN(llq->voice_wait, now - piece->arrival);
  llq->stats.longest_voice_wait = MAX(llq->stats.longest_voice_wait, now - piece->arrival);
}

static void set_time(SvLlq *llq, SvTime now) {
  if (now < llq->asked_at) { /* the caller has changed clocks */
    llq->link_free_at = llq->reserve_free_at = SV_LONG_AGO;
    if (llq->tally_due != SV_NEVER)
      llq->tally_due = now;
  }
  llq->asked_at = now;
}

void sv_llq_end_bulk(SvLlq *llq) {
  if (llq->tally.packets + llq->lanes[SV_LLQ_BULK].count > 0)
    llq->last_tallies = LAST_TALLIES;
}

void sv_llq_forget_tally(SvLlq *llq) {
  llq->tally = (SvLlqTally){0};
  llq->tally_due = SV_NEVER;
  llq->last_tallies = 0;
}

static bool is_finishing(const SvLlq *llq) {
  return llq->last_tallies > 0 && llq->lanes[SV_LLQ_BULK].count == 0;
}

SvTime sv_llq_tally_deadline(const SvLlq *llq) {
  bool at_once = is_finishing(llq) && llq->last_tallies == LAST_TALLIES;
  return at_once ? llq->link_free_at : MAX(llq->tally_due, llq->link_free_at);
}

bool sv_llq_take_tally(SvLlq *llq, SvTime now, SvLlqTally *tally) {
  set_time(llq, now);
  bool voice_goes_first = llq->lanes[SV_LLQ_VOICE].count > 0 && has_reserve(llq, now);
  if (voice_goes_first || now < sv_llq_tally_deadline(llq))
    return false;
  llq->tally.last = is_finishing(llq);
  llq->last_tallies -= llq->tally.last;
  llq->tally_due = is_finishing(llq) ? now + LAST_TALLY_INTERVAL : SV_NEVER;
  llq->link_free_at =
      now + time_on_link(llq->settings.overhead + SV_LLQ_TALLY_SIZE, llq->settings.link_rate);
  *tally = llq->tally;
  return true;
}

bool sv_llq_take(SvLlq *llq, SvTime now, SvLlqPiece *piece) {
  set_time(llq, now);
  if (llq->settings.mode == SV_LLQ_PRIORITY)
    drop_stale_voice(llq, now);
  SvLlqLane lane = choose(llq, now);
  SvLlqEntry *entry = head(llq, lane);
  if (!entry || now < llq->link_free_at)
    return false;
  size_t size = lane == SV_LLQ_VOICE ? entry->size : bulk_piece_size(llq, entry);
  *piece = (SvLlqPiece){.header = {.lane = lane,
                                   .last = entry->sent + size == entry->size,
                                   .id = llq->bulk_id,
                                   .offset = (uint16_t)entry->sent},
                        .packet = entry->packet,
                        .size = size,
                        .arrival = entry->arrival};
  entry->sent += size;
  if (piece->header.last && lane == SV_LLQ_BULK)
    count_bulk(llq, entry->size);
  if (piece->header.last)
    pop(llq, lane);
  charge(llq, now, piece);
  return true;
}

bool sv_llq_is_crowded(const SvLlq *llq) {
  return llq->crowding >= CROWDED;
}

/* Beside bulk, voice is sure only of its reserve. The codec knows of the usual overhead. */
static double room_for_voice(const SvLlq *llq, double packet_rate) {
  const SvLlqSettings *settings = &llq->settings;
  bool shared = settings->mode == SV_LLQ_PRIORITY && llq->stats.bulk_pieces > 0;
  double rate = shared ? MIN(settings->voice_rate, settings->link_rate) : settings->link_rate;
  double unknown = (double)settings->overhead + SV_LLQ_WHOLE_HEADER - sv_llq_defaults.overhead;
  return MAX(ROOM_TAKEN * rate - 8 * unknown * packet_rate, 1);
}

void sv_llq_report_voice(SvLlq *llq, SvReport *report) {
  uint64_t sent = llq->stats.voice_packets - llq->reported.voice_packets;
  uint64_t dropped = llq->stats.voice_crowded_out - llq->reported.voice_crowded_out;
  double loss = report->expected ? MIN((double)report->lost / report->expected, 1) : 0;
  llq->reported = llq->stats;
  report->expected = (uint32_t)(sent + dropped);
  report->lost = (uint32_t)(dropped + (uint64_t)lround(loss * (double)sent));
  report->queue += llq->voice_wait;
  report->packet_rate = llq->voice_spacing > 0 ? SV_SECOND / (double)llq->voice_spacing : 0;
  double room = room_for_voice(llq, report->packet_rate);
  report->room = report->room > 0 ? MIN(report->room, room) : room;
}
