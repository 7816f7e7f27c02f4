/* An error from a streaming thread that comes before the program's main loop runs. */
#include <gst/check/gstcheck.h>

#include "elements/key.h"
#include "free_port.h"

#define KEY "ZWFybHkgZWFybHkgZWFybHkgZWFybHkgZWFybHkgZWE="

static const struct {
  const char *line, *words;
} refusals[] = {
    {"fakesrc ! application/x-rtp,encoding-name=SPEEX,clock-rate=8000 ! voiceplayout name=refuser",
     "cannot decode SPEEX"},
    {"fakesrc ! application/x-rtp,encoding-name=SPEEX ! adaptiveplayout name=refuser",
     "no clock-rate"},
    {"fakesrc sizetype=fixed sizemax=1000000 ! refuser.bulk llqmux name=refuser", "the limit is"},
    {"fakesrc ! capsfilter caps=\"a/b,day=(date)2020-01-01\" ! boatenc name=refuser",
     "only caps of plain"},
    {"audiotestsrc ! decodebin ! ratecontrol name=refuser", "No element upstream"},
};

static GstElement *pipeline;
static GAsyncQueue *errors;

static GstBusSyncReply note_error(GstBus *bus G_GNUC_UNUSED, GstMessage *posted,
                                  gpointer unused G_GNUC_UNUSED) {
  g_autoptr(GstMessage) message = posted;
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR ||
      !g_str_equal(GST_MESSAGE_SRC_NAME(message), "refuser"))
    return GST_BUS_DROP;
  g_autoptr(GError) error = NULL;
  gst_message_parse_error(message, &error, NULL);
  g_async_queue_push(errors, g_strdup(error->message));
  return GST_BUS_DROP;
}

static void pause_line(int number) {
  errors = g_async_queue_new_full(g_free);
  g_autofree char *line = g_strdup_printf("%s boatchannel name=channel address=127.0.0.1 port=%u",
                                          refusals[number].line, free_port());
  pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstElement) channel = gst_bin_get_by_name(GST_BIN(pipeline), "channel");
  give_key(channel, KEY);
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), note_error, NULL, NULL);
  fail_if(gst_element_set_state(pipeline, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE);
}

static void expect_one_error(int number) {
  g_autofree char *error = g_async_queue_pop(errors);
  fail_unless(strstr(error, refusals[number].words), "%s", error);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_clear_object(&pipeline);
  fail_if(g_main_context_pending(NULL));
  ck_assert_int_eq(g_async_queue_length(errors), 0);
  g_clear_pointer(&errors, g_async_queue_unref);
}

GST_START_TEST(it_waits_for_the_main_loop) {
  pause_line(__i__);
  /* Returns only if the refusal has asked this loop whether it runs. */
  while (!g_main_context_iteration(NULL, TRUE))
    continue;
  expect_one_error(__i__);
}
GST_END_TEST

GST_START_TEST(a_program_without_a_main_loop_hears_it_too) {
  pause_line(__i__);
  expect_one_error(__i__);
}
GST_END_TEST

static Suite *early_errors_suite(void) {
  Suite *suite = suite_create("early-errors");
  TCase *all = tcase_create("all");
  suite_add_tcase(suite, all);
  tcase_add_loop_test(all, it_waits_for_the_main_loop, 0, G_N_ELEMENTS(refusals));
  tcase_add_loop_test(all, a_program_without_a_main_loop_hears_it_too, 0, 1);
  return suite;
}

GST_CHECK_MAIN(early_errors)
