/* --config: a command's options in a key file. */
#pragma once

#include <glib.h>

#define SV_MAX_CONFIG_FILE 65536 /* bytes */

/* Adds the file's settings to `words`, as they would stand on the command line. An error is a
 * clause. */
gboolean sv_config_read(const char *path, const char *group, const GOptionEntry *options,
                        GPtrArray *words, GError **error);
