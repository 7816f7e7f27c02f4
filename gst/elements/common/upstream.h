/* The encoder that feeds a pad, and what is known of the sizes that it makes. Nothing here changes
 * an element. */
#pragma once

#include <gst/gst.h>

/* Given less for a frame, libopus sends a packet with no audio in it. */
#define SV_LEAST_OPUS_FRAME_BITS 24

/* The elements that feed `sink_pad`, nearest first, as far as a source or a cipher. `unfinished`
 * tells that the search ended at a pad which may yet be linked. */
GPtrArray *sv_elements_upstream(GstPad *sink_pad, gboolean *unfinished);

/* A readable and writable integer property, or NULL. */
GParamSpec *sv_find_number(GstElement *element, const char *name);
/* Whether it has a `bitrate` in bit/s. */
gboolean sv_has_bitrate(GstElement *element);

/* The least bitrate at which its frames still hold audio, or 0 if any does. */
int sv_encoder_least_bitrate(GstElement *encoder);
gboolean sv_encoder_is_constant(GstElement *encoder);
/* Its largest frame as a multiple of what its bitrate says, or 0 if that is not known. */
double sv_encoder_peak(GstElement *encoder);
