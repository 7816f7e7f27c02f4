/* An element's properties as command-line options, for every command that makes a link. */
#pragma once

#include <gst/gst.h>

typedef struct SvElementOptions SvElementOptions;

/* An option for each of the settings of `factory`, less the NULL-ended `left_out`. It starts
 * GStreamer. `extra` holds the command's own options, which come first in --help. */
SvElementOptions *sv_element_options_new(const char *factory, const char *const *left_out,
                                         const GOptionEntry *extra);
void sv_element_options_free(SvElementOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvElementOptions, sv_element_options_free)

/* For sv_command_parse(). */
const GOptionEntry *sv_element_options_entries(SvElementOptions *options);

/* Takes the argument HOST:PORT, which may be NULL, for --peer. FALSE after a complaint. */
gboolean sv_element_options_take_peer(SvElementOptions *options, const char *argument);

/* Sets on `element` what the user gave. For a bad value, or with neither --port nor --peer, it
 * complains and returns FALSE, which is wrong usage. */
gboolean sv_element_options_apply(const SvElementOptions *options, GstElement *element);
