/* What the parsers of the command line and of --config share. */
#pragma once

#include <glib.h>

const GOptionEntry *sv_option_find(const GOptionEntry *options, const char *name);

/* As sv_suggest(). */
char *sv_option_suggest(const GOptionEntry *options, const char *name, const char *prefix);
