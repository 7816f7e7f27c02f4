/* Follows the call from its start to its end. */
#include "tool/call/phone.h"

#include "tool/fields.h"

enum { HANG_UP_SECONDS = 5 };

void sv_phone_hang_up(SvPhone *phone) {
  if (phone->hanging_up)
    return;
  phone->hanging_up = TRUE;
  /* To the call alone, which ends what feeds it. A source that is stuck would not take it. */
  gst_element_send_event(phone->call, gst_event_new_eos());
}

static void fail(SvPhone *phone, SvExit exit, const char *text) {
  sv_complain("%s", text);
  phone->exit = exit;
}

gboolean sv_phone_awaits_confirmation(SvPhone *phone) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&phone->lock);
  return phone->code && phone->in_call && !phone->confirmed;
}

gboolean sv_phone_confirm(SvPhone *phone) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&phone->lock);
  if (!phone->code || !phone->in_call || phone->confirmed)
    return FALSE;
  phone->confirmed = TRUE;
  sv_player_hold(phone->sound.player, FALSE);
  return TRUE;
}

static void hold_for_new_code(SvPhone *phone, const char *code) {
  if (!code[0] || g_strcmp0(code, phone->code) == 0)
    return;
  g_free(phone->code);
  phone->code = g_strdup(code);
  phone->confirmed = FALSE;
  sv_player_hold(phone->sound.player, TRUE);
}

/* On the link's thread, so that a recording has the first syllable and a file no head start. */
static GstBusSyncReply follow_link_at_once(GstBus *bus G_GNUC_UNUSED, GstMessage *message,
                                           gpointer user) {
  SvPhone *phone = user;
  if (!gst_message_has_name(message, "securevoice-link"))
    return GST_BUS_PASS;
  const GstStructure *link = gst_message_get_structure(message);
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&phone->lock);
  gboolean in_call = sv_says(link, "state", "secured") || sv_says(link, "state", "interrupted");
  gboolean is_new =
      in_call && (!phone->in_call || (phone->call_is_over && sv_says(link, "reason", "handshake")));
  phone->call_is_over = !is_new && (phone->call_is_over || sv_says(link, "reason", "hang-up"));
  phone->in_call = in_call;
  if (phone->sound.recorder)
    sv_recorder_follow_call(phone->sound.recorder, in_call, is_new);
  if (phone->sound.player) {
    hold_for_new_code(phone, gst_structure_get_string(link, "code"));
    sv_player_set_heard(phone->sound.player, sv_says(link, "state", "secured"));
  }
  return GST_BUS_PASS;
}

/* A caller that has been sent away is refused from then on. */
static gboolean is_sent_away(SvPhone *phone, const GstStructure *link) {
  gboolean persistent;
  g_autofree char *peer = NULL;
  g_object_get(phone->call, "persistent", &persistent, "peer", &peer, NULL);
  return peer && !persistent &&
         (sv_says(link, "reason", "kicked") || sv_says(link, "reason", "replaced"));
}

static void follow_link(SvPhone *phone, const GstStructure *link) {
  if (is_sent_away(phone, link))
    sv_phone_hang_up(phone);
  gboolean rang = phone->ringing;
  phone->ringing = sv_says(link, "state", "ringing");
  phone->peer_is_silent = sv_says(link, "state", "interrupted") || sv_says(link, "state", "lost");
  if (sv_says(link, "reason", "hang-up") || sv_says(link, "reason", "handshake"))
    phone->peer_hung_up = sv_says(link, "reason", "hang-up");
  phone->prompt =
      sv_says(link, "event", "ringing") ? "answer"
      : (rang || sv_says(link, "event", "secured")) && sv_phone_awaits_confirmation(phone)
          ? "confirm"
          : NULL;
  sv_service_refresh(phone->service);
}

static void take_error(SvPhone *phone, GstMessage *message) {
  g_autoptr(GError) error = NULL;
  gst_message_parse_error(message, &error, NULL);
  /* The first error is the cause, and the rest follow from it. */
  if (phone->exit == SV_EXIT_FAILED)
    return;
  gboolean is_players = phone->sound.player && sv_player_owns(phone->sound.player, message->src);
  g_autofree char *text =
      is_players ? g_strdup_printf("cannot use %s: %s", phone->sound_options.play, error->message)
                 : g_strdup(error->message);
  fail(phone, SV_EXIT_FAILED, text);
  /* A running call still hangs up, and finishes its recording. */
  if (!phone->playing)
    sv_service_quit(phone->service);
  sv_phone_hang_up(phone);
}

static void take_note(SvPhone *phone, GstMessage *message) {
  g_autoptr(GError) note = NULL;
  gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &note, NULL);
  /* The link's own words on answering are for pipelines and programs too. */
  if (g_strcmp0(phone->prompt, "answer") != 0)
    sv_complain("%s%s", GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING ? "warning: " : "",
                note->message);
  if (phone->prompt)
    sv_phone_prompt(phone, g_steal_pointer(&phone->prompt));
}

static void end(SvPhone *phone) {
  if (phone->sound.player && !phone->hanging_up && phone->peer_is_silent && !phone->peer_hung_up)
    fail(phone, SV_EXIT_FAILED, "the peer stopped answering before the end of the file.");
  sv_service_quit(phone->service);
}

static gboolean on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer user) {
  SvPhone *phone = user;
  GstMessageType type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_INFO || type == GST_MESSAGE_WARNING)
    take_note(phone, message);
  else if (type == GST_MESSAGE_ERROR)
    take_error(phone, message);
  else if (type == GST_MESSAGE_EOS)
    end(phone);
  else if (type == GST_MESSAGE_LATENCY)
    gst_bin_recalculate_latency(GST_BIN(phone->pipeline));
  else if (type == GST_MESSAGE_STATE_CHANGED && message->src == GST_OBJECT(phone->pipeline))
    phone->playing |= GST_STATE(phone->pipeline) == GST_STATE_PLAYING;
  else if (gst_message_has_name(message, "securevoice-link"))
    follow_link(phone, gst_message_get_structure(message));
  return G_SOURCE_CONTINUE;
}

static void wait_for_peer(SvPhone *phone) {
  g_mutex_lock(&phone->lock);
  phone->seconds_alone = phone->in_call ? 0 : phone->seconds_alone + 1;
  g_mutex_unlock(&phone->lock);
  if (phone->timeout > 0 && phone->seconds_alone == phone->timeout && !phone->hanging_up) {
    fail(phone, SV_EXIT_NO_PEER, "no peer came within --timeout.");
    sv_phone_hang_up(phone);
  }
}

static void give_up(SvPhone *phone) {
  if (phone->exit != SV_EXIT_FAILED)
    fail(phone, SV_EXIT_FAILED, "the sound output did not finish.");
  sv_service_quit(phone->service);
}

static gboolean on_second(gpointer user) {
  SvPhone *phone = user;
  guint max_delay_ms;
  sv_phone_take_stock(phone);
  wait_for_peer(phone);
  /* A call that someone is listening to outlasts its recording. */
  if (phone->sound.recorder && !phone->sound.is_heard &&
      sv_recorder_has_failed(phone->sound.recorder))
    sv_phone_hang_up(phone);
  g_object_get(phone->call, "max-delay", &max_delay_ms, NULL);
  if (phone->hanging_up && ++phone->seconds_hanging_up > HANG_UP_SECONDS + (int)max_delay_ms / 1000)
    give_up(phone);
  return G_SOURCE_CONTINUE;
}

/* The call puts out sound, or silence, for as long as it is well. */
static gboolean is_serving(void *user) {
  return g_atomic_int_and(&((SvPhone *)user)->sound.blocks, 0) != 0;
}

static void stop_on_signal(void *phone) {
  sv_phone_hang_up(phone);
}

static void converse(SvPhone *phone) {
  guint timer = g_timeout_add(1000, on_second, phone);
  sv_sound_start(&phone->sound);
  sv_phone_open_keys(phone);
  sv_service_run(phone->service);
  sv_phone_close_keys(phone);
  sv_sound_stop(&phone->sound);
  g_source_remove(timer);
  if (phone->sound.player && phone->exit != SV_EXIT_NO_PEER)
    sv_player_report(phone->sound.player);
}

SvExit sv_phone_run(SvPhone *phone) {
  static const SvServiceHooks hooks = {sv_phone_status, sv_phone_describe, is_serving,
                                       stop_on_signal,  sv_phone_commands, sv_phone_metrics};
  g_autoptr(SvService) service = phone->service =
      sv_service_new(&phone->service_options, &hooks, phone);
  if (!service)
    return SV_EXIT_FAILED;
  gboolean has_code;
  g_object_get(phone->call, "spoken-code", &has_code, NULL);
  if (phone->sound.player)
    sv_player_hold(phone->sound.player, has_code);
  g_autoptr(GstBus) bus = gst_element_get_bus(phone->pipeline);
  gst_bus_set_sync_handler(bus, follow_link_at_once, phone, NULL);
  guint watch = gst_bus_add_watch(bus, on_message, phone);
  if (gst_element_set_state(phone->pipeline, GST_STATE_PAUSED) &&
      gst_element_set_state(phone->pipeline, GST_STATE_PLAYING)) {
    converse(phone);
  } else {
    phone->hanging_up = TRUE;
    while (g_main_context_iteration(NULL, FALSE))
      ;
    phone->exit = SV_EXIT_FAILED;
  }
  sv_stop_pipeline(phone->pipeline);
  g_source_remove(watch);
  g_free(phone->code);
  return sv_sound_finish(&phone->sound, sv_service_deadline(service)) ? phone->exit
                                                                      : SV_EXIT_FAILED;
}
