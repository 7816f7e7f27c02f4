/* What every command of the securevoice program shares. */
#pragma once

#include <glib.h>

typedef enum {
  SV_EXIT_OK = 0,
  SV_EXIT_FAILED = 1,
  SV_EXIT_USAGE = 2,
  SV_EXIT_NO_PEER = 3,
} SvExit;

typedef struct {
  const char *name;
  const char *arguments; /* as in "CAPTURE OUT.wav" */
  const char *summary;
  const char *example;
  const char *common;     /* the options that --help shows, with the rest in groups; NULL for all */
  gboolean takes_config;  /* it has --config, whose heading is its name */
  gboolean options_first; /* so that an argument may be a negative number */
  SvExit (*run)(int argc, char **argv); /* argv[0] is the command's name */
} SvCommand;

/* Takes the options out of argv, and serves --help and --version. After a mistake, which it has
 * printed, it returns FALSE. `most` is -1 for any number of arguments. */
gboolean sv_command_parse(const SvCommand *command, const GOptionEntry *options, int *argc,
                          char ***argv, int least, int most);

/* Prints "securevoice: " and one line to standard error. */
void sv_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* With the optional features of this build. */
void sv_print_version(void);

/* Whether writing to one path would write to the other. Either may be NULL, or not exist yet. */
gboolean sv_is_same_file(const char *one, const char *other);

/* Starts GStreamer with this program's own copy of the elements. */
void sv_start_gstreamer(void);
/* The same with no plugins and no elements, which is quick. */
void sv_start_gstreamer_bare(void);
