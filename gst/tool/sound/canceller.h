/* The echo canceller: webrtcdsp, kept in step with the room. Both parts take 16-bit samples at
 * 48 kHz, and go into one pipeline. */
#pragma once

#include <gst/gst.h>

typedef struct {
  GstElement *filter; /* after the microphone, in one channel */
  GstElement *probe;  /* before the loudspeaker, in two */
} SvCanceller;

/* FALSE if it is not installed. */
gboolean sv_canceller_make(SvCanceller *canceller);
