/* Repair as a peer sees it: bundles to send for its streams, and bundles that have come. */
#pragma once

#include "link/repair/bundle.h"
#include "link/stream/streams.h"

/* Where bundles go. */
typedef struct {
  size_t room; /* for repairs, in bytes, or SIZE_MAX */
  bool rides;  /* repairs may share a datagram with a fresh packet */
  const uint8_t *key;
} SvRepairWay;

/* A packet is leaving by the endpoint's own port. True if `bundle` is to go in its place. */
bool sv_repair_wrap(SvStreams *streams, int stream, const uint8_t *data, size_t size,
                    SvRepairWay way, SvBundle *bundle, SvTime now);
/* True if `bundle` is to go now. Call until it is false. */
bool sv_repair_next(SvStreams *streams, int stream, SvRepairWay way, SvBundle *bundle, SvTime now);
SvTime sv_repair_deadline(const SvStreams *streams, int stream, SvRepairWay way, SvTime now);

/* A bundle whose tag is good. False if any of it made no sense. */
bool sv_repair_take(SvStreams *streams, const uint8_t *data, size_t size, SvArrival arrival);
