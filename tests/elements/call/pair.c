#include "elements/call/pair.h"

#include "elements/key.h"
#include "free_port.h"

#define KEY "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\n"
#define EAR "audio/x-raw,format=S16LE ! fakesink name=ear"

static GstPadProbeReturn hear(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer data) {
  Pair *pair = data;
  GstMapInfo map;
  int peak = 0;
  gst_buffer_map(info->data, &map, GST_MAP_READ);
  for (gsize i = 0; i < map.size / 2; i++)
    peak = MAX(peak, ABS(((gint16 *)map.data)[i]));
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pair->lock);
  g_array_append_vals(pair->heard, map.data, map.size / 2);
  gst_buffer_unmap(info->data, &map);
  pair->loud_blocks = peak >= LOUD ? pair->loud_blocks + 1 : 0;
  pair->silent_blocks = peak < LOUD / 100 ? pair->silent_blocks + 1 : 0;
  g_cond_signal(&pair->changed);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn carry(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer data) {
  Pair *pair = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pair->lock);
  pair->least_size = MIN(pair->least_size, gst_buffer_get_size(info->data));
  pair->most_size = MAX(pair->most_size, gst_buffer_get_size(info->data));
  pair->packets++;
  g_cond_signal(&pair->changed);
  return pair->drop_one_in && pair->packets % pair->drop_one_in == 0 ? GST_PAD_PROBE_DROP
                                                                     : GST_PAD_PROBE_OK;
}

void probe(GstElement *bin, const char *name, const char *pad_name, GstPadProbeCallback see,
           Pair *pair) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(bin), name);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, see, pair, NULL);
}

static GstElement *keyed(GstElement *pipeline, const char *name) {
  GstElement *call = gst_bin_get_by_name(GST_BIN(pipeline), name);
  give_key(call, KEY);
  return call;
}

void play(Pair *pair) {
  ck_assert(gst_element_set_state(pair->pipeline, GST_STATE_PLAYING));
}

void make_pair(Pair *pair, const char *source, const char *settings) {
  guint port = free_port();
  g_autofree char *line =
      g_strdup_printf("%s ! securecall name=talker address=127.0.0.1 peer=127.0.0.1:%u %s "
                      "securecall name=listener address=127.0.0.1 port=%u ! " EAR,
                      source, port, settings, port);
  *pair = (Pair){.pipeline = parse_pipeline(line),
                 .least_size = G_MAXSIZE,
                 .heard = g_array_new(FALSE, FALSE, sizeof(gint16))};
  pair->talker = keyed(pair->pipeline, "talker");
  pair->listener = keyed(pair->pipeline, "listener");
  probe(pair->pipeline, "ear", "sink", hear, pair);
  probe(pair->talker, "call-seal", "src", carry, pair);
}

void hear_tone(Pair *pair) {
  g_mutex_lock(&pair->lock);
  pair->loud_blocks = 0;
  g_mutex_unlock(&pair->lock);
  WAIT_UNTIL(pair, pair->loud_blocks >= BLOCKS);
}

void start_call(Pair *pair, const char *source, const char *settings) {
  make_pair(pair, source, settings);
  play(pair);
  hear_tone(pair);
}

void wait_for_end(Pair *pair) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pair->pipeline);
  g_autoptr(GstMessage) last =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  ck_assert_int_eq(GST_MESSAGE_TYPE(last), GST_MESSAGE_EOS);
}

void close_pair(Pair *pair) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pair->pipeline);
  ck_assert(!gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
  gst_element_set_state(pair->pipeline, GST_STATE_NULL);
  gst_object_unref(pair->talker);
  gst_object_unref(pair->listener);
  gst_object_unref(pair->pipeline);
  g_array_unref(pair->heard);
}
