/* A bin that makes any raw audio fit to be sent: folded (fold.h), timed (timing.h), muted on
 * request, and metered. It gives pieces of at most 10 ms, whose timestamps are running times. */
#pragma once

#include "elements/call/timing.h"

G_DECLARE_FINAL_TYPE(SvCallInput, sv_call_input, SV, CALL_INPUT, GstBin)

/* A floating reference, or NULL if GStreamer's queue is missing. */
GstElement *sv_call_input_new(const char *name);

/* Before it starts. Once `*over`, which is read atomically, is set, it drops what it holds. */
void sv_call_input_configure(SvCallInput *input, guint input_channel, guint channels,
                             const gboolean *over);

/* From any thread. */
void sv_call_input_set_mute(SvCallInput *input, gboolean mute);
/* Adds `input` and `level-in-db`. */
void sv_call_input_add_stats(SvCallInput *input, gboolean linked, GstStructure *stats);

/* For the thread that pushes its output. */
const SvInputTiming *sv_call_input_timing(SvCallInput *input);
gboolean sv_call_input_is_muted(SvCallInput *input);
/* The level of the loudest recent piece that ends after `time`. */
double sv_call_input_level_db(SvCallInput *input, GstClockTime time);
