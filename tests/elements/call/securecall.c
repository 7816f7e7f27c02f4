#include "config.h"
#include "elements/call/pair.h"

/* Sizes are the codec's bytes, with 12 of RTP and 20 of the cipher. */
static const struct {
  const char *settings;
  gsize size;
} codecs[] = {
    {"codec=opus", 80},
    {"frame-size=2.5 bitrate=96000", 30},
    {"frame-size=60 bitrate=16000", 120},
    {"codec=wavelet bitrate=6800", 34},
#if HAVE_SPANDSP
    {"codec=pcmu", 160},
    {"codec=pcma frame-size=10", 80},
    {"codec=lpc10", 7},
    {"codec=dvi4 frame-size=40", 164},
    {"codec=g722", 160},
    {"codec=gsm", 33},
#endif
};

GST_START_TEST(each_codec_is_heard_in_packets_of_its_size) {
  Pair pair;
  g_autofree char *settings = g_strconcat("rate-control=fixed ", codecs[__i__].settings, NULL);
  start_call(&pair, TONE " wave=saw freq=150 ! audio/x-raw,format=F32LE,channels=2", settings);
  close_pair(&pair);
  ck_assert_uint_eq(pair.most_size, codecs[__i__].size + 32);
}
GST_END_TEST

GST_START_TEST(mute_is_silent_and_does_not_show_in_sizes) {
  Pair pair;
  start_call(&pair, TONE " ! audio/x-raw,format=U8,rate=11025", "rate-control=fixed");
  g_object_set(pair.talker, "mute", TRUE, NULL);
  guint64 before = counter_of(pair.listener, "received");
  WAIT_UNTIL(&pair, pair.silent_blocks >= BLOCKS && pair.packets > before + 40);
  g_object_set(pair.talker, "mute", FALSE, NULL);
  hear_tone(&pair);
  close_pair(&pair);
  ck_assert_uint_eq(pair.least_size, pair.most_size);
}
GST_END_TEST

/* Only a packet with FEC in it lets the listener recover the one before. */
GST_START_TEST(fec_reaches_a_peer_that_loses_packets) {
  Pair pair;
  /* Opus sends none for a steady tone, which it takes for the background. */
  make_pair(&pair, TONE " wave=ticks tick-interval=300000000 freq=200 sine-periods-per-tick=40",
            "rate-control=fixed repair=off");
  g_object_set(pair.listener, "min-delay", 60, NULL);
  pair.drop_one_in = 5;
  play(&pair);
  WAIT_UNTIL(&pair, counter_of(pair.listener, "recovered") >= 5);
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(a_new_bitrate_shows_on_the_wire) {
  Pair pair;
  start_call(&pair, TONE, "");
  g_object_set(pair.talker, "bitrate", 48000, NULL);
  gst_util_set_object_arg(G_OBJECT(pair.talker), "rate-control", "fixed");
  WAIT_UNTIL(&pair, pair.most_size == 120 + 32);
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(no_bitrate_is_used_that_carries_no_audio) {
  Pair pair;
  g_autoptr(GError) error = NULL;
  make_pair(&pair, TONE, "frame-size=2.5 bitrate=8000");
  ck_assert(!gst_element_set_state(pair.pipeline, GST_STATE_PLAYING));
  g_autoptr(GstMessage) refusal =
      gst_bus_pop_filtered(GST_ELEMENT_BUS(pair.pipeline), GST_MESSAGE_ERROR);
  gst_message_parse_error(refusal, &error, NULL);
  ck_assert_msg(strstr(error->message, "from 9600"), "%s", error->message);
  gst_element_set_state(pair.pipeline, GST_STATE_NULL);
  g_object_set(pair.talker, "bitrate", 64000, NULL);
  play(&pair);
  hear_tone(&pair);
  g_object_set(pair.talker, "bitrate", 4000, NULL);
  WAIT_UNTIL(&pair, pair.least_size < 20 + 32);
  close_pair(&pair);
  ck_assert_uint_eq(pair.least_size, 3 + 32);
}
GST_END_TEST

GST_START_TEST(has_the_channels_properties_and_speaks_in_its_own_name) {
  Pair pair;
  guint count, interval;
  start_call(&pair, TONE, "rekey-interval=200");
  g_autoptr(GstElement) channel = gst_bin_get_by_name(GST_BIN(pair.talker), "call-channel");
  g_autofree GParamSpec **specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(channel), &count);
  for (guint i = 0; i < count; i++)
    ck_assert(g_object_class_find_property(G_OBJECT_GET_CLASS(pair.talker), specs[i]->name));
  g_autofree guint *signals = g_signal_list_ids(G_OBJECT_TYPE(channel), &count);
  for (guint i = 0; i < count; i++) {
    GSignalQuery signal;
    g_signal_query(signals[i], &signal);
    if (signal.signal_flags & G_SIGNAL_ACTION)
      ck_assert(g_signal_lookup(signal.signal_name, G_OBJECT_TYPE(pair.talker)));
  }
  g_object_get(channel, "rekey-interval", &interval, NULL);
  ck_assert_uint_eq(interval, 200);
  g_autoptr(GstBus) bus = gst_element_get_bus(pair.pipeline);
  g_autoptr(GstMessage) news = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
  ck_assert(gst_message_has_name(news, "securevoice-link"));
  ck_assert(news->src == GST_OBJECT(pair.talker) || news->src == GST_OBJECT(pair.listener));
  ck_assert_uint_gt(counter_of(pair.talker, "sent"), 0);
  ck_assert_uint_eq(counter_of(pair.listener, "links"), 1);
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(calls_again_after_a_hang_up_with_another_codec) {
  Pair pair;
  start_call(&pair, TONE, "");
  for (int i = 0; i < 2; i++) {
    gst_element_send_event(i ? pair.talker : pair.listener, gst_event_new_eos());
    wait_for_end(&pair);
    gst_element_set_state(pair.pipeline, GST_STATE_READY);
    gst_util_set_object_arg(G_OBJECT(pair.talker), "codec", i ? "opus" : "wavelet");
    play(&pair);
    hear_tone(&pair);
  }
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(takes_buffer_lists_and_flushes) {
  Pair pair;
  make_pair(&pair, "identity name=mouth", "");
  g_autoptr(GstElement) mouth = gst_bin_get_by_name(GST_BIN(pair.pipeline), "mouth");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(mouth, "src");
  g_autoptr(GstCaps) caps =
      gst_caps_from_string("audio/x-raw,format=S16LE,layout=interleaved,rate=8000,channels=1");
  gint16 square[160];
  for (int i = 0; i < 160; i++)
    square[i] = i % 20 < 10 ? 10000 : -10000;
  play(&pair);
  gst_pad_push_event(pad, gst_event_new_stream_start("list"));
  gst_pad_push_event(pad, gst_event_new_caps(caps));
  for (int round = 0; round < 2; round++) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.base = gst_element_get_current_running_time(pair.talker);
    gst_pad_push_event(pad, gst_event_new_segment(&segment));
    guint64 before = counter_of(pair.listener, "received");
    GstBufferList *list = gst_buffer_list_new();
    for (int i = 0; i < 12; i++) {
      GstBuffer *buffer = gst_buffer_new_memdup(square, sizeof square);
      GST_BUFFER_PTS(buffer) = i * 20 * GST_MSECOND;
      gst_buffer_list_add(list, buffer);
    }
    ck_assert_int_eq(gst_pad_push_list(pad, list), GST_FLOW_OK);
    WAIT_UNTIL(&pair, counter_of(pair.listener, "received") >= before + 10);
    gst_pad_push_event(pad, gst_event_new_flush_start());
    gst_pad_push_event(pad, gst_event_new_flush_stop(FALSE));
  }
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(is_taken_out_and_put_back_in_mid_call) {
  Pair pair;
  start_call(&pair, TONE, "");
  g_autoptr(GstElement) mouth = gst_bin_get_by_name(GST_BIN(pair.pipeline), "mouth");
  gst_element_set_state(pair.talker, GST_STATE_NULL);
  gst_element_set_state(mouth, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(pair.pipeline), pair.talker);
  WAIT_UNTIL(&pair, pair.silent_blocks >= BLOCKS);
  gst_bin_add(GST_BIN(pair.pipeline), pair.talker);
  ck_assert(gst_element_link(mouth, pair.talker));
  ck_assert(gst_element_sync_state_with_parent(pair.talker));
  ck_assert(gst_element_sync_state_with_parent(mouth));
  hear_tone(&pair);
  close_pair(&pair);
}
GST_END_TEST

GST_START_TEST(a_seek_is_followed_in_real_time) {
  Pair pair;
  start_call(&pair, "audiotestsrc samplesperbuffer=441", "");
  WAIT_UNTIL(&pair, pair.packets >= 50);
  GstClockTime sought = gst_util_get_timestamp();
  ck_assert(gst_element_seek(pair.talker, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                             GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, GST_SECOND));
  wait_for_end(&pair);
  ck_assert_uint_gt(gst_util_get_timestamp() - sought, 900 * GST_MSECOND);
  close_pair(&pair);
}
GST_END_TEST

/* Four seconds are longer than missing media takes to be named. */
GST_START_TEST(a_pause_raises_no_alarm_and_keeps_no_stale_sound) {
  Pair pair;
  start_call(&pair, TONE, "rekey-interval=200");
  g_autoptr(GstElement) channel = gst_bin_get_by_name(GST_BIN(pair.listener), "call-channel");
  g_autoptr(GstBus) bus = gst_element_get_bus(pair.pipeline);
  gst_element_set_state(pair.listener, GST_STATE_PAUSED);
  guint64 before = counter_of(channel, "datagrams-dropped");
  WAIT_UNTIL(&pair, counter_of(channel, "datagrams-dropped") >= before + 200);
  guint64 sent = counter_of(pair.talker, "sent"), received = counter_of(pair.listener, "received");
  gst_element_set_state(pair.listener, GST_STATE_PLAYING);
  hear_tone(&pair);
  received = counter_of(pair.listener, "received") - received;
  ck_assert_uint_le(received, counter_of(pair.talker, "sent") - sent + 30);
  for (GstMessage *news; (news = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT));
       gst_message_unref(news))
    ck_assert(g_strcmp0(gst_structure_get_string(gst_message_get_structure(news), "reason"),
                        "no-media") != 0);
  close_pair(&pair);
}
GST_END_TEST

static gint meddling;

static gpointer meddle(gpointer call) {
  for (int i = 0; g_atomic_int_get(&meddling); i++) {
    g_object_set(call, "bitrate", 8000 + i % 9 * 4000, "mute", i % 2, "codec", i / 7 % 2, NULL);
    counter_of(call, "sent");
    g_usleep(200);
  }
  return NULL;
}

GST_START_TEST(survives_state_cycles_and_changes_from_another_thread) {
  Pair pair;
  make_pair(&pair, TONE, "");
  meddling = TRUE;
  GThread *thread = g_thread_new("meddle", meddle, pair.talker);
  for (int i = 0; i < 200; i++) {
    play(&pair);
    ck_assert(gst_element_get_state(pair.pipeline, NULL, NULL, GST_CLOCK_TIME_NONE));
    if (i % 3 == 0)
      gst_element_send_event(pair.pipeline, gst_event_new_eos());
    gst_element_set_state(pair.pipeline, i % 2 ? GST_STATE_NULL : GST_STATE_READY);
  }
  g_atomic_int_set(&meddling, FALSE);
  g_thread_join(thread);
  g_object_set(pair.talker, "mute", FALSE, NULL);
  play(&pair);
  hear_tone(&pair);
  close_pair(&pair);
}
GST_END_TEST

static Suite *securecall_suite(void) {
  Suite *suite = suite_create("securecall");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_loop_test(all, each_codec_is_heard_in_packets_of_its_size, 0, G_N_ELEMENTS(codecs));
  tcase_add_test(all, mute_is_silent_and_does_not_show_in_sizes);
  tcase_add_test(all, fec_reaches_a_peer_that_loses_packets);
  tcase_add_test(all, a_new_bitrate_shows_on_the_wire);
  tcase_add_test(all, no_bitrate_is_used_that_carries_no_audio);
  tcase_add_test(all, has_the_channels_properties_and_speaks_in_its_own_name);
  tcase_add_test(all, calls_again_after_a_hang_up_with_another_codec);
  tcase_add_test(all, takes_buffer_lists_and_flushes);
  tcase_add_test(all, a_seek_is_followed_in_real_time);
  tcase_add_test(all, a_pause_raises_no_alarm_and_keeps_no_stale_sound);
  tcase_add_test(all, is_taken_out_and_put_back_in_mid_call);
  tcase_add_test(all, survives_state_cycles_and_changes_from_another_thread);
  return suite;
}

GST_CHECK_MAIN(securecall)
