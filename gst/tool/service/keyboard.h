/* Keys from standard input, one at a time, on the main loop. */
#pragma once

#include <glib.h>

/* A terminal is read while we are in its foreground, and neither echoes nor waits for Enter.
 * Anything else is read only `even_from_a_pipe`. Returns whether keys can come. */
gboolean sv_keyboard_open(void (*press)(void *user, char key), void *user,
                          gboolean even_from_a_pipe);
void sv_keyboard_close(void);

/* Leaves the terminal as it was found. Safe in a signal handler. */
void sv_keyboard_restore(void);
