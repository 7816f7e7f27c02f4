/* The size to which a sealer pads audio, from what is known of the encoder before it. */
#pragma once

#include <gst/gst.h>

typedef struct SvSizer SvSizer;

/* NULL for a stream whose sizes cannot follow speech. */
SvSizer *sv_sizer_new(GstPad *sink_pad, const GstCaps *caps);
void sv_sizer_free(SvSizer *sizer);
/* 0 if this packet needs no padding. */
gsize sv_sizer_choose(SvSizer *sizer, GstBuffer *buffer);
