/* What the user can do during a call, by key or by `securevoice ctl`. */
#include "core/error.h"
#include "tool/call/phone.h"
#include "tool/service/keyboard.h"

enum { TALK_KEY_INTERVAL_MS = 50 };

static gboolean is_set(SvPhone *phone, const char *property) {
  gboolean value;
  g_object_get(phone->call, property, &value, NULL);
  return value;
}

static gboolean set_mute(SvPhone *phone, gboolean mute) {
  g_object_set(phone->call, "mute", mute, NULL);
  return TRUE;
}

static gboolean mute(void *phone, char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  return set_mute(phone, TRUE);
}

static gboolean unmute(void *phone, char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  return set_mute(phone, FALSE);
}

static gboolean answer(void *user, char **arguments G_GNUC_UNUSED, GError **error) {
  SvPhone *phone = user;
  gboolean answered = FALSE;
  if (phone->ringing)
    g_signal_emit_by_name(phone->call, "answer", &answered);
  return answered || sv_fail(error, "Nobody is waiting to be answered.");
}

static gboolean confirm(void *phone, char **arguments G_GNUC_UNUSED, GError **error) {
  return sv_phone_confirm(phone) || sv_fail(error, "No code is waiting to be confirmed.");
}

/* A listener that takes one call after another, or turns a caller away, goes on listening. */
static gboolean hang_up(void *user, char **arguments G_GNUC_UNUSED, GError **error) {
  SvPhone *phone = user;
  gboolean had_peer = TRUE;
  if (is_set(phone, "persistent") || phone->ringing)
    g_signal_emit_by_name(phone->call, "hang-up", &had_peer);
  else
    sv_phone_hang_up(phone);
  return had_peer || sv_fail(error, "There is no call to hang up.");
}

const SvServiceCommand sv_phone_commands[] = {
    {"mute", NULL, mute},       {"unmute", NULL, unmute},   {"answer", NULL, answer},
    {"confirm", NULL, confirm}, {"hang-up", NULL, hang_up}, {0},
};

static gboolean watch_talk_key(gpointer user) {
  SvPhone *phone = user;
  if (sv_talk_key_was_released(&phone->talk_key, g_get_monotonic_time() * SV_US))
    set_mute(phone, TRUE);
  return G_SOURCE_CONTINUE;
}

static void press(void *user, char key) {
  SvPhone *phone = user;
  if (key == 'm' || key == 'M')
    set_mute(phone, !is_set(phone, "mute"));
  else if (key == ' ' && phone->push_to_talk)
    set_mute(phone, !sv_talk_key_press(&phone->talk_key, !is_set(phone, "mute"),
                                       g_get_monotonic_time() * SV_US));
  else if (key == '\n' && phone->ringing)
    answer(phone, NULL, NULL);
  else if (key == '\n')
    sv_phone_confirm(phone);
  sv_service_refresh(phone->service);
}

static gboolean sound_comes_from_standard_input(const SvSoundOptions *sound) {
  return (sound->source &&
          (strstr(sound->source, "fdsrc") || strstr(sound->source, "/dev/stdin"))) ||
         g_strcmp0(sound->play, "/dev/stdin") == 0;
}

void sv_phone_open_keys(SvPhone *phone) {
  phone->talk_key = (SvTalkKey){.last_press = SV_LONG_AGO};
  phone->has_keys =
      !sound_comes_from_standard_input(&phone->sound_options) &&
      sv_keyboard_open(press, phone, phone->push_to_talk || is_set(phone, "spoken-code"));
  if (!phone->push_to_talk)
    return;
  phone->talk_timer = g_timeout_add(TALK_KEY_INTERVAL_MS, watch_talk_key, phone);
  sv_complain("you are muted. Hold the space bar to talk, or tap it to stay open.");
}

void sv_phone_close_keys(SvPhone *phone) {
  g_clear_handle_id(&phone->talk_timer, g_source_remove);
  sv_keyboard_close();
}

void sv_phone_prompt(SvPhone *phone, const char *command) {
  const char *control = phone->service_options.control;
  g_autofree char *by_socket =
      control ? g_strdup_printf("%srun 'securevoice ctl %s %s'", phone->has_keys ? ", or " : "",
                                control, command)
              : NULL;
  g_autofree char *how = g_strconcat(phone->has_keys ? "press Enter"
                                     : control       ? ""
                                                     : "start again with --control",
                                     by_socket, NULL);
  if (g_str_equal(command, "answer"))
    sv_complain("a call is ringing, and hears nothing yet. To answer it, %s.%s", how,
                phone->has_keys || control ? "" : " --auto-answer answers everyone.");
  else
    sv_complain(
        "%s waits until you have compared the code. If it is the same at the other end, %s.",
        phone->sound_options.play, how);
}
