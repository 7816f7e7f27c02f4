/* How many of a codec's frames go in a packet. On a thin path, fewer packets leave more of it for
 * speech. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

typedef struct {
  SvTime frame;
  unsigned overhead; /* bytes of headers in each packet */
  unsigned bitrate;  /* the codec makes this, or less if it adapts */
  bool adapts;
} SvFraming;

/* From 1 to 3, for a path with `room` bit/s, or with no limit if that is 0. */
int sv_frames_per_packet(SvFraming framing, int present, double room);
