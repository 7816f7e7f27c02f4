/* What a call makes of real inputs: talk buttons, odd microphones, and programme sound. */
#include <math.h>

#include "config.h"
#include "elements/call/pair.h"

enum { RATE = 48000, WINDOW = RATE / 100, WINDOWS = 50 };
/* For tests of the sound itself, so that a busy machine makes no packet late. */
#define AMPLE_DELAY "min-delay", 300

static double stat_of(GstElement *call, const char *field, double unknown) {
  g_autoptr(GstStructure) stats = NULL;
  gboolean flag;
  g_object_get(call, "stats", &stats, NULL);
  gst_structure_get_double(stats, field, &unknown);
  return gst_structure_get_boolean(stats, field, &flag) ? flag : unknown;
}

static gboolean input_is(GstElement *call, const char *state) {
  g_autoptr(GstStructure) stats = NULL;
  g_object_get(call, "stats", &stats, NULL);
  return g_str_equal(gst_structure_get_string(stats, "input"), state);
}

static void set_on(Pair *pair, const char *name, const char *property, const char *value) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pair->pipeline), name);
  gst_util_set_object_arg(G_OBJECT(element), property, value);
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median level of one pitch on one side, against audiotestsrc's, over the next half second. */
static double heard_db(Pair *pair, int side, int hertz) {
  double levels[WINDOWS];
  g_mutex_lock(&pair->lock);
  g_array_set_size(pair->heard, 0);
  while (pair->heard->len < 2 * WINDOW * WINDOWS)
    g_cond_wait(&pair->changed, &pair->lock);
  for (int window = 0; window < WINDOWS; window++) {
    double real = 0, imaginary = 0;
    for (int i = 0; i < WINDOW; i++) {
      double sample = g_array_index(pair->heard, gint16, 2 * (window * WINDOW + i) + side);
      real += sample * cos(2 * G_PI * hertz * i / RATE);
      imaginary += sample * sin(2 * G_PI * hertz * i / RATE);
    }
    levels[window] = 20 * log10((hypot(real, imaginary) + 1) * 2 / WINDOW / (0.8 * 32768));
  }
  g_mutex_unlock(&pair->lock);
  qsort(levels, WINDOWS, sizeof *levels, by_value);
  return levels[WINDOWS / 2];
}

#define SPREAD(matrix, caps)                                                                       \
  TONE " freq=500 ! audio/x-raw,format=F32LE,channels=1 ! audioconvert mix-matrix=\"<" matrix      \
       ">\" ! audio/x-raw," caps
#define NO_POSITIONS " ! capssetter caps=\"audio/x-raw,channel-mask=(bitmask)0\""
#define ON "<(float)1>"
#define OFF "<(float)0>"
#define FIFTH_OF_SIX OFF "," OFF "," OFF "," OFF "," ON "," OFF

static const struct {
  const char *source, *settings;
  double db;
} microphones[] = {
    {SPREAD(FIFTH_OF_SIX, "channels=6") NO_POSITIONS, "", 0},
    {SPREAD(FIFTH_OF_SIX, "channels=6,channel-mask=(bitmask)0x3f,format=S24LE"), "", 0},
    {SPREAD(ON ",<(float)-1>", "channels=2,layout=non-interleaved"), "", 0},
    {SPREAD(ON ",<(float)0.25>," ON, "channels=3") NO_POSITIONS, "input-channel=2", -12},
};

GST_START_TEST(any_microphone_is_heard_at_its_own_level) {
  Pair pair;
  start_call(&pair, microphones[__i__].source, microphones[__i__].settings);
  g_assert_cmpfloat_with_epsilon(heard_db(&pair, 0, 500), microphones[__i__].db, 1.5);
  close_pair(&pair);
}
GST_END_TEST

static const struct {
  const char *settings;
  int hertz;
} programmes[] = {
    {"profile=music", 1000}, {"profile=music", 18000}, {"channels=2 bitrate=96000", 1000}};

GST_START_TEST(stereo_keeps_its_sides_apart) {
  Pair pair;
  int hertz = programmes[__i__].hertz;
  g_autofree char *source = g_strdup_printf(
      TONE " freq=%d ! audio/x-raw,format=F32LE,channels=1,rate=48000 ! audioconvert "
           "mix-matrix=\"<" OFF "," ON ">\" ! audio/x-raw,channels=2",
      hertz);
  start_call(&pair, source, programmes[__i__].settings);
  g_assert_cmpfloat_with_epsilon(heard_db(&pair, 1, hertz), 0, 1.5);
  g_assert_cmpfloat(heard_db(&pair, 0, hertz), <, -42);
  close_pair(&pair);
}
GST_END_TEST

static const char *const codecs[] = {"codec=opus", "codec=wavelet",
#if HAVE_SPANDSP
                                     "codec=pcmu", "codec=g722",    "codec=gsm",
                                     "codec=dvi4", "codec=lpc10"
#endif
};

static GstPadProbeReturn press_the_button(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                          gpointer unused G_GNUC_UNUSED) {
  GstClockTime ms = GST_BUFFER_PTS(info->data) / GST_MSECOND;
  return ms < 1000 || (ms >= 2500 && ms < 3300) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

GST_START_TEST(speech_after_a_pause_is_heard_at_once_and_whole) {
  Pair pair;
  make_pair(&pair, TONE " wave=saw freq=150", codecs[__i__]);
  probe(pair.pipeline, "mouth", "src", press_the_button, &pair);
  g_object_set(pair.listener, AMPLE_DELAY, NULL);
  play(&pair);
  WAIT_UNTIL(&pair, pair.heard->len > 2 * RATE * 4);
  gst_element_set_state(pair.pipeline, GST_STATE_NULL);
  int first = 0, loud = 0;
  for (int window = 230; window < 400; window++) {
    int peak = 0;
    for (int i = 0; i < 2 * WINDOW; i++)
      peak = MAX(peak, g_array_index(pair.heard, gint16, 2 * window * WINDOW + i));
    first = loud ? first : window;
    loud += peak > LOUD;
  }
  close_pair(&pair);
  ck_assert_msg(first >= 275 && first < 300, "first heard at %d0 ms", first);
  ck_assert_msg(loud >= 72, "%d0 ms of 800 were heard", loud);
}
GST_END_TEST

GST_START_TEST(mute_ramps_and_the_peer_sees_it) {
  Pair pair;
  make_pair(&pair, TONE " freq=100", "profile=music");
  g_object_set(pair.listener, AMPLE_DELAY, NULL);
  play(&pair);
  hear_tone(&pair);
  guint from = 0;
  WAIT_UNTIL(&pair, (from = pair.heard->len) > 0);
  for (int i = 0; i < 4; i++) {
    g_object_set(pair.talker, "mute", i % 2 == 0, NULL);
    WAIT_UNTIL(&pair, (i % 2 ? pair.loud_blocks : pair.silent_blocks) >= 5);
    ck_assert(stat_of(pair.listener, "peer-muted", -1) == (i % 2 == 0));
  }
  gst_element_set_state(pair.pipeline, GST_STATE_NULL);
  /* The tone itself moves by up to 343 a sample. */
  for (guint i = from; i < pair.heard->len; i++)
    ck_assert_int_lt(
        ABS(g_array_index(pair.heard, gint16, i) - g_array_index(pair.heard, gint16, i - 2)), 900);
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(stats_tell_levels_a_dead_microphone_and_dead_air) {
  Pair pair;
  start_call(&pair, TONE " volume=0.1414 ! valve name=cable", "");
  WAIT_UNTIL(&pair, fabs(stat_of(pair.talker, "level-in-db", 0) + 20) < 0.5 &&
                        fabs(stat_of(pair.listener, "level-out-db", 0) + 20) < 1.5);
  ck_assert(input_is(pair.talker, "ok") && input_is(pair.listener, "none"));
  set_on(&pair, "mouth", "wave", "silence");
  WAIT_UNTIL(&pair, input_is(pair.talker, "silent") && stat_of(pair.listener, "mos-now", 0) > 3.5);
  set_on(&pair, "cable", "drop", "true");
  WAIT_UNTIL(&pair, input_is(pair.talker, "stalled") && stat_of(pair.listener, "loss-now", 0) > 95);
  ck_assert(stat_of(pair.listener, "mos-now", 5) < 1.5);
  close_pair(&pair);
}
GST_END_TEST

static Suite *sound_suite(void) {
  Suite *suite = suite_create("the sound of securecall");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_loop_test(all, any_microphone_is_heard_at_its_own_level, 0, G_N_ELEMENTS(microphones));
  tcase_add_loop_test(all, stereo_keeps_its_sides_apart, 0, G_N_ELEMENTS(programmes));
  tcase_add_loop_test(all, speech_after_a_pause_is_heard_at_once_and_whole, 0,
                      G_N_ELEMENTS(codecs));
  tcase_add_test(all, mute_ramps_and_the_peer_sees_it);
  tcase_add_test(all, stats_tell_levels_a_dead_microphone_and_dead_air);
  return suite;
}

GST_CHECK_MAIN(sound)
