/* Every suite of the cipher table as a pair of elements, keyed by two real channels. */
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <gst/check/check.h>
#include <gst/net/gstnetcontrolmessagemeta.h>

#include "ciphers/cipher.h"
#include "core/bytes.h"
#include "free_port.h"

static GArray *suites;
static char *key_file;

typedef struct {
  const SvSuite *suite;
  GstElement *pipeline;
  GstHarness *encoder, *decoder;
  uint16_t sequence;
} Call;

static GstHarness *harness_of(GstElement *pipeline, const char *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  GstHarness *harness = gst_harness_new_with_element(element, "sink", "src");
  gst_harness_set_live(harness, FALSE); /* so that the encoder waits for each key */
  return harness;
}

/* New caps force a new epoch. */
static void set_format(Call *call, int number) {
  g_autofree char *caps = g_strdup_printf("application/x-rtp,clock-rate=8000,payload=%d", number);
  gst_harness_set_src_caps_str(call->encoder, caps);
}

static Call call_start(int row) {
  Call call = {.suite = &g_array_index(suites, SvSuite, row)};
  char name[SV_MAX_SUITE + 1];
  sv_suite_name(call.suite, name);
  const char *cipher = call.suite->cipher->name, *settings = name + strlen(cipher);
  g_autofree char *channel =
      g_strdup_printf("boatchannel address=127.0.0.1 key-file=%s rekey-interval=3600000 "
                      "heartbeat-interval=5000 repair=off",
                      key_file);
  unsigned port = free_port();
  g_autofree char *line =
      g_strdup_printf("%s name=a peer=127.0.0.1:%u %s name=b port=%u "
                      "%senc name=encoder channel=a %s %sdec name=decoder channel=b %s",
                      channel, port, channel, port, cipher, settings, cipher, settings);
  call.pipeline = gst_parse_launch(line, NULL);
  fail_if(gst_element_set_state(call.pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE);
  call.encoder = harness_of(call.pipeline, "encoder");
  call.decoder = harness_of(call.pipeline, "decoder");
  set_format(&call, 96);
  gst_harness_set_src_caps_str(call.decoder, call.suite->cipher->media_type);
  return call;
}

static void call_stop(Call *call) {
  gst_element_set_state(call->pipeline, GST_STATE_NULL);
  gst_harness_teardown(call->encoder);
  gst_harness_teardown(call->decoder);
  gst_object_unref(call->pipeline);
}

static guint64 count_of(GstHarness *harness, const char *field) {
  g_autoptr(GstStructure) stats = NULL;
  guint64 count = 0;
  g_object_get(harness->element, "stats", &stats, NULL);
  fail_unless(gst_structure_get_uint64(stats, field, &count));
  return count;
}

static GstBuffer *voice(uint16_t sequence, size_t payload) {
  uint8_t *data = g_malloc0(12 + payload);
  data[0] = 0x80;
  sv_put16(data + 2, sequence);
  memset(data + 12, sequence, payload);
  return gst_buffer_new_wrapped(data, 12 + payload);
}

static GstBuffer *seal(Call *call, size_t payload) {
  return gst_harness_push_and_pull(call->encoder, voice(call->sequence++, payload));
}

/* Whether it comes out, and then as the packet `sequence`. */
static gboolean plays(Call *call, GstBuffer *sealed, uint16_t sequence, size_t payload) {
  fail_unless_equals_int(gst_harness_push(call->decoder, gst_buffer_ref(sealed)), GST_FLOW_OK);
  g_autoptr(GstBuffer) opened = gst_harness_try_pull(call->decoder);
  g_autoptr(GstBuffer) plain = voice(sequence, payload);
  GstMapInfo map;
  fail_unless(gst_buffer_map(plain, &map, GST_MAP_READ));
  if (opened)
    gst_check_buffer_data(opened, map.data, map.size);
  gst_buffer_unmap(plain, &map);
  return opened != NULL;
}

static void round_trip(Call *call, size_t payload) {
  g_autoptr(GstBuffer) sealed = seal(call, payload);
  fail_unless(plays(call, sealed, call->sequence - 1, payload));
}

static void survive_the_network(Call *call) {
  uint16_t first = call->sequence + 1;
  round_trip(call, 1400); /* so long that it starts a group under E2VoIP2 */
  g_autoptr(GstBuffer) late = seal(call, 160);
  gst_buffer_unref(seal(call, 160));
  g_autoptr(GstBuffer) early = seal(call, 0);
  fail_unless(plays(call, early, first + 2, 0));
  fail_unless(plays(call, late, first, 160));
  fail_if(plays(call, late, first, 160));
  fail_if(plays(call, early, first + 2, 0));
}

static void refuse_damage(Call *call) {
  g_autoptr(GstBuffer) sealed = seal(call, 5);
  size_t size = gst_buffer_get_size(sealed);
  for (size_t bit = 0; bit < 8 * size; bit++) {
    GstBuffer *flipped = gst_buffer_copy_deep(sealed);
    uint8_t byte;
    gst_buffer_extract(flipped, bit / 8, &byte, 1);
    gst_buffer_memset(flipped, bit / 8, byte ^ 1 << bit % 8, 1);
    gst_harness_push(call->decoder, flipped);
  }
  for (size_t kept = 0; kept < size; kept++) {
    GstBuffer *cut = gst_buffer_copy_deep(sealed);
    gst_buffer_set_size(cut, (gssize)kept);
    gst_harness_push(call->decoder, cut);
  }
  fail_unless_equals_int(gst_harness_buffers_in_queue(call->decoder), 0);
  fail_unless(plays(call, sealed, call->sequence - 1, 5));
  guint64 dropped =
      count_of(call->decoder, "dropped-malformed") + count_of(call->decoder, "dropped-no-key") +
      count_of(call->decoder, "dropped-forged") + count_of(call->decoder, "dropped-replayed");
  fail_unless_equals_uint64(dropped, 9 * size + 6);
}

GST_START_TEST(loss_reordering_repeats_damage_and_new_keys) {
  Call call = call_start(__i__);
  call.sequence = 65530;
  for (int epoch = 1; epoch <= 3; epoch++) {
    set_format(&call, 96 + epoch);
    survive_the_network(&call);
    fail_unless_equals_uint64(count_of(call.decoder, "keys"), epoch);
    fail_unless_equals_uint64(count_of(call.decoder, "dropped-replayed"), 2 * epoch);
  }
  if (sv_suite_authenticates(call.suite))
    refuse_damage(&call);
  call_stop(&call);
}
GST_END_TEST

GST_START_TEST(what_cannot_be_sealed_is_counted) {
  Call call = call_start(__i__);
  gboolean takes_bytes = g_str_equal(call.suite->cipher->name, "boat");
  round_trip(&call, 160);
  gst_harness_push(call.encoder, voice(call.sequence, SV_MAX_PACKET));
  gst_harness_push(call.encoder, gst_buffer_new_memdup("this is no RTP", 14));
  fail_unless_equals_uint64(count_of(call.encoder, "dropped-invalid"), takes_bytes ? 1 : 2);
  fail_unless_equals_int(gst_harness_buffers_in_queue(call.encoder), takes_bytes ? 1 : 0);
  call_stop(&call);
}
GST_END_TEST

GST_START_TEST(only_a_tunnel_asks_for_a_dscp) {
  Call call = call_start(__i__);
  g_autoptr(GstBuffer) sealed = seal(&call, 160);
  GstNetControlMessageMeta *meta = gst_buffer_get_net_control_message_meta(sealed);
  int type_of_service = 0;
  if (meta)
    g_socket_control_message_serialize(meta->message, &type_of_service);
  fail_unless_equals_int(type_of_service,
                         g_str_equal(call.suite->cipher->name, "esp") ? 46 << 2 : 0);
  call_stop(&call);
}
GST_END_TEST

static Suite *table_suite(void) {
  Suite *suite = suite_create("cipher-table");
  TCase *tests = tcase_create("every-suite");
  int usual = 0;
  /* The defaults come first, for the tests that settings make no difference to. */
  for (const SvCipher *const *cipher = sv_ciphers; *cipher; cipher++) {
    SvSuite each = sv_suite_default(*cipher);
    if ((*cipher)->missing)
      continue;
    g_array_insert_val(suites, usual++, each);
    while (sv_suite_next(&each))
      g_array_append_val(suites, each);
  }
  tcase_add_loop_test(tests, loss_reordering_repeats_damage_and_new_keys, 0, (int)suites->len);
  tcase_add_loop_test(tests, what_cannot_be_sealed_is_counted, 0, usual);
  tcase_add_loop_test(tests, only_a_tunnel_asks_for_a_dscp, 0, usual);
  suite_add_tcase(suite, tests);
  return suite;
}

int main(int argc, char **argv) {
  static const char key[] = "8f1c6b0e5a7d4923b6e0c1f8a2d75934e1b8c07f6a3d2915c4e7b0a98d6f3152";
  gst_check_init(&argc, &argv);
  g_close(g_file_open_tmp(NULL, &key_file, NULL), NULL);
  g_file_set_contents_full(key_file, key, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  suites = g_array_new(FALSE, FALSE, sizeof(SvSuite));
  int failures = gst_check_run_suite(table_suite(), "cipher-table", __FILE__);
  g_unlink(key_file);
  g_free(key_file);
  g_array_unref(suites);
  return failures;
}
