/* What one stream has lately put on the wire. A report tells of packets that left a while ago, and
 * is judged by the load at that time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/units.h"

#define SV_LOAD_SAMPLES 64

typedef struct {
  uint64_t counter;    /* of its first packet */
  uint32_t all, media; /* bytes before that packet, which wrap */
  SvTime time, least_lag;
} SvLoadSample;

/* Starts as all zeros. */
typedef struct {
  SvLoadSample samples[SV_LOAD_SAMPLES], latest;
  uint64_t count;
  SvTime spacing;    /* of packets, smoothed */
  double media_rate; /* bit/s, over the last sample */
  /* How long after its RTP timestamp a packet leaves, from an arbitrary origin. */
  SvTime lag;
  bool timed;
  uint32_t ssrc, timestamp;
} SvLoad;

/* Optional, and before the packet is noted. Longer frames leave later, which is no queue. */
void sv_load_time(SvLoad *load, const uint8_t *rtp, uint32_t clock_rate, SvTime now);
void sv_load_note_packet(SvLoad *load, uint64_t counter, size_t size, SvTime now);

static inline void sv_load_note_extra(SvLoad *load, size_t size) {
  load->latest.all += (uint32_t)size;
}

typedef struct {
  double all, media;  /* bit/s; 0 if it is not known */
  double least_media; /* in any part of that time */
  double packet_size;
  SvTime span;
  SvTime least_lag, most_lag; /* the least of those packets lies between these */
} SvLoadThen;

/* While the packets from `first` up to `end` left. */
SvLoadThen sv_load_during(const SvLoad *load, uint64_t first, uint64_t end);
