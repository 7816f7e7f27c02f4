#include "elements/common/refusal.h"

#define PATIENCE G_TIME_SPAN_SECOND
#define LOOK_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

static gboolean is_early(GstPad *pad, GstElement *element) {
  GST_OBJECT_LOCK(element);
  gboolean playing = GST_STATE(element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element);
  GST_OBJECT_LOCK(pad);
  gboolean streaming = !GST_PAD_IS_FLUSHING(pad);
  GST_OBJECT_UNLOCK(pad);
  return streaming && !playing;
}

static gboolean note_loop(gpointer news) {
  g_async_queue_push(news, news);
  return G_SOURCE_REMOVE;
}

static void release(gpointer news) {
  g_async_queue_unref(news);
}

static void wait_for_main_loop(GstPad *pad, GstElement *element) {
  g_autoptr(GAsyncQueue) news = g_async_queue_new();
  g_autoptr(GSource) idle = g_idle_source_new();
  g_source_set_callback(idle, note_loop, g_async_queue_ref(news), release);
  g_source_attach(idle, NULL);
  for (gint64 waited = 0; waited < PATIENCE && is_early(pad, element); waited += LOOK_INTERVAL)
    if (g_async_queue_timeout_pop(news, LOOK_INTERVAL))
      break;
  g_source_destroy(idle);
}

/* GStreamer offers a sticky event that was refused again with each buffer. */
static gboolean is_repeat(GstPad *pad, const char *text) {
  static const char key[] = "securevoice-refusal";
  g_autoptr(GstEvent) start = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
  char *refusal =
      g_strdup_printf("%u %s", start ? gst_event_get_seqnum(start) : gst_util_seqnum_next(), text);
  gboolean repeat = g_strcmp0(g_object_get_data(G_OBJECT(pad), key), refusal) == 0;
  g_object_set_data_full(G_OBJECT(pad), key, refusal, g_free);
  return repeat;
}

void sv_refuse_stream(GstPad *pad, GQuark domain, int code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autoptr(GError) error = g_error_new_valist(domain, code, format, arguments);
  va_end(arguments);
  g_autoptr(GstElement) element = gst_pad_get_parent_element(pad);
  if (!element || is_repeat(pad, error->message))
    return;
  if (is_early(pad, element))
    wait_for_main_loop(pad, element);
  gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, NULL));
}
