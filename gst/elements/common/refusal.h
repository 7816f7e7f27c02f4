/* Errors from a streaming thread. */
#pragma once

#include <gst/gst.h>

/* Posts one error about the stream that enters by `pad`. gst-launch prints an error that comes
 * before its main loop runs, and then waits for ever. So before PLAYING this first waits for the
 * default main context to run, for a second at most. */
void sv_refuse_stream(GstPad *pad, GQuark domain, int code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
