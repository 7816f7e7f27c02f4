/* A securehub and its callers in one pipeline, on loopback. Each party hums a pitch of its own. */
#include <math.h>

#include "elements/codecs/stages.h"
#include "elements/key.h"
#include "free_port.h"

#define KEY "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\n"
#define HUM "audiotestsrc is-live=true samplesperbuffer=441 volume=0.1 freq=%d ! "
#define EAR " ! audio/x-raw,format=F32LE,rate=48000,channels=1 ! fakesink name=ear%d async=false "
enum { MOST_PARTIES = 4, RATE = 48000, WINDOW = RATE / 10, HUB = 0 };
static const int pitches[MOST_PARTIES] = {310, 530, 870, 1430};

typedef struct {
  GstElement *pipeline, *hub;
  guint port;
  GMutex lock;
  GCond changed;
  GArray *heard[MOST_PARTIES];
  GString *news; /* a line for each of the hub's messages and each warning */
} Party;

static Party party;

/* The condition is tried at each block and message, and check's own timeout ends a vain wait. */
#define WAIT_UNTIL(condition)                                                                      \
  for (g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&party.lock); !(condition);)            \
  g_cond_wait(&party.changed, &party.lock)

static GstPadProbeReturn hear(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer heard) {
  GstMapInfo map;
  gst_buffer_map(info->data, &map, GST_MAP_READ);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&party.lock);
  g_array_append_vals(heard, map.data, map.size / sizeof(float));
  gst_buffer_unmap(info->data, &map);
  g_cond_signal(&party.changed);
  return GST_PAD_PROBE_OK;
}

/* How loud one party hears another just now, against how loud that hums. */
static double level_db(int ear, int mouth) {
  const GArray *heard = party.heard[ear];
  double real = 1e-9, imaginary = 0;
  for (int i = 0; i < WINDOW && heard->len >= WINDOW; i++) {
    double sample = g_array_index(heard, float, heard->len - WINDOW + i);
    sample *= 1 - cos(2 * G_PI * i / WINDOW);
    real += sample * cos(2 * G_PI * pitches[mouth] * i / RATE);
    imaginary += sample * sin(2 * G_PI * pitches[mouth] * i / RATE);
  }
  return 20 * log10(hypot(real, imaginary) * 2 / WINDOW / 0.1);
}

static gboolean hears(int ear, int mouth) {
  return fabs(level_db(ear, mouth)) < 2;
}

static gboolean hears_all_others(int ear, int parties) {
  for (int mouth = 0; mouth < parties; mouth++)
    if (mouth == ear ? level_db(ear, mouth) > -30 : !hears(ear, mouth))
      return FALSE;
  return TRUE;
}

static GstBusSyncReply note(GstBus *bus G_GNUC_UNUSED, GstMessage *message,
                            gpointer unused G_GNUC_UNUSED) {
  const GstStructure *fields = gst_message_get_structure(message);
  g_autoptr(GError) warning = NULL;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&party.lock);
  if (gst_message_has_name(message, "securevoice-hub"))
    g_string_append_printf(party.news, "%s %s\n", gst_structure_get_string(fields, "event"),
                           gst_structure_get_string(fields, "peer"));
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning(message, &warning, NULL);
    g_string_append_printf(party.news, "%s\n", warning->message);
  }
  g_cond_signal(&party.changed);
  return GST_BUS_PASS;
}

static GstElement *named(const char *format, int number) {
  g_autofree char *name = g_strdup_printf(format, number);
  return gst_bin_get_by_name(GST_BIN(party.pipeline), name);
}

static void start(const char *line) {
  party.pipeline = parse_pipeline(line);
  party.hub = named("party%d", HUB);
  party.news = g_string_new(NULL);
  for (int i = 0; i < MOST_PARTIES; i++) {
    g_autoptr(GstElement) end = named("party%d", i);
    g_autoptr(GstElement) ear = named("ear%d", i);
    party.heard[i] = g_array_new(FALSE, FALSE, sizeof(float));
    if (end)
      give_key(end, KEY);
    if (ear)
      gst_pad_add_probe(ear->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, hear, party.heard[i], NULL);
  }
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(party.pipeline), note, NULL, NULL);
  ck_assert(gst_element_set_state(party.pipeline, GST_STATE_PLAYING));
}

/* One string of settings for the hub, and one for each caller. */
static void start_party(const char *const *settings) {
  g_autoptr(GString) line = g_string_new(NULL);
  party.port = free_port();
  for (int i = 0; settings[i]; i++)
    g_string_append_printf(line, HUM "%s%u name=party%d address=127.0.0.1 %s" EAR, pitches[i],
                           i == HUB ? "securehub port=" : "securecall peer=127.0.0.1:", party.port,
                           i, settings[i], i);
  start(line->str);
}
#define START_PARTY(...) start_party((const char *[]){__VA_ARGS__, NULL})

static void stop(void) {
  ck_assert(!gst_bus_pop_filtered(GST_ELEMENT_BUS(party.pipeline), GST_MESSAGE_ERROR));
  gst_element_set_state(party.pipeline, GST_STATE_NULL);
  gst_object_unref(party.hub);
  gst_object_unref(party.pipeline);
  g_string_free(party.news, TRUE);
  for (int i = 0; i < MOST_PARTIES; i++)
    g_array_unref(party.heard[i]);
}

static char *address_of(int caller) {
  g_autoptr(GstElement) call = named("party%d", caller);
  g_autoptr(GstStructure) stats = NULL;
  guint port;
  g_object_get(call, "stats", &stats, NULL);
  gst_structure_get_uint(stats, "port", &port);
  return g_strdup_printf("127.0.0.1:%u", port);
}

static void await_news(const char *event, const char *address) {
  g_autofree char *line = g_strdup_printf("%s %s\n", event, address);
  WAIT_UNTIL(strstr(party.news->str, line));
}

static void set_on(int number, const char *property, gboolean value) {
  g_autoptr(GstElement) end = named("party%d", number);
  g_object_set(end, property, value, NULL);
}

static void end_party(int number) {
  g_autoptr(GstElement) end = named("party%d", number);
  gst_element_send_event(end, gst_event_new_eos());
}

GST_START_TEST(each_hears_everyone_but_itself) {
  START_PARTY("", "frame-size=5", "codec=pcmu frame-size=60", "profile=music");
  for (int ear = 0; ear < MOST_PARTIES; ear++)
    WAIT_UNTIL(hears_all_others(ear, MOST_PARTIES));
  set_on(HUB, "mute", TRUE);
  WAIT_UNTIL(level_db(1, HUB) < -30 && hears(1, 2));
  stop();
}
GST_END_TEST

GST_START_TEST(messages_tell_who_comes_talks_and_goes) {
  START_PARTY("", "mute=true");
  WAIT_UNTIL(hears(1, HUB));
  g_autofree char *who = address_of(1);
  set_on(1, "mute", FALSE);
  await_news("talking", who);
  set_on(1, "mute", TRUE);
  await_news("quiet", who);
  g_autoptr(GstElement) call = named("party%d", 1);
  gst_element_set_locked_state(call, TRUE);
  end_party(1);
  gst_element_set_state(call, GST_STATE_NULL);
  await_news("left", who);
  const char *news = party.news->str;
  ck_assert(g_str_has_prefix(news, "joined") && strstr(news, "talking") < strstr(news, "quiet"));
  gst_bus_set_flushing(GST_ELEMENT_BUS(party.pipeline), TRUE);
  stop();
}
GST_END_TEST

static gboolean set_gain(const char *who, double db) {
  gboolean done;
  g_signal_emit_by_name(party.hub, "set-gain", who, db, &done);
  return done;
}

GST_START_TEST(gain_and_kick_act_on_one_caller) {
  gboolean done;
  START_PARTY("", "", "");
  WAIT_UNTIL(hears_all_others(2, 3));
  g_autofree char *who = address_of(1);
  ck_assert(!set_gain("nobody", 0) && !set_gain("", 0) && !set_gain(NULL, 0));
  ck_assert(!set_gain(who, 21) && !set_gain(who, NAN) && set_gain(who, -12));
  WAIT_UNTIL(fabs(level_db(2, 1) + 12) < 1 && hears(2, HUB));
  ck_assert(set_gain(who, -INFINITY));
  WAIT_UNTIL(level_db(HUB, 1) < -50 && hears(HUB, 2) && hears(1, 2));
  ck_assert(set_gain(who, 0));
  WAIT_UNTIL(hears(2, 1));
  g_signal_emit_by_name(party.hub, "kick", who, &done);
  ck_assert(done);
  await_news("left", who);
  WAIT_UNTIL(level_db(1, 2) < -60 && level_db(2, 1) < -30 && hears(2, HUB));
  /* It goes on dialling, every 200 ms. */
  guint since = 0;
  WAIT_UNTIL((since = party.heard[1]->len) > 0);
  WAIT_UNTIL(party.heard[1]->len > since + 3 * RATE / 2);
  WAIT_UNTIL(level_db(1, 2) < -60);
  WAIT_UNTIL(!strstr(strstr(party.news->str, "left"), "joined"));
  stop();
}
GST_END_TEST

GST_START_TEST(stats_list_the_callers) {
  START_PARTY("", "", "mute=true");
  WAIT_UNTIL(hears(2, 1) && hears(2, HUB) && party.heard[2]->len > 3 * RATE / 2);
  g_autoptr(GstStructure) stats = NULL;
  g_autofree char *talker = address_of(1);
  g_object_get(party.hub, "stats", &stats, NULL);
  const GValue *callers = gst_structure_get_value(stats, "callers");
  guint decoders = 0;
  gst_structure_get_uint(stats, "decoders", &decoders);
  ck_assert_msg(decoders == 1, "the muted caller's level should spare it a decoder");
  ck_assert_int_eq(gst_value_array_get_size(callers), 2);
  for (guint i = 0; i < 2; i++) {
    const GstStructure *caller = gst_value_get_structure(gst_value_array_get_value(callers, i));
    gboolean talks = g_str_equal(gst_structure_get_string(caller, "peer"), talker), talking, muted;
    double level, loss, delay;
    ck_assert(gst_structure_get(caller, "level-db", G_TYPE_DOUBLE, &level, "loss", G_TYPE_DOUBLE,
                                &loss, "delay", G_TYPE_DOUBLE, &delay, "talking", G_TYPE_BOOLEAN,
                                &talking, "muted", G_TYPE_BOOLEAN, &muted, NULL));
    ck_assert(talking == talks && muted == !talks && delay > 0);
    g_assert_cmpfloat_with_epsilon(level, talks ? -23 : -100, 3);
  }
  stop();
}
GST_END_TEST

GST_START_TEST(one_caller_too_many_is_told_so) {
  START_PARTY("max-callers=1", "", "");
  WAIT_UNTIL(strstr(party.news->str, "the hub is full") && (hears(1, HUB) || hears(2, HUB)));
  WAIT_UNTIL(MIN(level_db(1, HUB), level_db(2, HUB)) < -60);
  stop();
}
GST_END_TEST

GST_START_TEST(a_caller_in_an_unknown_format_still_listens) {
  guint port = free_port();
  g_autofree char *line = g_strdup_printf(
      HUM "securehub name=party0 address=127.0.0.1 port=%u "
          "boatchannel name=party1 address=127.0.0.1 peer=127.0.0.1:%u " HUM
          "boatenc ! party1.sink_0 party1.src_0 ! boatdec ! voiceplayout ! audioconvert" EAR,
      pitches[HUB], port, port, pitches[1], 1);
  start(line);
  WAIT_UNTIL(strstr(party.news->str, "cannot decode") && hears(1, HUB));
  stop();
}
GST_END_TEST

static void await_eos(void) {
  g_autoptr(GstMessage) last = gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(party.pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  ck_assert_int_eq(GST_MESSAGE_TYPE(last), GST_MESSAGE_EOS);
}

static const char *const around[][2] = {
    {"", ""},
    {"audiotestsrc is-live=true !", ""},
    {"", "! fakesink"},
    {"audiotestsrc !", "! audio/x-raw,rate=8000,channels=6 ! fakesink sync=true"},
    {"audiotestsrc num-buffers=2 !", ""},
};

GST_START_TEST(only_the_application_ends_it) {
  g_autofree char *line = g_strdup_printf("%s securehub name=party0 address=127.0.0.1 port=%u %s "
                                          "audiotestsrc is-live=true" EAR,
                                          around[__i__][0], free_port(), around[__i__][1], 1);
  start(line);
  WAIT_UNTIL(party.heard[1]->len > RATE / 3);
  ck_assert(gst_element_send_event(party.pipeline, gst_event_new_eos()));
  await_eos();
  stop();
}
GST_END_TEST

GST_START_TEST(a_file_is_played_in_real_time_and_the_calls_outlast_it) {
  guint port = free_port();
  g_autofree char *line =
      g_strdup_printf("audiotestsrc volume=0.1 freq=%d samplesperbuffer=44100 num-buffers=2 ! "
                      "securehub name=party0 address=127.0.0.1 port=%u "
                      "securecall name=party1 address=127.0.0.1 peer=127.0.0.1:%u" EAR HUM
                      "securecall name=party2 address=127.0.0.1 peer=127.0.0.1:%u",
                      pitches[HUB], port, port, 1, pitches[2], port);
  start(line);
  WAIT_UNTIL(hears(1, HUB) && party.heard[1]->len > RATE);
  WAIT_UNTIL(level_db(1, HUB) < -40 && hears(1, 2) && party.heard[1]->len > 3 * RATE);
  ck_assert(!gst_bus_pop_filtered(GST_ELEMENT_BUS(party.pipeline), GST_MESSAGE_EOS));
  stop();
}
GST_END_TEST

static Suite *securehub_suite(void) {
  Suite *suite = suite_create("securehub");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_test(all, each_hears_everyone_but_itself);
  tcase_add_test(all, messages_tell_who_comes_talks_and_goes);
  tcase_add_test(all, gain_and_kick_act_on_one_caller);
  tcase_add_test(all, stats_list_the_callers);
  tcase_add_test(all, one_caller_too_many_is_told_so);
  tcase_add_test(all, a_caller_in_an_unknown_format_still_listens);
  tcase_add_loop_test(all, only_the_application_ends_it, 0, G_N_ELEMENTS(around));
  tcase_add_test(all, a_file_is_played_in_real_time_and_the_calls_outlast_it);
  return suite;
}

GST_CHECK_MAIN(securehub)
