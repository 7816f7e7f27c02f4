/* A valve after a sealer drops packets on purpose. Repair would take them for lost, and send what
 * the user has muted. */
#pragma once

#include <gst/gst.h>

gboolean sv_has_gate_downstream(GstPad *source_pad);
