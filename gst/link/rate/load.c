#include "link/rate/load.h"

#include <glib.h>
#include <math.h>

#include "core/bytes.h"
#include "core/path.h"

#define SAMPLE_LENGTH (110 * SV_MS)
/* A longer wait for the next packet is a pause. */
#define LONGEST_SPACING (200 * SV_MS)
enum { SPACING_SMOOTHING = 8 };

void sv_load_time(SvLoad *load, const uint8_t *rtp, uint32_t clock_rate, SvTime now) {
  uint32_t timestamp = sv_get32(rtp + 4), ssrc = sv_get32(rtp + 8);
  SvTime step =
      now - load->latest.time - (int32_t)(timestamp - load->timestamp) * SV_SECOND / clock_rate;
  if (load->timed && ssrc == load->ssrc && ABS(step) < SV_LARGEST_TRANSIT_STEP)
    load->lag = CLAMP(load->lag + step, SV_LONG_AGO, -SV_LONG_AGO);
  load->timed = true;
  load->ssrc = ssrc;
  load->timestamp = timestamp;
}

static double rate_of(uint32_t bytes, SvTime time) {
  return time > 0 ? 8.0 * bytes * SV_SECOND / (double)time : 0;
}

void sv_load_note_packet(SvLoad *load, uint64_t counter, size_t size, SvTime now) {
  SvLoadSample *sample = &load->samples[(load->count - 1) % SV_LOAD_SAMPLES];
  SvTime spacing = now - load->latest.time;
  if (load->count > 0 && spacing < LONGEST_SPACING)
    load->spacing += (spacing - load->spacing) / (load->spacing ? SPACING_SMOOTHING : 1);
  load->latest.counter = counter;
  load->latest.time = now;
  load->latest.least_lag = load->lag;
  if (load->count == 0 || now - sample->time >= SAMPLE_LENGTH) {
    if (load->count > 0 && spacing < LONGEST_SPACING)
      load->media_rate = rate_of(load->latest.media - sample->media, now - sample->time);
    sample = &load->samples[load->count++ % SV_LOAD_SAMPLES];
    *sample = load->latest;
  }
  sample->least_lag = MIN(sample->least_lag, load->lag);
  load->latest.all += (uint32_t)size;
  load->latest.media += (uint32_t)size;
}

SvLoadThen sv_load_during(const SvLoad *load, uint64_t first, uint64_t end) {
  const SvLoadSample *from = NULL, *to = NULL;
  SvTime least_lag = load->lag, most_lag = load->lag;
  double least_media = INFINITY;
  for (uint64_t back = 1; back <= MIN(load->count, SV_LOAD_SAMPLES); back++) {
    const SvLoadSample *sample = &load->samples[(load->count - back) % SV_LOAD_SAMPLES];
    double media = from ? rate_of(from->media - sample->media, from->time - sample->time) : 0;
    least_media = !from || sample->counter >= end ? INFINITY : MIN(least_media, media);
    from = sample;
    /* The newest sample is not complete, so it can only end a span. */
    if (!to || sample->counter >= end)
      to = sample;
    least_lag = sample->counter >= end ? SV_NEVER : MIN(least_lag, sample->least_lag);
    most_lag = sample->counter >= end ? SV_LONG_AGO : MAX(most_lag, sample->least_lag);
    if (sample->counter <= first && from != to)
      break;
  }
  if (from == to)
    return (SvLoadThen){.least_lag = load->lag, .most_lag = load->lag};
  SvTime span = to->time - from->time;
  double packets = (double)(to->counter - from->counter);
  return (SvLoadThen){.all = rate_of(to->all - from->all, span),
                      .media = rate_of(to->media - from->media, span),
                      .least_media = least_media,
                      .packet_size = (to->media - from->media) / packets,
                      .span = (SvTime)((double)span * MIN((double)(end - first) / packets, 1)),
                      .least_lag = least_lag,
                      .most_lag = most_lag};
}
