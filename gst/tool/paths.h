/* A peer's paths, in a status. */
#pragma once

#include <gst/gst.h>

/* Gives `status` the array "paths", from that in an element's `stats`. */
void sv_add_paths(GstStructure *status, const GstStructure *stats);
/* In words: a line for each if `live`, and otherwise all on this one. */
void sv_describe_paths(GString *line, const GstStructure *status, gboolean live);
