/* securevoice hub: a party line as a service. */
#include <math.h>

#include "core/error.h"
#include "core/limits.h"
#include "tool/call/mistakes.h"
#include "tool/fields.h"
#include "tool/hub/status.h"
#include "tool/options/element.h"

extern const SvCommand sv_hub_command;

typedef struct {
  SvServiceOptions service_options;
  SvSoundOptions sound_options;
  GstElement *pipeline, *element;
  SvSound sound;
  SvService *service;
  SvExit exit;
  guint refresh;
  guint64 frames; /* when the watchdog last asked */
} Hub;

static GstStructure *stats_of(Hub *hub) {
  GstStructure *stats;
  g_object_get(hub->element, "stats", &stats, NULL);
  return stats;
}

static void take_status(void *user, GstStructure *status, gboolean last) {
  Hub *hub = user;
  g_autoptr(GstStructure) stats = stats_of(hub);
  gboolean muted;
  g_object_get(hub->element, "mute", &muted, NULL);
  gst_structure_set(status, "muted", G_TYPE_BOOLEAN, muted, NULL);
  sv_hub_status(stats, status);
  if (last)
    gst_structure_set(status, "ended", G_TYPE_BOOLEAN, TRUE, NULL);
}

static gboolean is_serving(void *user) {
  Hub *hub = user;
  g_autoptr(GstStructure) stats = stats_of(hub);
  guint64 before = hub->frames;
  gst_structure_get_uint64(stats, "frames", &hub->frames);
  return hub->frames != before;
}

static void stop(void *user) {
  gst_element_send_event(((Hub *)user)->element, gst_event_new_eos());
}

static gboolean no_such_caller(GError **error) {
  return sv_fail(error, "No caller has that name or address. The command status lists them.");
}

static gboolean kick(void *user, char **arguments, GError **error) {
  gboolean found;
  g_signal_emit_by_name(((Hub *)user)->element, "kick", arguments[0], &found);
  return found || no_such_caller(error);
}

static gboolean set_gain(void *user, char **arguments, GError **error) {
  char *end;
  double db = g_ascii_strtod(arguments[1], &end);
  gboolean found;
  if (g_str_equal(arguments[1], "off"))
    db = -INFINITY;
  else if (end == arguments[1] || *end || !(db <= SV_MAX_GAIN_DB))
    return sv_fail(error, "A gain is a number of dB up to %d, such as -6, or off.", SV_MAX_GAIN_DB);
  g_signal_emit_by_name(((Hub *)user)->element, "set-gain", arguments[0], db, &found);
  return found || no_such_caller(error);
}

static gboolean mute(void *user, char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  g_object_set(((Hub *)user)->element, "mute", TRUE, NULL);
  return TRUE;
}

static gboolean unmute(void *user, char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  g_object_set(((Hub *)user)->element, "mute", FALSE, NULL);
  return TRUE;
}

static gboolean refresh(gpointer user) {
  Hub *hub = user;
  hub->refresh = 0;
  sv_service_refresh(hub->service);
  return G_SOURCE_REMOVE;
}

/* A status lists every caller, so hundreds who come at once must not get one each. */
static void follow_callers(Hub *hub, const GstStructure *news) {
  guint callers = 0;
  gst_structure_get_uint(news, "callers", &callers);
  if (!hub->refresh)
    hub->refresh = g_timeout_add(callers, refresh, hub);
  if (hub->sound.player && callers > 0) {
    sv_player_set_heard(hub->sound.player, TRUE);
    sv_player_hold(hub->sound.player, FALSE);
  }
}

/* On the mixer's thread, so that a recording has the first syllable. */
static GstBusSyncReply follow_at_once(GstBus *bus G_GNUC_UNUSED, GstMessage *message,
                                      gpointer user) {
  SvRecorder *recorder = ((Hub *)user)->sound.recorder;
  const GstStructure *news = gst_message_get_structure(message);
  guint callers;
  if (recorder && gst_message_has_name(message, "securevoice-hub") &&
      gst_structure_get_uint(news, "callers", &callers))
    sv_recorder_follow_call(recorder, callers > 0,
                            callers == 1 && sv_says(news, "event", "joined"));
  return GST_BUS_PASS;
}

static void take_note(Hub *hub, GstMessage *message) {
  GstMessageType type = GST_MESSAGE_TYPE(message);
  g_autoptr(GError) note = NULL;
  gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &note, NULL);
  if (type != GST_MESSAGE_ERROR) {
    sv_complain("%s%s", type == GST_MESSAGE_WARNING ? "warning: " : "", note->message);
    return;
  }
  /* The first error is the cause, and the rest follow from it. */
  if (hub->exit == SV_EXIT_FAILED)
    return;
  if (hub->sound.player && sv_player_owns(hub->sound.player, message->src))
    sv_complain("cannot use %s: %s", hub->sound_options.play, note->message);
  else
    sv_complain("%s", note->message);
  hub->exit = SV_EXIT_FAILED;
  sv_service_quit(hub->service);
}

static gboolean on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer user) {
  Hub *hub = user;
  GstMessageType type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_INFO || type == GST_MESSAGE_WARNING || type == GST_MESSAGE_ERROR)
    take_note(hub, message);
  else if (type == GST_MESSAGE_EOS)
    sv_service_quit(hub->service);
  else if (type == GST_MESSAGE_LATENCY)
    gst_bin_recalculate_latency(GST_BIN(hub->pipeline));
  else if (gst_message_has_name(message, "securevoice-hub"))
    follow_callers(hub, gst_message_get_structure(message));
  return G_SOURCE_CONTINUE;
}

static SvExit serve(Hub *hub) {
  static const SvServiceCommand commands[] = {{"kick", "NAME", kick},
                                              {"gain", "NAME DB", set_gain},
                                              {"mute", NULL, mute},
                                              {"unmute", NULL, unmute},
                                              {0}};
  static const SvServiceHooks hooks = {take_status, sv_hub_describe, is_serving,
                                       stop,        commands,        sv_hub_metrics};
  g_autoptr(SvService) service = hub->service = sv_service_new(&hub->service_options, &hooks, hub);
  if (!service)
    return SV_EXIT_FAILED;
  g_autoptr(GstBus) bus = gst_element_get_bus(hub->pipeline);
  gst_bus_set_sync_handler(bus, follow_at_once, hub, NULL);
  guint watch = gst_bus_add_watch(bus, on_message, hub);
  if (hub->sound.player)
    sv_player_hold(hub->sound.player, TRUE);
  if (gst_element_set_state(hub->pipeline, GST_STATE_PAUSED) &&
      gst_element_set_state(hub->pipeline, GST_STATE_PLAYING)) {
    sv_sound_start(&hub->sound);
    sv_service_run(service);
    sv_sound_stop(&hub->sound);
  } else {
    while (g_main_context_iteration(NULL, FALSE))
      ;
    hub->exit = SV_EXIT_FAILED;
  }
  sv_stop_pipeline(hub->pipeline);
  g_clear_handle_id(&hub->refresh, g_source_remove);
  g_source_remove(watch);
  return sv_sound_finish(&hub->sound, sv_service_deadline(service)) ? hub->exit : SV_EXIT_FAILED;
}

static SvExit set_up(Hub *hub, const SvElementOptions *options) {
  g_autoptr(GstElement) pipeline = hub->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
  hub->element = gst_element_factory_make("securehub", "hub");
  gst_bin_add(GST_BIN(pipeline), hub->element);
  if (!sv_element_options_apply(options, hub->element) ||
      sv_complain_of_mistakes(&hub->sound_options, hub->element))
    return SV_EXIT_USAGE;
  SvExit exit = sv_sound_attach(&hub->sound, &hub->sound_options, GST_BIN(pipeline), hub->element)
                    ? serve(hub)
                    : SV_EXIT_FAILED;
  sv_sound_finish(&hub->sound, G_MAXINT64);
  return exit;
}

static SvExit run(int argc, char **argv) {
  Hub hub = {.sound_options = {.buffer_ms = SV_USUAL_BUFFER_MS, .no_default_devices = TRUE}};
  const GOptionEntry own[] = {
      SV_SOUND_OPTIONS(&hub.sound_options), SV_SERVICE_OPTIONS(&hub.service_options), {0}};
  g_autoptr(SvElementOptions) options = sv_element_options_new("securehub", NULL, own);
  SvExit exit =
      sv_command_parse(&sv_hub_command, sv_element_options_entries(options), &argc, &argv, 0, 0)
          ? set_up(&hub, options)
          : SV_EXIT_USAGE;
  sv_sound_options_clear(&hub.sound_options);
  sv_service_options_clear(&hub.service_options);
  return exit;
}

const SvCommand sv_hub_command = {
    .name = "hub",
    .arguments = "",
    .summary = "Serve a party line, on which each caller hears all the others",
    .example = "securevoice hub --port 5004 --key-file call.key\n"
               "  securevoice call hub:5004 --key-file call.key      (on each caller's machine)",
    .common = "port key-file identity-file authorized-file listen-only-file max-callers input "
              "output play record control json",
    .takes_config = TRUE,
    .run = run,
};
