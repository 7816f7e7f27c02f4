/* Loss, jitter and transit time of the packets that a receiver opens. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/path.h"
#include "link/stream/climb.h"

typedef struct {
  uint64_t first;    /* the lowest counter: what was sent before it is not lost but missed */
  uint64_t expected; /* the highest counter, plus one */
  uint64_t received, repaired; /* the first counts the second */
  uint32_t recent;             /* a bit for each of the latest counters that is missing */
  SvTime jitter;
  SvTime transit, least_transit; /* from an arbitrary origin */
  SvClimb climb;
  bool alarmed; /* by a climb that goes on, and that no report has told of */
  bool timed;
  uint32_t ssrc, rtp_timestamp;
  SvTime arrival;
  bool troubled; /* by loss, jitter or a climb, at any time */
  SvTime last_datagram;
  double last_rate, fastest; /* at which a datagram has followed another, in bit/s */
  unsigned datagrams;        /* that `fastest` is of */
} SvMeter;

void sv_meter_init(SvMeter *meter);
void sv_meter_count(SvMeter *meter, uint64_t counter);
uint64_t sv_meter_lost(const SvMeter *meter);
void sv_meter_note_datagram(SvMeter *meter, size_t size, SvTime now);
/* `now` may be on a clock of its own. True if this packet has alarmed the meter. */
bool sv_meter_time(SvMeter *meter, const uint8_t *rtp, size_t size, uint32_t clock_rate,
                   SvTime now);
/* Fills in the report's jitter, transit, excess and fastest, and starts on the next report's. */
void sv_meter_report(SvMeter *meter, SvReport *report);
