#include "link/stream/reports.h"

#define WHOLE_EXCESS 255.0 /* in its byte */
#define RATE_UNIT 250.0    /* bit/s */
/* A resent packet may be lost again, and has a header of its own. */
static const double RESENDING_COSTS = 1.4;
static const double MOST_RESENT = 0.5;

static double packet_rate(const SvSender *sender) {
  return sender->load.spacing > 0 ? SV_SECOND / (double)sender->load.spacing : 0;
}

/* Most thin links are so both ways. */
static void presume_likewise(SvSender *sender, double rate) {
  if (sv_capacity_presume(&sender->capacity, rate))
    sv_announce(sender->streams->notifier, SV_EVENT_REPORT, sender->stream)->report =
        (SvReport){.transit = SV_NEVER,
                   .room = sender->capacity.limit.rate,
                   .packet_rate = packet_rate(sender)};
}

void sv_report_write(SvMeter *meter, SvSender *other_way, SvWriter *out) {
  SvReport timing;
  sv_meter_report(meter, &timing);
  if (other_way && timing.excess > 0)
    presume_likewise(other_way, meter->last_rate);
  sv_write64(out, meter->expected);
  sv_write64(out, meter->received - meter->repaired);
  sv_write32(out, (uint32_t)(timing.jitter / SV_US));
  sv_write64(out, (uint64_t)timing.transit);
  sv_write8(out, (uint8_t)(timing.excess * WHOLE_EXCESS));
  if (!meter->troubled)
    return;
  sv_write32(out, (uint32_t)meter->repaired);
  sv_write16(out, (uint16_t)MIN(timing.fastest / RATE_UNIT, UINT16_MAX));
}

/* What repair is likely to take, as a share of the media. */
static double repair_share(const SvSender *sender) {
  if (!sender->supplier)
    return 0;
  if (sv_sender_wanted_parity(sender) != SV_AHEAD_NONE)
    return sv_ahead_share(sv_sender_wanted_parity(sender));
  return MIN(RESENDING_COSTS * sv_loss_share(sender->capacity.path.unqueued), MOST_RESENT);
}

static void name_limit(const SvSender *sender, double limit_before, double media, SvTime now) {
  const SvCapacity *capacity = &sender->capacity;
  SvNotifier *notifier = sender->streams->notifier;
  if (capacity->limit.rate != limit_before)
    SV_LOG(notifier, DETAIL,
           "stream %d is limited to %.0f bit/s (0 is none), at a queue of %.0f ms", sender->stream,
           capacity->limit.rate, sv_in_ms(capacity->path.queue));
  if (sv_capacity_is_too_low(capacity))
    sv_notify(notifier, SV_NOTICE_PATH_TOO_THIN, now,
              "The path carries about %.0f kbit/s, and this end sends %.0f%s, so the peer hears it "
              "late or in pieces. Use a lower bitrate, longer frames or a codec such as lpc10.",
              capacity->limit.capacity / 1000, media / 1000, sv_on_stream(sender->stream).text);
}

static void judge(SvSender *sender, SvReport *report, SvLoadThen load, SvTime now) {
  double limit_before = sender->capacity.limit.rate;
  /* Where the lag has changed, the delay is taken to be as near to the last as it can be. */
  if (report->transit != SV_NEVER)
    report->transit = CLAMP(sender->capacity.path.delay, report->transit - load.most_lag,
                            report->transit - load.least_lag);
  sv_capacity_report(&sender->capacity, report, load, sender->supplier != NULL, now);
  if (sender->supplier)
    sv_ahead_report(&sender->supplier->ahead, report, now);
  name_limit(sender, limit_before, load.media, now);
  report->queue = sender->capacity.path.queue;
  report->room = sender->capacity.limit.rate / (1 + repair_share(sender));
  report->packet_rate = packet_rate(sender);
}

bool sv_report_take(SvReported *reported, SvSender *sender, SvReader *body, SvTime round_trip,
                    SvTime now) {
  uint64_t expected = sv_read64(body), received = sv_read64(body);
  uint32_t jitter_us = sv_read32(body);
  SvTime transit = (SvTime)sv_read64(body);
  double excess = sv_read8(body) / WHOLE_EXCESS;
  bool troubled = body->left > 0;
  uint32_t repaired = troubled ? sv_read32(body) : reported->repaired;
  double fastest = troubled ? sv_read16(body) * RATE_UNIT : 0;
  if (body->failed || expected <= reported->expected || expected > sender->counter ||
      received < reported->received)
    return false;
  uint64_t more_expected = MIN(expected - reported->expected, UINT32_MAX);
  uint64_t more_received = MIN(received - reported->received, more_expected);
  SvReport report = {
      .expected = (uint32_t)more_expected,
      .lost = (uint32_t)(more_expected - more_received),
      .repaired = (uint32_t)MIN(repaired - reported->repaired, more_expected + SV_REPAIR_WINDOW),
      .jitter = jitter_us * SV_US,
      .transit = transit == SV_NEVER ? SV_NEVER : CLAMP(transit, SV_LONG_AGO, -SV_LONG_AGO),
      .round_trip = round_trip,
      .excess = excess,
      .fastest = fastest,
  };
  judge(sender, &report, sv_load_during(&sender->load, reported->expected, expected), now);
  *reported = (SvReported){expected, received, repaired};
  sv_announce(sender->streams->notifier, SV_EVENT_REPORT, sender->stream)->report = report;
  return true;
}
