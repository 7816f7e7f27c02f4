/* A receiver's reports on the wire, and what its sender makes of them. */
#pragma once

#include "link/stream/meter.h"
#include "link/stream/sender-private.h"

/* The counts of the last report that was taken. Starts as all zeros. */
typedef struct {
  uint64_t expected, received;
  uint32_t repaired;
} SvReported;

/* `other_way` is this end's sender of the same stream, or NULL. */
void sv_report_write(SvMeter *meter, SvSender *other_way, SvWriter *out);
/* False if it is malformed or stale. Otherwise it comes out as an event, with the path's room. */
bool sv_report_take(SvReported *reported, SvSender *sender, SvReader *body, SvTime round_trip,
                    SvTime now);
