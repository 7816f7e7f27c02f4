/* Sets a device's buffers, and ties it to the pipeline's clock. */
#pragma once

#include <gst/gst.h>

/* For the pipeline. A loudspeaker steers it. */
GstClock *sv_steerable_clock_new(void);

void sv_time_loudspeaker(GstElement *sink, int buffer_ms);
/* Its blocks are stamped by their count of samples, and not by its clock. */
void sv_time_microphone(GstElement *source, int buffer_ms);
