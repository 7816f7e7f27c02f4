#include <glib-unix.h>

#include "tool/call/mistakes.h"
#include "tool/call/status.h"
#include "tool/command.h"
#include "tool/options/element.h"

enum { USUAL_BUFFER_MS = 40, HANG_UP_SECONDS = 5 };

extern const SvCommand sv_call_command;

typedef struct {
  GstElement *pipeline, *call;
  SvSound sound;
  SvStatus status;
  int timeout, seconds_alone, seconds_hanging_up;
  gboolean playing, hanging_up, done;
  gboolean sends_file, peer_hung_up, peer_is_silent;
  SvExit exit;
} Phone;

static void hang_up(Phone *phone) {
  if (phone->hanging_up)
    return;
  phone->hanging_up = TRUE;
  /* To the call alone, which ends what feeds it. A source that is stuck would not take it. */
  gst_element_send_event(phone->call, gst_event_new_eos());
}

static gboolean on_signal(gpointer phone) {
  hang_up(phone);
  return G_SOURCE_CONTINUE;
}

static gboolean show_status(Phone *phone, gboolean last) {
  g_autoptr(GstStructure) stats = NULL;
  g_object_get(phone->call, "stats", &stats, NULL);
  return sv_status_show(&phone->status, stats, last);
}

static void fail(Phone *phone, SvExit exit, const char *text) {
  sv_status_erase(&phone->status);
  sv_complain("%s", text);
  phone->exit = exit;
}

static gboolean on_second(gpointer data) {
  Phone *phone = data;
  if (!show_status(phone, FALSE))
    hang_up(phone);
  phone->seconds_alone = g_atomic_int_get(&phone->sound.in_call) ? 0 : phone->seconds_alone + 1;
  if (phone->timeout > 0 && phone->seconds_alone == phone->timeout && !phone->hanging_up) {
    fail(phone, SV_EXIT_NO_PEER, "no peer came within --timeout.");
    hang_up(phone);
  }
  int patience = HANG_UP_SECONDS + (int)(phone->sound.most_held / GST_SECOND);
  if (phone->hanging_up && ++phone->seconds_hanging_up > patience) {
    if (phone->exit != SV_EXIT_FAILED)
      fail(phone, SV_EXIT_FAILED, "the sound output did not finish.");
    phone->done = TRUE;
  }
  return G_SOURCE_CONTINUE;
}

/* On the link's thread, so that the recorder has the first syllable. */
static GstBusSyncReply note_link(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer sound) {
  if (gst_message_has_name(message, "securevoice-link")) {
    const char *state = gst_structure_get_string(gst_message_get_structure(message), "state");
    g_atomic_int_set(&((SvSound *)sound)->in_call,
                     g_str_equal(state, "secured") || g_str_equal(state, "interrupted"));
  }
  return GST_BUS_PASS;
}

static char *error_text(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  const char *file = sv_sound_file_of(GST_MESSAGE_SRC(message));
  gst_message_parse_error(message, &error, NULL);
  return file ? g_strdup_printf("cannot use %s: %s", file, error->message)
              : g_strdup(error->message);
}

static gboolean has_reached_playing(GstMessage *message) {
  GstState state;
  gst_message_parse_state_changed(message, NULL, &state, NULL);
  return state == GST_STATE_PLAYING;
}

static void follow_peer(Phone *phone, const GstStructure *link) {
  const char *state = gst_structure_get_string(link, "state");
  const char *reason = gst_structure_get_string(link, "reason");
  phone->peer_is_silent = g_str_equal(state, "interrupted") || g_str_equal(state, "lost");
  if (g_str_equal(reason, "hang-up") || g_str_equal(reason, "handshake"))
    phone->peer_hung_up = g_str_equal(reason, "hang-up");
}

static void end(Phone *phone) {
  phone->done = TRUE;
  if (phone->sends_file && !phone->hanging_up && phone->peer_is_silent && !phone->peer_hung_up)
    fail(phone, SV_EXIT_FAILED, "the peer stopped answering before the end of the file.");
}

static gboolean on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer data) {
  Phone *phone = data;
  GstMessageType type = GST_MESSAGE_TYPE(message);
  g_autoptr(GError) note = NULL;
  if (type == GST_MESSAGE_INFO)
    gst_message_parse_info(message, &note, NULL);
  else if (type == GST_MESSAGE_WARNING)
    gst_message_parse_warning(message, &note, NULL);
  else if (type == GST_MESSAGE_LATENCY)
    gst_bin_recalculate_latency(GST_BIN(phone->pipeline));
  else if (type == GST_MESSAGE_STATE_CHANGED && message->src == GST_OBJECT(phone->pipeline))
    phone->playing = has_reached_playing(message);
  else if (gst_message_has_name(message, "securevoice-link"))
    follow_peer(phone, gst_message_get_structure(message));
  if (note) {
    sv_status_erase(&phone->status);
    sv_complain("%s%s", type == GST_MESSAGE_WARNING ? "warning: " : "", note->message);
  }
  /* The first error is the cause, and the rest follow from it. */
  if (type == GST_MESSAGE_ERROR && phone->exit != SV_EXIT_FAILED) {
    g_autofree char *text = error_text(message);
    fail(phone, SV_EXIT_FAILED, text);
    /* A running call still hangs up, and finishes its recording. */
    phone->done |= !phone->playing;
    hang_up(phone);
  }
  if (type == GST_MESSAGE_EOS)
    end(phone);
  return G_SOURCE_CONTINUE;
}

/* The recorder starts last, so that a mistyped option does not cost an earlier recording. */
static gboolean start(Phone *phone, const char *record) {
  return gst_element_set_state(phone->pipeline, GST_STATE_PAUSED) &&
         (!record ||
          sv_sound_record(&phone->sound, record, GST_BIN(phone->pipeline), phone->call)) &&
         gst_element_set_state(phone->pipeline, GST_STATE_PLAYING);
}

static void stop_alone(const GValue *item, gpointer unused G_GNUC_UNUSED) {
  gst_element_set_locked_state(g_value_get_object(item), TRUE);
  gst_element_set_state(g_value_get_object(item), GST_STATE_NULL);
}

/* A pipeline takes its children through each state on its way down, so one that failed to start
 * would fail again, and keep the rest from stopping. */
static void stop(GstElement *pipeline) {
  GstIterator *children = gst_bin_iterate_sorted(GST_BIN(pipeline));
  while (gst_iterator_foreach(children, stop_alone, NULL) == GST_ITERATOR_RESYNC)
    gst_iterator_resync(children);
  gst_iterator_free(children);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void converse(Phone *phone, const char *record) {
  g_autoptr(GstBus) bus = gst_element_get_bus(phone->pipeline);
  gst_bus_set_sync_handler(bus, note_link, &phone->sound, NULL);
  const guint sources[] = {
      gst_bus_add_watch(bus, on_message, phone),   g_timeout_add(1000, on_second, phone),
      g_unix_signal_add(SIGINT, on_signal, phone), g_unix_signal_add(SIGTERM, on_signal, phone),
      g_unix_signal_add(SIGHUP, on_signal, phone),
  };
  signal(SIGPIPE, SIG_IGN);
  if (start(phone, record)) {
    while (!phone->done)
      g_main_context_iteration(NULL, TRUE);
    show_status(phone, TRUE);
  } else {
    phone->hanging_up = TRUE;
    while (g_main_context_iteration(NULL, FALSE))
      ;
    phone->exit = SV_EXIT_FAILED;
  }
  stop(phone->pipeline);
  for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
    g_source_remove(sources[i]);
}

static SvExit place_call(Phone *phone, const SvElementOptions *options,
                         const SvSoundOptions *sound) {
  g_autoptr(GstElement) pipeline = phone->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
  phone->call = gst_element_factory_make("securecall", NULL);
  gst_bin_add(GST_BIN(pipeline), phone->call);
  if (!sv_element_options_apply(options, phone->call) ||
      sv_complain_of_mistakes(sound, phone->call))
    return SV_EXIT_USAGE;
  if (phone->timeout < 0) {
    sv_complain("--timeout cannot be negative.");
    return SV_EXIT_USAGE;
  }
  guint max_delay_ms;
  g_object_get(phone->call, "max-delay", &max_delay_ms, NULL);
  phone->sound.most_held = max_delay_ms * GST_MSECOND;
  phone->sends_file = sound->play != NULL;
  if (!sv_sound_attach(sound, GST_BIN(pipeline), phone->call))
    return SV_EXIT_FAILED;
  converse(phone, sound->record);
  return phone->exit;
}

static SvExit run(int argc, char **argv) {
  Phone phone = {0};
  SvSoundOptions sound = {.buffer_ms = USUAL_BUFFER_MS};
  const GOptionEntry own[] = {
      {"play", 0, 0, G_OPTION_ARG_FILENAME, &sound.play,
       "Send this sound file and hang up; no sound device is opened", "FILE"},
      {"record", 0, 0, G_OPTION_ARG_FILENAME, &sound.record,
       "Write what the peer says to this WAV file; no sound device is opened", "FILE"},
      {"source", 0, 0, G_OPTION_ARG_FILENAME, &sound.source,
       "Another microphone, as for gst-launch: 'alsasrc device=hw:1'", "ELEMENTS"},
      {"sink", 0, 0, G_OPTION_ARG_FILENAME, &sound.sink, "Another loudspeaker, likewise",
       "ELEMENTS"},
      {"buffer", 0, 0, G_OPTION_ARG_INT, &sound.buffer_ms,
       "The default sound devices' buffers, in ms (8 to 1000; default 40)", "N"},
      {"no-echo-cancel", 0, 0, G_OPTION_ARG_NONE, &sound.no_echo_cancel,
       "Leave out webrtcdsp, for headphones or music", NULL},
      {"timeout", 0, 0, G_OPTION_ARG_INT, &phone.timeout,
       "Exit with code 3 after this long without a peer (default: never)", "SECONDS"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &phone.status.json,
       "Print the call's figures each second, as a line of JSON", NULL},
      {0}};
  g_autoptr(SvElementOptions) options = sv_element_options_new("securecall", NULL, own);
  SvExit exit = SV_EXIT_USAGE;
  if (sv_command_parse(&sv_call_command, sv_element_options_entries(options), &argc, &argv, 0, 0))
    exit = place_call(&phone, options, &sound);
  g_free(sound.play);
  g_free(sound.record);
  g_free(sound.source);
  g_free(sound.sink);
  return exit;
}

const SvCommand sv_call_command = {
    .name = "call",
    .arguments = "",
    .summary = "Make or take a call, on the sound devices or on files",
    .example = "securevoice call --port 5004 --key-file call.key\n"
               "  securevoice call --peer studio:5004 --key-file call.key",
    .run = run,
};
