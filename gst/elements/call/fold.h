/* An element that takes raw audio of any format and layout, and gives 16-bit samples in one channel
 * or two, at the same rate. */
#pragma once

#include <gst/gst.h>

/* A floating reference to one that gives mono. `input_channel` counts from 1; 0 folds them all. */
GstElement *sv_call_fold_new(guint input_channel);

/* Before it starts. */
void sv_call_fold_configure(GstElement *fold, guint input_channel, guint channels);
