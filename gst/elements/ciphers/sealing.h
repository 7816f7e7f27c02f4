/* A sealer's buffers: sealing them, and waiting for a key or dropping them when there is none. */
#pragma once

#include <gio/gio.h>

#include "elements/ciphers/base.h"
#include "elements/ciphers/sizer.h"

typedef struct {
  SvCipherElement parent;

  /* The streaming thread's. */
  char *caps;
  guint32 clock_rate;
  gboolean repairable;
  SvSizer *sizer;   /* NULL unless it pads */
  guint generation; /* of the endpoint that knows these caps */
  guint64 link;     /* that the stages upstream have been told of */
  gboolean live, prepared, sent_gap, waited, warned_of_invalid, warned_of_sizes;
  SvTime live_deadline;
  GstSegment segment;
  gint64 time_waited;
  GSocketControlMessage *dscp_message; /* only for a tunnel */

  /* Under the station's lock. */
  gboolean flushing;
  GstClockTime latency;
  guint64 sealed, dropped_no_link, dropped_invalid, reported, reported_lost, reported_repaired;
  SvReport report;
} SvSealer;

GstFlowReturn sv_sealing_push(SvSealer *self, GstBuffer *buffer);
/* With the station locked. NULL while the channel is stopped. */
SvSender *sv_sealing_sender(SvSealer *self);
void sv_sealing_set_time_waited(SvSealer *self, gint64 time_waited);
