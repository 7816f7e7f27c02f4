/* Both lanes' caps within application/x-llq: the field `voice` has that lane's media type, and
 * `voice-NAME` each of its fields. The same goes for `bulk`. */
#pragma once

#include <gst/gst.h>

#include "tunnel/llq-piece.h"

/* Also the names of the pads. */
extern const char *const sv_llq_lane_names[SV_LLQ_LANES];

/* A lane's caps may be NULL. */
GstCaps *sv_llq_caps_join(GstCaps *const lanes[SV_LLQ_LANES]);

/* NULL if the lane has none, or the peer's are unfit. */
GstCaps *sv_llq_caps_of_lane(const GstCaps *joined, SvLlqLane lane);

/* One run of a sender's bulk lane. The low 16 bits of its id number its first packet. */
typedef struct {
  gint id;       /* 0 for none */
  gboolean live; /* it has no end of its own, so a receiver may leave at any time */
} SvLlqTransfer;

void sv_llq_caps_set_transfer(GstCaps *joined, SvLlqTransfer transfer);
SvLlqTransfer sv_llq_caps_transfer(const GstCaps *joined);
