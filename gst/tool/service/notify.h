/* Tells systemd how the service stands, as sd_notify(3) describes. */
#pragma once

#include <glib.h>

/* Does nothing unless NOTIFY_SOCKET is set. It never waits. */
void sv_notify_systemd(const char *message);

/* How often the watchdog wants feeding, in ms, or 0 if there is none. */
guint sv_watchdog_interval(void);
