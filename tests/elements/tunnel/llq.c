#include "elements/codecs/stages.h"
#include "elements/common/events.h"
#include "elements/tunnel/stages.h"
#include "tunnel/llq-piece.h"

#define VOICE_CAPS "application/x-rtp,clock-rate=8000,encoding-name=PCMU"
#define BULK_CAPS "text/plain,note=(string)\"a, b\""

/* The voice harnesses also have the link's side. */
static GstHarness *voice_in, *bulk_in, *voice_out, *bulk_out;

static void open_all(void) {
  voice_in = gst_harness_new_with_padnames("llqmux", "voice", "src");
  bulk_in = gst_harness_new_with_element(voice_in->element, "bulk", NULL);
  gst_harness_use_testclock(voice_in);
  gst_harness_set_src_caps_str(voice_in, VOICE_CAPS);
  gst_harness_set_src_caps_str(bulk_in, BULK_CAPS);
  voice_out = gst_harness_new_with_padnames("llqdemux", "sink", "voice");
  bulk_out = gst_harness_new_with_element(voice_out->element, NULL, "bulk");
}

/* Not a fixture: gst-check waits for every task to end before it runs one's teardown. */
static void close_all(void) {
  gst_harness_teardown(bulk_in);
  gst_harness_teardown(voice_in);
  gst_harness_teardown(bulk_out);
  gst_harness_teardown(voice_out);
}

static guint8 content[70000];

static GstFlowReturn offer(GstHarness *lane, gsize size) {
  return gst_harness_push(lane, gst_buffer_new_memdup(content, size));
}

/* Takes the next datagram to the far end, and returns its size. */
static gsize relay(void) {
  GstBuffer *datagram = gst_harness_pull(voice_in);
  gsize size = gst_buffer_get_size(datagram);
  GST_BUFFER_OFFSET(datagram) = 7;
  gst_harness_set_src_caps(voice_out, gst_pad_get_current_caps(voice_in->sinkpad));
  ck_assert_int_eq(gst_harness_push(voice_out, datagram), GST_FLOW_OK);
  return size;
}

static gsize crank_and_relay(void) {
  ck_assert(gst_harness_crank_single_clock_wait(voice_in));
  return relay();
}

static void assert_output(GstHarness *lane, const char *caps_text, gsize size) {
  g_autoptr(GstBuffer) packet = gst_harness_pull(lane);
  gst_check_buffer_data(packet, content, size);
  ck_assert(!GST_BUFFER_OFFSET_IS_VALID(packet));
  g_autoptr(GstCaps) expected = gst_caps_from_string(caps_text);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(lane->sinkpad);
  ck_assert(gst_caps_is_equal(caps, expected));
}

static GstClockTime now(void) {
  return gst_clock_get_time(GST_ELEMENT_CLOCK(voice_in->element));
}

GST_START_TEST(voice_passes_between_the_pieces_of_a_bulk_packet) {
  open_all();
  offer(bulk_in, 300);
  ck_assert_uint_eq(relay(), 112);
  offer(voice_in, 31);
  ck_assert_uint_eq(crank_and_relay(), 32);
  ck_assert_uint_eq(now(), 10 * GST_MSECOND);
  assert_output(voice_out, VOICE_CAPS, 31);
  ck_assert_uint_eq(crank_and_relay(), 112);
  ck_assert_uint_eq(now(), 15 * GST_MSECOND);
  ck_assert_uint_eq(crank_and_relay(), 5 + 300 - 2 * 107);
  assert_output(bulk_out, BULK_CAPS, 300);
  g_autoptr(GstStructure) stats = NULL;
  double longest_ms = 0;
  g_object_get(voice_in->element, "stats", &stats, NULL);
  gst_structure_get_double(stats, "longest-voice-wait", &longest_ms);
  fail_unless_equals_float(longest_ms, 10);
  close_all();
}
GST_END_TEST

GST_START_TEST(new_caps_wait_for_the_packets_before_them) {
  open_all();
  offer(voice_in, 10);
  relay();
  offer(voice_in, 11);
  gst_harness_set_src_caps_str(voice_in, "audio/x-other");
  offer(voice_in, 12);
  assert_output(voice_out, VOICE_CAPS, 10);
  crank_and_relay();
  assert_output(voice_out, VOICE_CAPS, 11);
  crank_and_relay();
  assert_output(voice_out, "audio/x-other", 12);
  close_all();
}
GST_END_TEST

static gpointer offer_until_refused(gpointer unused G_GNUC_UNUSED) {
  GstFlowReturn flow;
  while ((flow = offer(bulk_in, 1500)) == GST_FLOW_OK)
    continue;
  return GINT_TO_POINTER(flow);
}

GST_START_TEST(a_flush_frees_a_held_back_source_and_spares_voice) {
  open_all();
  GThread *source = g_thread_new("bulk", offer_until_refused, NULL);
  relay();
  offer(voice_in, 31);
  gst_harness_push_event(bulk_in, gst_event_new_flush_start());
  ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(source)), GST_FLOW_FLUSHING);
  ck_assert_uint_eq(crank_and_relay(), 32);
  ck_assert_uint_eq(counter_of(voice_in->element, "bulk-pieces"), 1);
  close_all();
}
GST_END_TEST

GST_START_TEST(the_end_comes_after_both_lanes_have_drained) {
  open_all();
  offer(bulk_in, 200);
  gst_harness_push_event(bulk_in, gst_event_new_eos());
  relay();
  offer(voice_in, 31);
  gst_harness_push_event(voice_in, gst_event_new_eos());
  crank_and_relay();
  crank_and_relay();
  assert_output(bulk_out, BULK_CAPS, 200);
  for (int copy = 0; copy < 5; copy++)
    ck_assert_uint_eq(crank_and_relay(), SV_LLQ_TALLY_SIZE);
  for (GstEventType type = GST_EVENT_UNKNOWN; type != GST_EVENT_EOS;) {
    g_autoptr(GstEvent) event = gst_harness_pull_event(voice_in);
    type = GST_EVENT_TYPE(event);
  }
  close_all();
}
GST_END_TEST

GST_START_TEST(a_new_link_is_not_counted_for_the_stages_upstream) {
  open_all();
  while (gst_harness_upstream_events_in_queue(voice_in))
    gst_event_unref(gst_harness_pull_upstream_event(voice_in));
  gst_harness_push_upstream_event(voice_in, sv_new_link_event_new(GST_EVENT_CUSTOM_UPSTREAM));
  g_autoptr(GstEvent) event = gst_harness_pull_upstream_event(voice_in);
  ck_assert(sv_is_new_link_event(event) && !sv_new_link_event_is_counted(event));
  close_all();
}
GST_END_TEST

GST_START_TEST(bad_input_is_refused) {
  open_all();
  ck_assert_int_eq(offer(bulk_in, 65536), GST_FLOW_ERROR);
  ck_assert_int_eq(offer(voice_in, 16384), GST_FLOW_OK);
  ck_assert_uint_eq(counter_of(voice_in->element, "voice-dropped"), 1);
  gst_harness_set_src_caps_str(voice_out, SV_LLQ_CAPS ",voice=(string)\"1 bad\",bulk=7,bulk-=1");
  ck_assert(!gst_pad_has_current_caps(voice_out->sinkpad));
  gst_harness_set_src_caps_str(voice_out, SV_LLQ_CAPS ",voice=audio/x-raw-int");
  ck_assert(!gst_pad_has_current_caps(voice_out->sinkpad));
  gst_harness_push(voice_out, gst_buffer_new());
  gst_harness_push(voice_out, gst_buffer_new_memdup("\x20..", 3));
  gst_harness_push(voice_out, gst_buffer_new_memdup("\x12..", 3));
  ck_assert_uint_eq(counter_of(voice_out->element, "malformed"), 3);
  close_all();
}
GST_END_TEST

GST_START_TEST(survives_state_cycles) {
  cycle_states(FALSE,
               "llqmux name=m link-rate=10000000 ! llqdemux name=d  d.voice ! queue ! fakesink "
               "d.bulk ! queue ! fakesink  audiotestsrc samplesperbuffer=80 ! m.voice "
               "fakesrc sizetype=fixed sizemax=1500 filltype=zero ! m.bulk");
}
GST_END_TEST

static Suite *llq_suite(void) {
  for (gsize i = 0; i < sizeof content; i++)
    content[i] = i % 251;
  Suite *suite = suite_create("llq");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_test(all, voice_passes_between_the_pieces_of_a_bulk_packet);
  tcase_add_test(all, new_caps_wait_for_the_packets_before_them);
  tcase_add_test(all, a_flush_frees_a_held_back_source_and_spares_voice);
  tcase_add_test(all, the_end_comes_after_both_lanes_have_drained);
  tcase_add_test(all, a_new_link_is_not_counted_for_the_stages_upstream);
  tcase_add_test(all, bad_input_is_refused);
  tcase_add_test(all, survives_state_cycles);
  return suite;
}

GST_CHECK_MAIN(llq)
