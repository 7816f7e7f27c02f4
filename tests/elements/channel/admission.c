/* Whom an application lets in, and what strangers can do to its call. */
#include <arpa/inet.h>
#include <unistd.h>

#include "core/limits.h"
#include "elements/channel/rig.h"
#include "link/keying/key_text.h"

enum { LISTENER = 1, CALLER = 2, SOMEBODY = 3 };

static void set_secret(GstElement *channel, const char *kind, const char *text) {
  g_autoptr(GBytes) bytes = text ? g_bytes_new(text, strlen(text)) : NULL;
  gboolean taken = FALSE;
  g_signal_emit_by_name(channel, "set-secret", kind, bytes, &taken);
  fail_unless(taken);
}

static SvKeyPair identity_of(int party) {
  SvKeyPair pair;
  sv_key_pair_from_secret(&pair, (uint8_t[SV_KEY_SIZE]){[1] = party});
  return pair;
}

static void authorize(GstElement *channel, int party) {
  SvKeyPair pair = identity_of(party);
  set_secret(channel, "authorized", sv_key_text(SV_PUBLIC_PREFIX, pair.share).text);
}

static Rig rig_with_identities(const char *settings) {
  Rig rig = rig_new(settings);
  for (int party = LISTENER; party <= CALLER; party++) {
    GstElement *channel = party == CALLER ? rig.caller : rig.listener;
    SvKeyPair pair = identity_of(party);
    set_secret(channel, "key", NULL);
    set_secret(channel, "identity", sv_key_text(SV_IDENTITY_PREFIX, pair.secret).text);
  }
  return rig;
}

static void wait_for(Rig *rig, GstElement *channel, const char *reason) {
  gst_structure_free(rig_wait(rig, channel, reason));
}

/* The harness answers as a live source, whose packets do not wait for a link. */
static gboolean seals(GstHarness *encoder) {
  fail_unless_equals_int(gst_harness_push(encoder, rtp_packet(0, 160)), GST_FLOW_OK);
  g_autoptr(GstBuffer) sealed = gst_harness_try_pull(encoder);
  return sealed != NULL;
}

static gboolean opens(GstHarness *encoder, GstHarness *decoder) {
  fail_unless_equals_int(gst_harness_push(encoder, rtp_packet(0, 160)), GST_FLOW_OK);
  GstBuffer *sealed = gst_harness_try_pull(encoder);
  if (sealed)
    fail_unless_equals_int(gst_harness_push(decoder, sealed), GST_FLOW_OK);
  g_autoptr(GstBuffer) opened = gst_harness_try_pull(decoder);
  return opened != NULL;
}

/* A link's first packets leave just behind their key, and a harness can overtake the network. */
static void assert_heard(GstHarness *encoder, GstHarness *decoder) {
  while (!opens(encoder, decoder))
    g_thread_yield();
  assert_carried(encoder, decoder, rtp_packet(1, 160));
}

GST_START_TEST(a_new_list_from_memory_ends_a_revoked_call_only) {
  Rig rig = rig_with_identities("");
  authorize(rig.listener, CALLER);
  authorize(rig.caller, LISTENER);
  rig_connect(&rig);
  GstHarness *encoder = rig_add(&rig, "boatenc channel=listener");
  GstHarness *decoder = rig_add(&rig, "boatdec channel=caller");
  assert_heard(encoder, decoder);

  authorize(rig.listener, CALLER);
  g_autoptr(GBytes) garbage = g_bytes_new("oops", 4);
  gboolean taken;
  g_signal_emit_by_name(rig.listener, "set-secret", "authorized", garbage, &taken);
  assert_carried(encoder, decoder, rtp_packet(2, 160));
  fail_unless_equals_int(stat_of(rig.listener, "links"), 1);

  authorize(rig.listener, SOMEBODY);
  fail_if(seals(encoder));
  wait_for(&rig, rig.caller, "revoked");
  wait_for(&rig, rig.caller, "not-authorized");
  fail_if(seals(encoder));

  authorize(rig.listener, CALLER);
  wait_for(&rig, rig.caller, "handshake");
  assert_heard(encoder, decoder);
  rig_remove(&rig, encoder);
  rig_remove(&rig, decoder);
  rig_free(&rig);
}
GST_END_TEST

static gboolean answer(GstElement *channel) {
  gboolean answered;
  g_signal_emit_by_name(channel, "answer", &answered);
  return answered;
}

GST_START_TEST(a_listener_is_silent_until_the_answer_signal) {
  Rig rig = rig_with_identities("spoken-code=true");
  fail_if(answer(rig.listener));
  rig_connect(&rig);
  GstHarness *encoders[] = {rig_add(&rig, "boatenc channel=listener"),
                            rig_add(&rig, "boatenc channel=caller")};
  GstHarness *decoders[] = {rig_add(&rig, "boatdec channel=caller"),
                            rig_add(&rig, "boatdec channel=listener")};
  fail_if(seals(encoders[0]));
  assert_heard(encoders[1], decoders[1]);
  fail_if(seals(encoders[0]));

  fail_if(answer(rig.caller));
  fail_unless(answer(rig.listener));
  assert_heard(encoders[0], decoders[0]);
  fail_if(answer(rig.listener));
  for (int end = 0; end < 2; end++) {
    rig_remove(&rig, encoders[end]);
    rig_remove(&rig, decoders[end]);
  }
  rig_free(&rig);
}
GST_END_TEST

/* In step with the channel, so that the kernel drops none. */
static void send_to_channel(int fd, GstElement *channel, const void *data, size_t size) {
  guint port;
  guint64 received = stat_of(channel, "datagrams-received");
  g_object_get(channel, "port", &port, NULL);
  struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  fail_unless(sendto(fd, data, size, 0, (struct sockaddr *)&to, sizeof to) > 0);
  while (stat_of(channel, "datagrams-received") == received)
    g_thread_yield();
}

/* Before the pipeline plays, a source pad keeps what comes, as it does behind a stage that is
 * held up. */
GST_START_TEST(forgeries_push_no_speech_out_of_a_source_pads_queue) {
  Rig rig = rig_new("");
  g_autoptr(GstPad) pad = gst_element_request_pad_simple(rig.listener, "src_0");
  GstElement *opener = gst_parse_launch("boatdec channel=listener", NULL);
  gst_bin_add(GST_BIN(rig.pipeline), opener);
  fail_unless(gst_element_link_pads(rig.listener, "src_0", opener, "sink"));
  GstHarness *heard = gst_harness_new_with_element(opener, NULL, "src");
  gst_harness_play(heard);
  gst_element_set_state(rig.listener, GST_STATE_PAUSED);
  gst_element_set_state(rig.caller, GST_STATE_PLAYING);
  GstHarness *encoder = rig_add(&rig, "boatenc channel=caller");
  while (!seals(encoder))
    g_thread_yield();
  while (stat_of(rig.listener, "keys-held") == 0)
    g_thread_yield();

  g_autoptr(GstBuffer) sealed = gst_harness_push_and_pull(encoder, rtp_packet(7, 160));
  guint8 bytes[256];
  gsize size = gst_buffer_extract(sealed, 0, bytes, sizeof bytes);
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  send_to_channel(fd, rig.listener, bytes, size);
  for (int i = 0; i < 2 * SV_MAX_QUEUED; i++) {
    GST_WRITE_UINT16_BE(bytes + 2, 100 + i);
    send_to_channel(fd, rig.listener, bytes, size);
  }
  close(fd);
  gst_element_set_state(rig.listener, GST_STATE_PLAYING);
  g_autoptr(GstBuffer) earliest = gst_harness_pull(heard);
  fail_unless_equals_int(gst_buffer_memcmp(earliest, 2, "\0\7", 2), 0);

  gst_element_set_state(rig.listener, GST_STATE_NULL);
  rig_remove(&rig, heard);
  rig_remove(&rig, encoder);
  rig_free(&rig);
}
GST_END_TEST

static Suite *admission_suite(void) {
  Suite *suite = suite_create("admission");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_test(all, a_new_list_from_memory_ends_a_revoked_call_only);
  tcase_add_test(all, a_listener_is_silent_until_the_answer_signal);
  tcase_add_test(all, forgeries_push_no_speech_out_of_a_source_pads_queue);
  return suite;
}

GST_CHECK_MAIN(admission)
