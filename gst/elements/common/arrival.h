/* How a packet came, from the channel that opened it to the playout element after it. */
#pragma once

#include <gst/gst.h>

#include "core/path.h"

void sv_buffer_set_arrival(GstBuffer *buffer, SvArrival arrival);
/* All zeros for a packet that has not come by a channel's own port. */
SvArrival sv_buffer_get_arrival(GstBuffer *buffer);
