/* What the link measures about the path, for playout at the receiver and rate control at the
 * sender. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

#define SV_UDP_OVERHEAD 28 /* bytes of IPv4's and UDP's headers */
/* A larger step from one packet to the next is a jump of the timestamps, and no news of the path.
 */
#define SV_LARGEST_TRANSIT_STEP (3 * SV_SECOND)

#define SV_REPORT_INTERVAL (500 * SV_MS)

/* The result of a sync round, at the receiver. Had the packet with `rtp_timestamp` taken as long
 * as the round's offer did, it would have arrived at `arrival`. BoAT plays it `round_trip` later.
 */
typedef struct {
  uint32_t ssrc, rtp_timestamp;
  SvTime arrival, round_trip;
} SvSync;

/* The receiver's account of one stream since its previous report that arrived. It comes about
 * every 500 ms while media gets through, and at once when the delay climbs. */
typedef struct {
  uint32_t expected, lost; /* packets, before repair */
  uint32_t repaired;       /* some of these may have been lost in the previous report */
  SvTime jitter;           /* RFC 3550's; 0 unless the stream is RTP */
  /* The least one-way delay, plus an offset that holds until the link or the SSRC changes and
   * drifts with the clocks. SV_NEVER unless the stream is RTP. */
  SvTime transit;
  SvTime round_trip; /* of the latest sync round */
  /* When the delay climbs, the share of the rate that the path does not carry, and otherwise 0.
   * `transit` is then the latest and not the least. */
  double excess;
  /* The highest rate at which one datagram has followed another, in bit/s. No bottleneck passes on
   * more than its capacity. It is 0 after too few, or on a path without trouble. */
  double fastest;

  /* What the sender's link makes of it. */
  SvTime queue;
  double room; /* bit/s on the wire that the path has for media, or 0 if it has shown no limit */
  double packet_rate; /* a second */
} SvReport;

/* How one packet came. */
typedef struct {
  SvTime time; /* on the link's clock */
  uint8_t path;
  bool repaired;        /* it was lost, and has been sent again or rebuilt */
  uint8_t parity_reach; /* how many packets back the stream's parity covers; 0 while it has none */
  SvTime
      patience; /* if packets before it have been asked for, the time in which they should come */
} SvArrival;
