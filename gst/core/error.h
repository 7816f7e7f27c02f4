/* Errors whose message is for the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SV_ERROR (sv_error_quark())
GQuark sv_error_quark(void);

/* Sets the error, and returns false. */
bool sv_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
