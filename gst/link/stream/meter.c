#include "link/stream/meter.h"

#include <glib.h>

#include "core/bytes.h"
#include "core/rtp.h"

#define NOTABLE_JITTER (10 * SV_MS)
/* A bare receipt passes too quickly to be timed well. */
enum { SMALLEST_TIMED = 36 };
/* Among fewer, loss may have left no two in a row. */
enum { FEWEST_TIMED = 6 };

void sv_meter_init(SvMeter *meter) {
  *meter = (SvMeter){.least_transit = SV_NEVER, .last_datagram = SV_LONG_AGO};
}

void sv_meter_count(SvMeter *meter, uint64_t counter) {
  meter->first = meter->received++ == 0 ? counter : MIN(meter->first, counter);
  if (counter >= meter->expected) {
    uint64_t step = counter - meter->expected + 1;
    meter->recent = step >= 32 ? ~1u : meter->recent << step | ((1u << step) - 2);
    meter->expected = counter + 1;
  } else if (meter->expected - 1 - counter < 32) {
    meter->recent &= ~(1u << (meter->expected - 1 - counter));
  }
}

uint64_t sv_meter_lost(const SvMeter *meter) {
  uint64_t span = meter->expected - meter->first;
  return span - MIN(meter->received, span);
}

void sv_meter_note_datagram(SvMeter *meter, size_t size, SvTime now) {
  double bits = 8.0 * (double)(size + SV_UDP_OVERHEAD) * SV_SECOND;
  double gap = (double)MAX(now - meter->last_datagram, 1);
  meter->last_datagram = now;
  if (size < SMALLEST_TIMED)
    return;
  meter->last_rate = bits / gap;
  meter->fastest = MAX(meter->fastest, meter->last_rate);
  meter->datagrams++;
}

bool sv_meter_time(SvMeter *meter, const uint8_t *rtp, size_t size, uint32_t clock_rate,
                   SvTime now) {
  if (clock_rate == 0 || size < SV_RTP_FIXED_HEADER)
    return false;
  uint32_t timestamp = sv_get32(rtp + 4), ssrc = sv_get32(rtp + 8);
  SvTime sent_after = (int32_t)(timestamp - meter->rtp_timestamp) * SV_SECOND / clock_rate;
  SvTime arrived_after = now - meter->arrival, step = arrived_after - sent_after;
  bool comparable = meter->timed && ssrc == meter->ssrc && ABS(step) < SV_LARGEST_TRANSIT_STEP;
  bool alarms =
      sv_climb_follow(&meter->climb, comparable ? sent_after : 0, arrived_after, meter->jitter);
  meter->alarmed = alarms || (meter->alarmed && meter->climb.certain);
  if (comparable) {
    meter->jitter += (ABS(step) - meter->jitter) / 16;
    meter->transit = CLAMP(meter->transit + step, SV_LONG_AGO, -SV_LONG_AGO);
  }
  meter->least_transit = MIN(meter->least_transit, meter->transit);
  meter->timed = true;
  meter->ssrc = ssrc;
  meter->rtp_timestamp = timestamp;
  meter->arrival = now;
  return alarms;
}

void sv_meter_report(SvMeter *meter, SvReport *report) {
  report->jitter = meter->jitter;
  report->transit = meter->alarmed ? meter->transit : meter->least_transit;
  report->excess = meter->alarmed ? sv_climb_excess(&meter->climb) : 0;
  meter->troubled |= meter->alarmed || meter->jitter > NOTABLE_JITTER || meter->repaired > 0 ||
                     sv_meter_lost(meter) > 0;
  bool enough = meter->datagrams >= FEWEST_TIMED;
  report->fastest = meter->troubled && enough ? meter->fastest : 0;
  if (enough)
    meter->fastest = meter->datagrams = 0;
  meter->least_transit = SV_NEVER;
  meter->alarmed = false;
}
