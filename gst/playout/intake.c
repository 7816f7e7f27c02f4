#include "playout/intake.h"

#include <string.h>

#include "core/limits.h"
#include "playout/emodel.h"

/* No host hands over packets more evenly than this. */
#define LEAST_TARGET (2 * SV_MS)
/* A player that cannot stretch pays more for a late packet, so it keeps more in hand. */
#define HEADROOM_DECODING (8 * SV_MS)
#define HEADROOM_FORWARDING (20 * SV_MS)
/* Music has no pauses in which to gain delay, so it starts with enough. */
#define HEADROOM_MUSIC (30 * SV_MS)
/* How nearly a packet's lateness must match the pause after it, for it to be a leftover. */
#define LEFTOVER_SLACK (60 * SV_MS)
enum { JITTER_SMOOTHING = 16, EARLY_RUN_THAT_IS_A_JUMP = 3, MOST_LEFTOVERS = 3 };

void sv_intake_init(SvIntake *intake, bool decodes, GDestroyNotify free_handle) {
  *intake = (SvIntake){
      .decodes = decodes, .free_handle = free_handle, .taken = INT64_MIN, .latest.round_trip = -1};
  sv_payloads_name(&intake->payloads, NULL, -1);
  sv_intake_configure(intake, &SV_PLAYOUT_DEFAULTS);
}

void sv_intake_clear(SvIntake *intake) {
  while (sv_queue_head(&intake->queue))
    sv_intake_drop_head(intake);
  g_clear_pointer(&intake->estimator_state, g_free);
}

void sv_intake_inherit(SvIntake *intake, const SvIntake *before) {
  intake->payloads = before->payloads;
  intake->sender_wants_music = before->sender_wants_music;
  intake->stats = before->stats;
  intake->delay_integral = before->delay_integral;
  intake->timeline.lost = before->timeline.lost;
}

void sv_intake_configure(SvIntake *intake, const SvPlayoutSettings *settings) {
  if (settings->estimator != intake->settings.estimator) {
    g_free(intake->estimator_state);
    intake->estimator_state = g_malloc0(settings->estimator->state_size);
  }
  intake->settings = *settings;
  intake->settings.max_delay = CLAMP(settings->max_delay, LEAST_TARGET, SV_MAX_PLAYOUT_DELAY);
  intake->settings.min_delay = MIN(settings->min_delay, intake->settings.max_delay);
}

void sv_intake_sync(SvIntake *intake, const SvSync *sync) {
  intake->sync = *sync;
  intake->sync_is_new = sync->round_trip >= 0 && sync->round_trip <= SV_MAX_PLAYOUT_DELAY;
}

void sv_intake_new_link(SvIntake *intake) {
  intake->timeline.expects_restart = true;
}

/* A sync waits for the next packet, which may be the first of its sender. */
static void apply_sync(SvIntake *intake) {
  SvTime time;
  if (!intake->sync_is_new ||
      !sv_timeline_time_of(&intake->timeline, intake->sync.ssrc, intake->sync.rtp_timestamp, &time))
    return;
  intake->sync_is_new = false;
  SvTime earliest = time + intake->floor.value - SV_MAX_PLAYOUT_DELAY;
  if (intake->sync.arrival < earliest || intake->sync.arrival > earliest + 2 * SV_MAX_PLAYOUT_DELAY)
    return;
  intake->latest.sync_transit = intake->sync.arrival - time;
  intake->latest.round_trip = intake->sync.round_trip;
}

/* Several in a row mean that the timestamps have moved, and that the sync is out of date. */
static bool is_too_early(SvIntake *intake, const SvRtpHeader *header, const SvHeldPacket *packet) {
  const SvEstimator *estimator = intake->settings.estimator;
  SvTime time;
  if (!estimator->earliest || intake->latest.round_trip < 0 || packet->kind == SV_PACKET_EVENT ||
      intake->timeline.expects_restart ||
      !sv_timeline_time_of(&intake->timeline, header->ssrc, header->timestamp, &time))
    return false;
  bool early = packet->arrival - time <
               estimator->earliest(intake->latest.sync_transit, intake->latest.round_trip);
  intake->early_run = early ? intake->early_run + 1 : 0;
  if (intake->early_run <= EARLY_RUN_THAT_IS_A_JUMP)
    return early;
  intake->early_run = 0;
  intake->latest.round_trip = -1;
  return false;
}

static SvTime redundancy_of(const SvIntake *intake, const SvHeldPacket *packet,
                            const uint8_t *payload) {
  const SvDecoder *decoder = packet->format.decoder;
  if (!intake->decodes || !decoder || !decoder->redundancy)
    return 0;
  return sv_duration_of((int64_t)decoder->redundancy(payload, packet->size), packet->format.rate);
}

void sv_intake_count_gap(SvIntake *intake, SvInterruption gap) {
  if (gap.ended_late && intake->floor.rise.packets && !intake->doubtful.duration) {
    intake->doubtful = gap;
    return;
  }
  intake->stats.concealed += gap.duration;
  intake->stats.interruptions++;
  intake->stats.late += gap.ended_late;
}

/* A sender whose timestamps stand still in a pause looks like a stall, until the floor steps. */
static void settle_doubt(SvIntake *intake) {
  if (!intake->doubtful.duration || intake->floor.rise.packets)
    return;
  if (intake->floor.value < intake->floor.rise.least)
    sv_intake_count_gap(intake, intake->doubtful);
  intake->doubtful = (SvInterruption){0};
}

void sv_intake_end(SvIntake *intake) {
  intake->ended = true;
  intake->floor.rise.packets = 0;
  settle_doubt(intake);
}

static void measure(SvIntake *intake, const SvHeldPacket *packet, SvTime redundancy) {
  SvTime transit = packet->arrival - packet->time;
  if (intake->floor.started) {
    SvTime change = ABS(transit - intake->floor.previous);
    intake->stats.jitter += (change - intake->stats.jitter) / JITTER_SMOOTHING;
  }
  SvTime peak = sv_floor_update(&intake->floor, packet->arrival, transit);
  settle_doubt(intake);
  apply_sync(intake);

  SvObservation *seen = &intake->latest;
  seen->arrival = packet->arrival;
  seen->duration = packet->duration ? packet->duration : seen->duration;
  seen->floor = intake->floor.value;
  seen->delay = peak - seen->floor;
  seen->rescue = redundancy ? seen->delay + redundancy : 0;
  seen->headroom = intake->decodes ? CLAMP(seen->duration / 2, LEAST_TARGET, HEADROOM_DECODING)
                                   : HEADROOM_FORWARDING;
  SvPlayoutSettings settings = intake->settings;
  if (intake->decodes && sv_intake_plays_music(intake)) {
    seen->headroom = HEADROOM_MUSIC;
    settings.smoothness = 1;
  }
  SvTime wanted = settings.estimator->observe(intake->estimator_state, seen, &settings);
  intake->target = CLAMP(wanted, MAX(settings.min_delay, LEAST_TARGET), settings.max_delay);
}

/* Parity mends little past its reach. A gap of several packets needs all of that, which is known
 * before any of them is mended. */
static void note_repair(SvIntake *intake, const SvHeldPacket *packet, bool after_burst) {
  const SvEstimator *estimator = intake->settings.estimator;
  SvTime delay = packet->arrival - packet->time - intake->floor.value;
  SvTime reach = packet->parity_reach * packet->duration;
  SvTime useful = reach > 0 ? reach + intake->latest.delay : SV_NEVER;
  if (estimator->note_repair && (packet->repaired || (after_burst && reach > 0)))
    estimator->note_repair(intake->estimator_state,
                           (SvRepairNeed){packet->repaired ? delay : useful, useful});
}

static bool parse(SvIntake *intake, const uint8_t *data, size_t size, SvRtpHeader *header,
                  SvHeldPacket *packet) {
  return size <= SV_MAX_PACKET && !sv_is_rtcp(data, size) && sv_rtp_parse(data, size, header) &&
         sv_payloads_describe(&intake->payloads, header, data + header->header_size, packet);
}

/* An encoder may keep its last frame through a pause in its input, and send it just before the new
 * ones. It is as late as the pause was long, and that says nothing about the path. */
static bool follows_leftover(const SvIntake *intake, const SvHeldPacket *packet, SvTime pause) {
  const SvFloor *floor = &intake->floor;
  return !packet->open_ended && floor->rise.packets > 0 && floor->rise.packets <= MOST_LEFTOVERS &&
         pause > floor->rise.height / 2 &&
         ABS(pause - floor->rise.height) < LEFTOVER_SLACK + packet->duration &&
         packet->arrival - packet->time < floor->rise.least - floor->rise.height / 2;
}

static void forget_leftover(SvIntake *intake, SvHeldPacket *packet) {
  for (const SvHeldPacket *head;
       (head = sv_queue_head(&intake->queue)) && head->arrival >= intake->floor.rise.since;)
    sv_intake_drop_head(intake);
  intake->floor.previous = packet->arrival - packet->time;
  intake->floor.rise.packets = 0;
  intake->doubtful = (SvInterruption){0};
  packet->restarts = packet->after_leftover = true;
}

/* Counts the packet, and says whether it can still be played. */
static bool admit(SvIntake *intake, const SvRtpHeader *header, const uint8_t *payload,
                  SvHeldPacket *packet) {
  uint64_t lost_before = intake->timeline.lost;
  SvTime end_before = intake->timeline.end;
  SvPlacement placement =
      is_too_early(intake, header, packet)
          ? SV_PLACED_NOWHERE
          : sv_timeline_place(&intake->timeline, header, intake->floor.value, packet);
  if (placement == SV_PLACED_DUPLICATE) {
    intake->stats.duplicates++;
    return false;
  }
  intake->stats.received++;
  if (placement == SV_PLACED_NOWHERE) {
    intake->stats.dropped++;
    return false;
  }
  intake->stats.invalid += packet->foreign;
  if (placement == SV_PLACED_NEWEST)
    intake->newest_is_silent = packet->silent;
  if (placement == SV_PLACED_NEWEST && packet->kind == SV_PACKET_AUDIO) {
    intake->marked_run = header->marker ? MIN(intake->marked_run + 1, SV_MARKS_THAT_MEAN_MUTE) : 0;
    if (intake->timeline.lost == lost_before &&
        follows_leftover(intake, packet, packet->time - end_before))
      forget_leftover(intake, packet);
  }
  if (packet->kind != SV_PACKET_EVENT && intake->floor.started)
    note_repair(intake, packet, intake->timeline.lost > lost_before + 1);
  if (packet->kind != SV_PACKET_EVENT && !(packet->repaired && intake->floor.started))
    measure(intake, packet,
            intake->timeline.lost > lost_before ? redundancy_of(intake, packet, payload) : 0);
  if (packet->sequence > intake->taken)
    return true;
  intake->stats.late++;
  intake->stats.dropped++;
  return false;
}

static SvHeldPacket *enqueue(SvIntake *intake, const SvHeldPacket *described,
                             const uint8_t *payload) {
  size_t kept = intake->decodes ? described->size : 0;
  SvHeldPacket *packet = g_malloc(sizeof *packet + kept);
  *packet = *described;
  memcpy(packet->payload, payload, kept);
  sv_queue_insert(&intake->queue, packet);
  while (sv_queue_overflows(&intake->queue, intake->settings.max_delay))
    sv_intake_drop_head(intake);
  return described->sequence > intake->taken ? packet : NULL;
}

SvHeldPacket *sv_intake_push(SvIntake *intake, const uint8_t *data, size_t size, SvArrival arrival,
                             void *handle) {
  SvRtpHeader header;
  SvHeldPacket packet = {.arrival = arrival.time,
                         .repairs_due = arrival.patience ? arrival.time + arrival.patience : 0,
                         .repaired = arrival.repaired,
                         .parity_reach = arrival.parity_reach,
                         .handle = handle};
  intake->ended = false;
  if (!parse(intake, data, size, &header, &packet) ||
      (intake->decodes && packet.kind != SV_PACKET_EVENT && !packet.format.decoder))
    intake->stats.invalid++;
  else if (admit(intake, &header, data + header.header_size, &packet))
    return enqueue(intake, &packet, data + header.header_size);
  if (handle && intake->free_handle)
    intake->free_handle(handle);
  return NULL;
}

SvHeldPacket *sv_intake_take(SvIntake *intake) {
  SvHeldPacket *packet = sv_queue_pop(&intake->queue);
  intake->taken = packet->sequence;
  return packet;
}

void sv_intake_free_packet(SvIntake *intake, SvHeldPacket *packet) {
  if (packet->handle && intake->free_handle)
    intake->free_handle(packet->handle);
  g_free(packet);
}

void sv_intake_drop_head(SvIntake *intake) {
  intake->stats.dropped++;
  sv_intake_free_packet(intake, sv_intake_take(intake));
}

void sv_intake_count_played(SvIntake *intake, SvTime duration, SvTime offset) {
  SvTime delay = MAX(offset - intake->floor.value, 0);
  /* While a rise is in doubt the floor may be about to follow it. */
  intake->stats.delay = intake->floor.rise.packets ? MIN(delay, intake->stats.delay) : delay;
  intake->stats.played += duration;
  intake->delay_integral += (double)duration * (double)intake->stats.delay;
}

SvPlayoutStats sv_intake_stats(const SvIntake *intake) {
  SvPlayoutStats stats = intake->stats;
  stats.lost = intake->timeline.lost;
  stats.target = intake->target;
  if (stats.played == 0)
    return stats;
  stats.mean_delay = (SvTime)(intake->delay_integral / (double)stats.played);
  SvTime one_way = MAX(intake->latest.round_trip, 0) / 2;
  double missing = (double)stats.concealed / (double)(stats.played + stats.concealed);
  stats.mos = sv_emodel_mos(
      sv_emodel_rating(one_way + intake->latest.duration + stats.mean_delay, missing));
  return stats;
}
