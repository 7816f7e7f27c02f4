/* SIGINT, SIGTERM and SIGHUP ask for a clean end, and force one if that takes too long. */
#pragma once

#include <glib.h>

#define SV_SIGNAL_PATIENCE_MS 2700

/* `stop` runs on the main loop, at the first signal. */
void sv_signals_watch(void (*stop)(void *user), void *user);
void sv_signals_unwatch(void);
