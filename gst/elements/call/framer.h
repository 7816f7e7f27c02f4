/* Lengthens a coder's packets while the reports that pass it tell of a thin path. */
#pragma once

#include <gst/gst.h>

#include "link/rate/frames.h"

typedef struct SvFramer SvFramer;

/* It lives as long as `source_pad`. `encoder` is NULL unless that is what makes longer frames. */
SvFramer *sv_framer_attach(GstPad *source_pad, GstElement *encoder, GstElement *payloader,
                           SvTime frame);
/* From any thread. */
void sv_framer_set_rate(SvFramer *framer, unsigned bitrate, gboolean adapts);
