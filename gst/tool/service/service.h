/* What every long-running command shares: its status on the console, on a control socket and in a
 * metrics file; signals; and systemd's readiness and watchdog. All of it runs on GLib's default
 * main context. */
#pragma once

#include "tool/command.h"
#include "tool/service/metrics.h"

typedef struct {
  gboolean json;
  char *control, *metrics_file;
} SvServiceOptions;

/* For a command's table of options. */
/* clang-format off */
#define SV_SERVICE_OPTIONS(options)                                                                \
  {"json", 0, 0, G_OPTION_ARG_NONE, &(options)->json,                                              \
   "Print the status as a line of JSON, each second and at each change", NULL},                    \
  {"control", 0, 0, G_OPTION_ARG_FILENAME, &(options)->control,                                    \
   "Take the commands of 'securevoice ctl' on this Unix socket", "PATH"},                          \
  {"metrics-file", 0, 0, G_OPTION_ARG_FILENAME, &(options)->metrics_file,                          \
   "Keep the status in this file, in Prometheus's text format", "FILE"}
/* clang-format on */

void sv_service_options_clear(SvServiceOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SvServiceOptions, sv_service_options_clear)

/* A command of `securevoice ctl`, beside `status` and `watch`. An error is a sentence. */
typedef struct {
  const char *name;
  const char *arguments; /* as in "NAME DB"; `run` gets exactly that many */
  gboolean (*run)(void *user, char **arguments, GError **error);
} SvServiceCommand;

typedef struct {
  /* Adds the fields of --json to `status`, which has "time". json.h lists their types. A change of
   * a string, of a boolean or of an array's length is shown at once. `last` is for the line at the
   * end. It is called up to ten times a second. */
  void (*status)(void *user, GstStructure *status, gboolean last);
  /* The same in words, on one line. A `live` line is on a terminal. */
  void (*describe)(const GstStructure *status, gboolean live, GString *line);
  /* Whether sound or packets have been served since the last call, or would have been. The
   * watchdog is fed only then. */
  gboolean (*is_serving)(void *user);
  /* A signal, or the end of standard output's reader: hang up, and then call sv_service_quit(). */
  void (*stop)(void *user);
  const SvServiceCommand *commands; /* ends with {0}; may be NULL */
  const SvMetric *metrics;          /* ends with {0} */
} SvServiceHooks;

typedef struct SvService SvService;

/* NULL after a complaint. From here on sv_complain() never blocks, and a signal ends the process
 * within 3 s. GStreamer must have been started. */
SvService *sv_service_new(const SvServiceOptions *options, const SvServiceHooks *hooks, void *user);

/* Call it once the port is open. It reports readiness, runs the main loop until sv_service_quit()
 * or until 2 s after a signal, and shows the last status. FALSE in the second case. */
gboolean sv_service_run(SvService *service);
void sv_service_quit(SvService *service);

/* The state may have changed. Without this call it shows within a second. */
void sv_service_refresh(SvService *service);

/* Until when the command's own outputs may be waited for, on GLib's monotonic clock. */
gint64 sv_service_deadline(const SvService *service);

void sv_service_free(SvService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvService, sv_service_free)
