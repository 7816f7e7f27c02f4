#include "unit/playout/call.h"

#include <string.h>

#include "core/bytes.h"
#include "unit/playout/talker.h"

#define SHORTEST_PAUSE (30 * SV_MS)
static const double SOFT_FROM_DB = -32, LOUD_FROM_DB = -15;

typedef struct {
  SvTime arrival;
  Level level;
  size_t size;
  uint8_t data[];
} Datagram;

Call *call_new(Player player, Codec codec) {
  Call *call = g_new(Call, 1);
  *call = (Call){.player = player,
                 .random = g_rand_new_with_seed(1),
                 .frame = FRAME,
                 .ssrc = 7,
                 .timestamp = 1000,
                 .sequence = 65000,
                 .first_loud = SV_NEVER,
                 .shortest_pause = SV_NEVER};
  sv_voice_init(&call->voice);
  sv_scheduler_init(&call->scheduler, g_free);
  call->intake = player == VOICE ? &call->voice.intake : &call->scheduler.intake;
  call_use_codec(call, codec);
  return call;
}

void call_free(Call *call) {
  sv_voice_clear(&call->voice);
  sv_scheduler_clear(&call->scheduler);
  talker_clear(call);
  g_queue_clear_full(&call->in_flight, g_free);
  g_rand_free(call->random);
  g_free(call);
}

void call_configure(Call *call, const char *algorithm, int min_ms, int max_ms) {
  SvPlayoutSettings settings = call->intake->settings;
  settings.estimator = sv_estimator_find(algorithm);
  settings.min_delay = min_ms * SV_MS;
  settings.max_delay = max_ms * SV_MS;
  sv_intake_configure(call->intake, &settings);
}

static void hear(Call *call, Level level, SvTime duration) {
  if (level == LOUD)
    call->first_loud = MIN(call->first_loud, call->played_to);
  if (level != SILENT && call->quiet >= SHORTEST_PAUSE && call_heard_ms(call) > 0) {
    call->pauses++;
    call->shortest_pause = MIN(call->shortest_pause, call->quiet);
  }
  call->quiet = level == SILENT ? call->quiet + duration : 0;
  call->heard[level] += duration;
  call->played_to += duration;
}

static void run_voice(Call *call, SvTime until) {
  while (call->played_to < until) {
    SvBlock block = sv_voice_render(&call->voice, call->played_to);
    g_assert_true(block.duration > 0 && block.duration <= 2 * SV_VOICE_BLOCK + 100 * SV_US);
    /* The ear resolves one step of steering. */
    size_t parts = block.duration > SV_VOICE_BLOCK ? 2 : 1,
           count = block.length / parts * block.channels;
    for (size_t part = 0; part < parts; part++) {
      double db = block.samples ? sv_level_db(block.samples + part * count, count) : -100;
      hear(call,
           db > LOUD_FROM_DB   ? LOUD
           : db > SOFT_FROM_DB ? SOFT
                               : SILENT,
           (block.duration + (SvTime)part) / (SvTime)parts);
    }
  }
}

static void take_release(Call *call, const SvRelease *release) {
  call->gaps += release->kind == SV_RELEASE_GAP;
  call->loss_events += release->kind == SV_RELEASE_LOSS;
  call->reported_lost += release->missing;
  if (release->kind != SV_RELEASE_PACKET)
    return;
  g_autofree Level *level = release->handle;
  if (!release->is_audio)
    return;
  call->jumps += release->jumps;
  if (release->format.decoder)
    g_assert_true(release->start >= call->played_to);
  hear(call, SILENT, release->start - call->played_to);
  hear(call, *level, release->duration);
}

static void run_scheduler(Call *call, SvTime until) {
  SvRelease release;
  for (SvTime due; (due = sv_scheduler_deadline(&call->scheduler)) < until;)
    if (sv_scheduler_poll(&call->scheduler, due, &release))
      take_release(call, &release);
    else
      g_assert_true(sv_scheduler_deadline(&call->scheduler) > due);
}

static void run_until(Call *call, SvTime until) {
  void (*run)(Call *, SvTime) = call->player == VOICE ? run_voice : run_scheduler;
  for (Datagram *next; (next = g_queue_peek_head(&call->in_flight)) && next->arrival <= until;) {
    run(call, next->arrival);
    if (call->player == VOICE)
      sv_intake_push(call->intake, next->data, next->size, (SvArrival){.time = next->arrival},
                     NULL);
    else
      sv_scheduler_push(&call->scheduler, next->data, next->size,
                        (SvArrival){.time = next->arrival},
                        g_memdup2(&next->level, sizeof next->level));
    /* As the element does at times, and at others does not. */
    SvRelease release;
    while (call->player == SCHEDULER && next->arrival / SV_SECOND % 2 &&
           sv_scheduler_poll(&call->scheduler, next->arrival, &release))
      take_release(call, &release);
    g_free(g_queue_pop_head(&call->in_flight));
    call->most_packets = MAX(call->most_packets, call->intake->queue.packets.length);
    call->most_bytes = MAX(call->most_bytes, call->intake->queue.bytes);
  }
  run(call, until);
}

static int by_arrival(gconstpointer queued, gconstpointer new, gpointer data G_GNUC_UNUSED) {
  return ((const Datagram *)queued)->arrival <= ((const Datagram *)new)->arrival ? -1 : 1;
}

void call_send(Call *call, uint8_t payload_type, uint32_t timestamp, const uint8_t *payload,
               size_t size, Level level) {
  SvTime delay = call->path ? call->path(call) : 0;
  uint16_t sequence = call->sequence++;
  call->sent++;
  if (delay == LOST) {
    call->lost++;
    return;
  }
  Datagram *datagram = g_malloc(sizeof *datagram + SV_RTP_FIXED_HEADER + size);
  *datagram = (Datagram){.arrival = MAX(call->now + delay, call->blocked_until),
                         .level = level,
                         .size = SV_RTP_FIXED_HEADER + size};
  SvWriter writer = sv_writer(datagram->data, datagram->size);
  sv_write8(&writer, 0x80);
  sv_write8(&writer, call->marker << 7 | payload_type);
  sv_write16(&writer, sequence);
  sv_write32(&writer, timestamp);
  sv_write32(&writer, call->ssrc);
  sv_write_bytes(&writer, payload, size);
  call->marker = false;
  g_queue_insert_sorted(&call->in_flight, datagram, by_arrival, NULL);
}

void call_wait(Call *call, SvTime duration) {
  call->now += duration - (SvTime)((double)duration * call->drift_ppm / 1e6);
  /* Stops short, because a packet may be sent at this very moment. */
  run_until(call, call->now - 1);
}

void call_suppress(Call *call, SvTime duration) {
  call->timestamp += sv_length_of(duration, call->clock_rate);
  call_wait(call, duration);
}

void call_hum(Call *call, Level level, SvTime duration) {
  uint8_t payload[TALKER_MOST_BYTES];
  for (; duration > 0; duration -= call->frame) {
    size_t size = talker_encode(call, level, payload);
    call_send(call, call->payload_type, call->timestamp, payload, size, level);
    call_suppress(call, call->frame);
  }
}

void call_speak(Call *call, SvTime duration) {
  for (; duration > 0; duration -= SV_SECOND) {
    call_hum(call, SILENT, 300 * SV_MS);
    call_hum(call, SOFT, 700 * SV_MS);
  }
}

double call_measure_delay(Call *call) {
  SvTime sent = call->now;
  call->first_loud = SV_NEVER;
  while (call->first_loud == SV_NEVER && call->now < sent + 5 * SV_SECOND)
    call_hum(call, LOUD, call->frame);
  g_assert_true(call->first_loud != SV_NEVER);
  return sv_in_ms(call->first_loud - sent);
}

SvPlayoutStats call_hang_up(Call *call) {
  while (call->in_flight.length > 0)
    call_wait(call, SV_MS);
  sv_intake_end(call->intake);
  while (sv_queue_head(&call->intake->queue) || !sv_voice_is_empty(&call->voice))
    call_wait(call, SV_MS);
  return sv_intake_stats(call->intake);
}

void add_for_both(const char *name, GTestDataFunc test) {
  g_autofree char *scheduler = g_strconcat("/scheduler/", name, NULL);
  g_autofree char *voice = g_strconcat("/voice/", name, NULL);
  g_test_add_data_func(scheduler, GINT_TO_POINTER(SCHEDULER), test);
  g_test_add_data_func(voice, GINT_TO_POINTER(VOICE), test);
}
