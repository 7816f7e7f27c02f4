#include "unit/link/rate/bottleneck.h"

#include <glib.h>
#include <string.h>

#include "core/budget.h"
#include "core/bytes.h"
#include "core/limits.h"
#include "core/rtp.h"
#include "link/stream/meter.h"

enum { END_MS = 1000 * BOTTLENECK_SECONDS, CONTROL_EVERY_MS = 250, REPORT_EVERY_MS = 500 };

const Bottleneck stepped_bottleneck = {.frame_ms = 40,
                                       .one_way_ms = 30,
                                       .buffer_bytes = 1500,
                                       .wide_rate = 80000,
                                       .narrow_rate = 24000,
                                       .narrow_from_ms = 30000,
                                       .narrow_until_ms = 70000};

void bottleneck_shift_steps(Bottleneck *path) {
  path->narrow_from_ms = stepped_bottleneck.narrow_from_ms + (int)path->seed * 7 % CONTROL_EVERY_MS;
  path->narrow_until_ms = stepped_bottleneck.narrow_until_ms - 1000 * (int)(path->seed % 20);
}

typedef struct {
  int sequence; /* from 1; 0 for control */
  int sent_ms, size;
  double bits_left;
  bool started;
} Packet;

typedef struct {
  SvReport report;
  int due;
} Flight;

typedef struct {
  const Bottleneck *path;
  Second *seconds;
  GRand *random;
  GQueue queue;
  int queued_bytes;
  /* At the receiver. */
  int highest, reported, received, last_transit_ms;
  SvMeter meter;
} Call;

static void offer(Call *call, int now, int sequence, int size) {
  Second *second = &call->seconds[now / 1000];
  second->sent += sequence > 0;
  if (call->queued_bytes + size > call->path->buffer_bytes) {
    second->lost += sequence > 0;
    return;
  }
  Packet packet = {.sequence = sequence, .sent_ms = now, .size = size, .bits_left = 8 * size};
  g_queue_push_tail(&call->queue, g_memdup2(&packet, sizeof packet));
  call->queued_bytes += size;
}

static void receive(Call *call, int now, const Packet *packet) {
  const Bottleneck *path = call->path;
  if (g_rand_double(call->random) < path->random_loss) {
    call->seconds[packet->sent_ms / 1000].lost++;
    return;
  }
  int transit_ms = now - packet->sent_ms + g_rand_int_range(call->random, 0, path->jitter_ms + 1) +
                   (now >= path->narrow_from_ms ? path->detour_ms : 0);
  call->last_transit_ms = transit_ms;
  uint8_t rtp[SV_RTP_FIXED_HEADER] = {0};
  sv_put32(rtp + 4, packet->sent_ms);
  SvTime arrival = (packet->sent_ms + transit_ms) * SV_MS + (SvTime)now * path->drift_ppm;
  sv_meter_time(&call->meter, rtp, sizeof rtp, path->not_rtp ? 0 : 1000, arrival);
  call->highest = packet->sequence;
  call->received++;
}

static void serve_one_ms(Call *call, int now) {
  const Bottleneck *path = call->path;
  bool narrow = now >= path->narrow_from_ms && now < path->narrow_until_ms;
  double bits = (narrow ? path->narrow_rate : path->wide_rate) / 1000.0;
  for (Packet *packet; bits > 0 && (packet = g_queue_peek_head(&call->queue));) {
    Second *second = &call->seconds[packet->sent_ms / 1000];
    if (!packet->started)
      second->longest_queue_ms = MAX(second->longest_queue_ms, now - packet->sent_ms);
    packet->started = true;
    packet->bits_left -= bits;
    bits = -packet->bits_left;
    if (bits < 0)
      return;
    if (packet->sequence)
      receive(call, now, packet);
    call->queued_bytes -= packet->size;
    g_free(g_queue_pop_head(&call->queue));
  }
}

static SvReport make_report(Call *call) {
  uint32_t expected = call->highest - call->reported;
  SvReport report = {.expected = expected, .lost = expected - call->received};
  sv_meter_report(&call->meter, &report);
  call->reported = call->highest;
  call->received = 0;
  return report;
}

void bottleneck_run(const Bottleneck *path, Second seconds[BOTTLENECK_SECONDS]) {
  memset(seconds, 0, BOTTLENECK_SECONDS * sizeof *seconds);
  g_autoptr(GRand) random = g_rand_new_with_seed(path->seed);
  Call call = {.path = path, .seconds = seconds, .random = random};
  sv_meter_init(&call.meter);
  SvRateSettings settings = sv_rate_defaults;
  settings.mode = path->mode;
  SvRateLaw law = {0};
  sv_rate_law_adopt(&law, &settings, 0, settings.max_bitrate);

  /* The receiver is put at the bottleneck, and its reports take the whole round trip back. */
  GQueue flying = G_QUEUE_INIT;
  int next_report = g_rand_int_range(random, 0, REPORT_EVERY_MS);
  SvBudget early_reports = sv_budget(1, SV_SECOND / SV_EARLY_REPORTS_PER_SECOND);
  SvTime round_trip = 0;
  for (int now = 0; now < END_MS; now++) {
    if (now % path->frame_ms == 0)
      offer(&call, now, 1 + now / path->frame_ms,
            (int)law.bitrate * path->frame_ms / 8000 + BOTTLENECK_OVERHEAD);
    if (now % CONTROL_EVERY_MS == 7)
      offer(&call, now, 0, BOTTLENECK_CONTROL * CONTROL_EVERY_MS / 8000);
    serve_one_ms(&call, now);
    if (now % 1000 == 100)
      round_trip = (2 * path->one_way_ms + call.last_transit_ms) * SV_MS;
    if (now == next_report ||
        (call.meter.alarmed && sv_budget_spend(&early_reports, now * SV_MS))) {
      next_report = now + REPORT_EVERY_MS;
      Flight flight = {make_report(&call), now + 2 * path->one_way_ms};
      flight.report.round_trip = round_trip;
      g_queue_push_tail(&flying, g_memdup2(&flight, sizeof flight));
    }
    if (flying.head && ((Flight *)flying.head->data)->due == now) {
      g_autofree Flight *flight = g_queue_pop_head(&flying);
      sv_rate_law_report(&law, &settings, now * SV_MS, &flight->report);
    }
    seconds[now / 1000].bitrate = law.bitrate;
  }
  g_queue_clear_full(&call.queue, g_free);
  g_queue_clear_full(&flying, g_free);
}

int bottleneck_usable(const Bottleneck *path, int link_rate) {
  int left = link_rate - BOTTLENECK_CONTROL - 8000 * BOTTLENECK_OVERHEAD / path->frame_ms;
  return MIN(left, (int)sv_rate_defaults.max_bitrate);
}

Outcome bottleneck_judge(const Bottleneck *path, const Second seconds[BOTTLENECK_SECONDS]) {
  int first = path->narrow_from_ms / 1000 + 5, end = path->narrow_until_ms / 1000;
  Outcome outcome = {0};
  int sent = 0, lost = 0;
  for (int i = first; i < end; i++) {
    sent += seconds[i].sent;
    lost += seconds[i].lost;
    outcome.mean_bitrate += (double)seconds[i].bitrate / (end - first);
    outcome.longest_queue_ms = MAX(outcome.longest_queue_ms, seconds[i].longest_queue_ms);
  }
  outcome.loss = (double)lost / sent;
  int i = end;
  while (i < BOTTLENECK_SECONDS &&
         seconds[i].bitrate < 0.8 * bottleneck_usable(path, path->wide_rate))
    i++;
  outcome.regained_after_s = i + 1 - end;
  return outcome;
}
