#include "tool/service/service.h"

#include <unistd.h>

#include "tool/json.h"
#include "tool/service/console.h"
#include "tool/service/control.h"
#include "tool/service/notify.h"
#include "tool/service/signals.h"
#include "tool/service/worker.h"

enum { LIVE_INTERVAL_MS = 100, LOG_SECONDS = 60, MOST_METRICS_WAITING = 4 << 20 };
/* After a signal: the hang-up, then the command's outputs, then ours. */
enum { HANG_UP_MS = 2000, OUTPUTS_MS = 2300, LAST_WORDS_MS = 200, OUTPUTS_UNHURRIED_MS = 2000 };
G_STATIC_ASSERT(OUTPUTS_MS + LAST_WORDS_MS < SV_SIGNAL_PATIENCE_MS);

typedef struct {
  char *path, *label;
  gboolean fails;
} MetricsFile;

struct SvService {
  const SvServiceHooks *hooks;
  void *user;
  gboolean json, live, done, stopping;
  gint64 signalled; /* 0 until then */
  guint seconds;
  GstStructure *shown;
  SvControlSocket *control;
  MetricsFile *metrics;
  SvWorker *metrics_writer;
};

void sv_service_options_clear(SvServiceOptions *options) {
  g_free(options->control);
  g_free(options->metrics_file);
}

static gint64 ms_after(gint64 time, int ms) {
  return time + ms * G_TIME_SPAN_MILLISECOND;
}

static GstStructure *take_status(SvService *self, gboolean last) {
  GstStructure *status = gst_structure_new("status", "time", G_TYPE_DOUBLE,
                                           (double)g_get_real_time() / G_USEC_PER_SEC, NULL);
  self->hooks->status(self->user, status, last);
  return status;
}

static gboolean is_same_state(GQuark field, const GValue *now, gpointer shown) {
  const GValue *before = gst_structure_id_get_value(shown, field);
  if (!before || G_VALUE_TYPE(before) != G_VALUE_TYPE(now))
    return FALSE;
  if (GST_VALUE_HOLDS_ARRAY(now))
    return gst_value_array_get_size(now) == gst_value_array_get_size(before);
  if (G_VALUE_HOLDS_STRING(now))
    return g_strcmp0(g_value_get_string(now), g_value_get_string(before)) == 0;
  return !G_VALUE_HOLDS_BOOLEAN(now) || !g_value_get_boolean(now) == !g_value_get_boolean(before);
}

static char *words_of(SvService *self, const GstStructure *status, gboolean live) {
  GString *line = g_string_new(NULL);
  self->hooks->describe(status, live, line);
  return g_string_free(line, FALSE);
}

static void save_metrics(void *user, int kind G_GNUC_UNUSED, const void *text, gsize size) {
  MetricsFile *file = user;
  g_autoptr(GError) error = NULL;
  gboolean fails = !sv_output_save(file->path, &sv_metrics_output, text, size, &error);
  if (fails && !file->fails)
    sv_complain("warning: cannot write %s: %s.", file->path, error->message);
  file->fails = fails;
}

static void publish(SvService *self, const GstStructure *status, const char *words) {
  g_autofree char *json = sv_json_of(status);
  g_autofree char *for_systemd = g_strconcat("STATUS=", words, NULL);
  if (self->json)
    sv_console_print(json);
  if (self->control)
    sv_control_socket_publish(self->control, json);
  if (self->metrics) {
    g_autofree char *text = sv_metrics_of(status, self->hooks->metrics, self->metrics->label);
    sv_worker_post(self->metrics_writer, 0, text, strlen(text));
  }
  sv_notify_systemd(for_systemd);
}

typedef enum { IF_NEWS, EACH_SECOND, AT_THE_END } Occasion;

static void show(SvService *self, Occasion occasion) {
  GstStructure *status = take_status(self, occasion == AT_THE_END);
  gboolean news = !self->shown || !gst_structure_foreach(status, is_same_state, self->shown);
  g_autofree char *words = words_of(self, status, FALSE);
  if (news || occasion != IF_NEWS)
    publish(self, status, words);
  if (self->live && occasion != AT_THE_END) {
    g_autofree char *line = words_of(self, status, TRUE);
    sv_console_show_live(line);
  } else if (!self->json && (news || occasion == AT_THE_END ||
                             (occasion == EACH_SECOND && self->seconds % LOG_SECONDS == 0))) {
    sv_console_print(words);
  }
  gst_clear_structure(&self->shown);
  self->shown = status;
}

void sv_service_refresh(SvService *self) {
  if (self->shown && !self->done)
    show(self, IF_NEWS);
}

static void stop(SvService *self) {
  if (self->stopping)
    return;
  self->stopping = TRUE;
  sv_notify_systemd("STOPPING=1");
  self->hooks->stop(self->user);
}

static void on_signal(void *user) {
  SvService *self = user;
  self->signalled = g_get_monotonic_time();
  stop(self);
}

static gboolean on_second(gpointer user) {
  SvService *self = user;
  self->seconds++;
  show(self, EACH_SECOND);
  if (sv_console_is_broken())
    stop(self);
  return G_SOURCE_CONTINUE;
}

/* It also wakes the main loop, which so notices the time after a signal. */
static gboolean on_moment(gpointer user) {
  if (((SvService *)user)->live)
    sv_service_refresh(user);
  return G_SOURCE_CONTINUE;
}

static gboolean feed_watchdog(gpointer user) {
  SvService *self = user;
  if (self->hooks->is_serving(self->user))
    sv_notify_systemd("WATCHDOG=1");
  return G_SOURCE_CONTINUE;
}

static guint count_words(const char *text) {
  g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
  return g_strv_length(words);
}

static gboolean run_command(SvService *self, char **words, GError **error) {
  g_autoptr(GString) known = g_string_new("status, watch");
  for (const SvServiceCommand *command = self->hooks->commands; command && command->name;
       command++) {
    guint wanted = count_words(command->arguments);
    g_string_append_printf(known, ", %s%s%s", command->name, wanted ? " " : "",
                           wanted ? command->arguments : "");
    if (!g_str_equal(command->name, words[0]))
      continue;
    if (g_strv_length(words + 1) != wanted)
      return sv_fail(error, "%s takes %s.", command->name,
                     wanted ? command->arguments : "no arguments");
    return command->run(self->user, words + 1, error);
  }
  return sv_fail(error, "There is no such command. This end takes: %s.", known->str);
}

static char *on_request(void *user, char **words, gboolean *watches, GError **error) {
  SvService *self = user;
  *watches = g_str_equal(words[0], "watch");
  if (*watches || g_str_equal(words[0], "status")) {
    g_autoptr(GstStructure) status = take_status(self, FALSE);
    return sv_json_of(status);
  }
  if (!run_command(self, words, error))
    return NULL;
  sv_service_refresh(self);
  return g_strdup("{\"ok\": true}");
}

static gboolean open_metrics(SvService *self, const char *path, GError **error) {
  if (!sv_output_check(path, &sv_metrics_output, error))
    return FALSE;
  self->metrics = g_new(MetricsFile, 1);
  *self->metrics = (MetricsFile){.path = g_strdup(path), .label = g_path_get_basename(path)};
  if (g_str_has_suffix(self->metrics->label, ".prom"))
    *strrchr(self->metrics->label, '.') = '\0';
  self->metrics_writer = sv_worker_new(save_metrics, self->metrics, MOST_METRICS_WAITING);
  return TRUE;
}

SvService *sv_service_new(const SvServiceOptions *options, const SvServiceHooks *hooks,
                          void *user) {
  g_autoptr(SvService) self = g_new(SvService, 1);
  g_autoptr(GError) error = NULL;
  *self = (SvService){hooks, user, .json = options->json,
                      .live = !options->json && isatty(STDOUT_FILENO)};
  sv_signals_watch(on_signal, self);
  sv_console_open();
  if (options->metrics_file && !open_metrics(self, options->metrics_file, &error))
    sv_complain("cannot use %s: %s.", options->metrics_file, error->message);
  else if (options->control &&
           !(self->control = sv_control_socket_open(options->control, on_request, self, &error)))
    sv_complain("cannot use %s: %s.", options->control, error->message);
  else
    return g_steal_pointer(&self);
  return NULL;
}

gboolean sv_service_run(SvService *self) {
  guint watchdog = sv_watchdog_interval();
  guint timers[] = {g_timeout_add(1000, on_second, self),
                    g_timeout_add(LIVE_INTERVAL_MS, on_moment, self),
                    watchdog ? g_timeout_add(watchdog, feed_watchdog, self) : 0};
  sv_notify_systemd("READY=1");
  show(self, IF_NEWS);
  while (!self->done &&
         !(self->signalled && g_get_monotonic_time() > ms_after(self->signalled, HANG_UP_MS)))
    g_main_context_iteration(NULL, TRUE);
  gboolean in_time = self->done;
  self->done = TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS(timers); i++)
    g_clear_handle_id(&timers[i], g_source_remove);
  show(self, AT_THE_END);
  return in_time;
}

void sv_service_quit(SvService *self) {
  self->done = TRUE;
  g_main_context_wakeup(NULL);
}

gint64 sv_service_deadline(const SvService *self) {
  return self->signalled ? ms_after(self->signalled, OUTPUTS_MS)
                         : ms_after(g_get_monotonic_time(), OUTPUTS_UNHURRIED_MS);
}

void sv_service_free(SvService *self) {
  gint64 deadline = ms_after(sv_service_deadline(self), LAST_WORDS_MS);
  g_clear_pointer(&self->control, sv_control_socket_close);
  if (self->metrics && sv_worker_finish(self->metrics_writer, deadline)) {
    g_free(self->metrics->path);
    g_free(self->metrics->label);
    g_free(self->metrics);
  }
  sv_console_close(deadline);
  sv_signals_unwatch();
  gst_clear_structure(&self->shown);
  g_free(self);
}
