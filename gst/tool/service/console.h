/* Standard output and standard error, written so that a reader that stalls holds nothing up. What
 * it has no room for is dropped. While it is open, sv_complain() goes through it, from any thread.
 */
#pragma once

#include <glib.h>

void sv_console_open(void);
void sv_console_close(gint64 deadline);

void sv_console_print(const char *line);
/* On a terminal: takes the place of the live lines before it, as many as fit. Messages appear
 * above. */
void sv_console_show_live(const char *lines);

/* Whether standard output has no reader any more. */
gboolean sv_console_is_broken(void);
