#include <gst/audio/audio.h>

#include "elements/codecs/stages.h"
#include "elements/common/events.h"

typedef struct {
  GstHarness *harness;
  GstElement *encoder, *control;
  SvTime now;
} Sender;

static Sender open_sender(const char *line) {
  Sender sender = {.harness = gst_harness_new_parse(line)};
  gst_harness_use_testclock(sender.harness);
  sender.encoder = gst_bin_get_by_name(GST_BIN(sender.harness->element), "e");
  sender.control = gst_harness_find_element(sender.harness, "ratecontrol");
  gst_harness_set_src_caps_str(sender.harness, "audio/x-raw,format=" GST_AUDIO_NE(
                                                   S16) ",layout=interleaved,channels=1,rate=8000");
  return sender;
}

static void close_sender(Sender *sender) {
  gst_object_unref(sender->encoder);
  gst_object_unref(sender->control);
  gst_harness_teardown(sender->harness);
}

static gint setting(const Sender *sender, const char *name) {
  gint value;
  g_object_get(sender->encoder, name, &value, NULL);
  return value;
}

static void report(Sender *sender, int count, guint32 lost, double room) {
  for (int i = 0; i < count; i++) {
    gst_harness_set_time(sender->harness, sender->now += 500 * SV_MS);
    SvReport content = {.expected = 25, .lost = lost, .room = room, .packet_rate = 25};
    ck_assert(gst_harness_push_upstream_event(sender->harness, sv_report_event_new(&content)));
  }
}

static const char *const lines[] = {
    "waveletenc name=e ! rtpwaveletpay ! ratecontrol min-bitrate=8000 max-bitrate=32000",
    "opusenc name=e ! queue ! rtpopuspay ! ratecontrol min-bitrate=8000 max-bitrate=32000",
    "ratecontrol encoder=e min-bitrate=8000 max-bitrate=32000 ! waveletenc name=e",
};

GST_START_TEST(moves_between_its_bounds) {
  Sender sender = open_sender(lines[__i__]);
  ck_assert_int_le(setting(&sender, "bitrate"), 32000);
  report(&sender, 30, 0, 0);
  ck_assert_int_eq(setting(&sender, "bitrate"), 32000);
  report(&sender, 1, 0, 36000);
  ck_assert_int_le(setting(&sender, "bitrate"), 24000);
  ck_assert_int_gt(setting(&sender, "bitrate"), 8000);
  report(&sender, 3, 15, 14000);
  ck_assert_int_eq(setting(&sender, "bitrate"), 8000);
  ck_assert_uint_eq(counter_of(sender.control, "reports"), 34);
  ck_assert_uint_ge(counter_of(sender.control, "decreases"), 2);
  close_sender(&sender);
}
GST_END_TEST

GST_START_TEST(keeps_to_the_encoders_own_bounds) {
  Sender sender = open_sender("waveletenc name=e ! ratecontrol min-bitrate=1000 max-bitrate=99000");
  report(&sender, 60, 0, 0);
  ck_assert_int_eq(setting(&sender, "bitrate"), 64000);
  report(&sender, 5, 24, 10000);
  ck_assert_int_eq(setting(&sender, "bitrate"), 5600);
  close_sender(&sender);
}
GST_END_TEST

GST_START_TEST(never_starves_opus_into_silence) {
  Sender sender = open_sender("opusenc name=e frame-size=2.5 bitrate-type=cbr ! ratecontrol");
  report(&sender, 2, 0, 10000);
  gst_harness_push(sender.harness, gst_buffer_new_wrapped(g_malloc0(1600), 1600));
  g_autoptr(GstBuffer) frame = gst_harness_pull(sender.harness);
  ck_assert_uint_eq(gst_buffer_get_size(frame), 3);
  close_sender(&sender);
}
GST_END_TEST

GST_START_TEST(loss_alone_lowers_nothing) {
  Sender sender = open_sender("waveletenc name=e bitrate=64000 ! ratecontrol");
  report(&sender, 20, 8, 0);
  ck_assert_int_eq(setting(&sender, "bitrate"), 64000);
  close_sender(&sender);
}
GST_END_TEST

GST_START_TEST(tells_opus_the_loss_if_asked) {
  Sender sender = open_sender("opusenc name=e bitrate=24000 ! ratecontrol mode=boat");
  report(&sender, 10, 1, 0);
  ck_assert_int_eq(setting(&sender, "packet-loss-percentage"), 0);
  g_object_set(sender.control, "set-loss-percentage", TRUE, NULL);
  report(&sender, 10, 1, 0);
  ck_assert_int_eq(setting(&sender, "packet-loss-percentage"), 4);
  ck_assert_int_eq(setting(&sender, "bitrate"), 24000);
  close_sender(&sender);
}
GST_END_TEST

GST_START_TEST(survives_state_cycles) {
  cycle_states(TRUE, "audiotestsrc ! waveletenc ! ratecontrol ! fakesink");
}
GST_END_TEST

static Suite *ratecontrol_suite(void) {
  Suite *suite = suite_create("ratecontrol");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_loop_test(all, moves_between_its_bounds, 0, G_N_ELEMENTS(lines));
  tcase_add_test(all, keeps_to_the_encoders_own_bounds);
  tcase_add_test(all, never_starves_opus_into_silence);
  tcase_add_test(all, loss_alone_lowers_nothing);
  tcase_add_test(all, tells_opus_the_loss_if_asked);
  tcase_add_test(all, survives_state_cycles);
  return suite;
}

GST_CHECK_MAIN(ratecontrol)
