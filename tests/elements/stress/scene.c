#include "elements/stress/scene.h"

#include "config.h"
#include "elements/key.h"
#include "elements/live_source.h"
#include "free_port.h"

#define KEY "c3RyZXNzIHN0cmVzcyBzdHJlc3Mgc3RyZXNzIHN0cmU="
#define VOICE                                                                                      \
  "audiotestsrc name=voice is-live=true samplesperbuffer=40 ! audio/x-raw,rate=8000,channels=1 ! "
#define RTP VOICE "mulawenc ! rtppcmupay ! "
#define SINK " ! fakesink name=sink sync=false async=false "
#define LISTENS " name=listener address=127.0.0.1 port=PORT rekey-interval=100 "
#define CALLS " name=caller address=127.0.0.1 peer=127.0.0.1:PORT rekey-interval=100 "
#define CHANNELS "boatchannel" LISTENS "boatchannel" CALLS

#define CIPHER CHANNELS RTP "NAMEenc channel=caller ! NAMEdec channel=listener" SINK
#define CODEC VOICE "NAMEenc ! rtpNAMEpay ! rtpNAMEdepay ! NAMEdec" SINK

static const char *const others[] = {
    CHANNELS VOICE "waveletenc ! rtpwaveletpay ! ratecontrol ! boatenc channel=caller ! "
                   "caller.sink_0 listener.src_0 ! boatdec channel=listener" SINK,
    "securecall" LISTENS SINK VOICE "securecall" CALLS,
    "securehub" LISTENS SINK VOICE "securecall" CALLS,
    VOICE "securehub" LISTENS "securecall" CALLS SINK,
    RTP "adaptiveplayout" SINK,
    RTP "voiceplayout" SINK,
    RTP "cipsecenc ! cipsecdec" SINK,
    RTP "m.voice llqmux name=m link-rate=1000000 ! llqdemux name=d d.voice" SINK
        "audiotestsrc is-live=true ! m.bulk d.bulk ! fakesink async=false sync=false",
};

static char *fill_in(const char *line, const char *blank, const char *text) {
  GString *filled = g_string_new(line);
  g_string_replace(filled, blank, text, 0);
  return g_string_free(filled, FALSE);
}

/* Such an element cannot start, so it has no scene and needs none. */
static gboolean lacks_library(const char *factory) {
  if (strstr(factory, "lpc10") || strstr(factory, "dvi4"))
    return !HAVE_SPANDSP;
  return g_str_has_prefix(factory, "boatsrtp") && !HAVE_SRTP;
}

static const GPtrArray *all_lines(void) {
  static GPtrArray *lines;
  if (lines)
    return lines;
  lines = g_ptr_array_new();
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    g_ptr_array_add(lines, (char *)others[i]);
  GList *features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "securevoice");
  for (const GList *at = features; at; at = at->next) {
    const char *name = GST_OBJECT_NAME(at->data);
    if (!g_str_has_suffix(name, "enc") || g_str_equal(name, "cipsecenc") || lacks_library(name))
      continue;
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen("enc"));
    gboolean codec = gst_element_factory_list_is_type(
        at->data, GST_ELEMENT_FACTORY_TYPE_ENCODER | GST_ELEMENT_FACTORY_TYPE_MEDIA_AUDIO);
    g_ptr_array_add(lines, fill_in(codec ? CODEC : CIPHER, "NAME", stem));
  }
  gst_plugin_feature_list_free(features);
  return lines;
}

guint scene_count(void) {
  return all_lines()->len;
}

gboolean scenes_hold(const char *factory) {
  for (guint i = 0; i < scene_count(); i++) {
    g_auto(GStrv) words = g_strsplit(all_lines()->pdata[i], " ", 0);
    if (g_strv_contains((const char **)words, factory))
      return TRUE;
  }
  return lacks_library(factory);
}

static GstPadProbeReturn count(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info G_GNUC_UNUSED,
                               gpointer user) {
  Scene *scene = user;
  g_mutex_lock(&scene->lock);
  scene->buffers++;
  g_cond_signal(&scene->flowed);
  g_mutex_unlock(&scene->lock);
  return GST_PAD_PROBE_OK;
}

static void enlist(Scene *scene, GstElement *element) {
  GstPluginFeature *factory = GST_PLUGIN_FEATURE(gst_element_get_factory(element));
  if (g_strcmp0(gst_plugin_feature_get_plugin_name(factory), "securevoice") != 0)
    return;
  g_ptr_array_add(scene->elements, gst_object_ref(element));
  if (g_signal_lookup("set-secret", G_OBJECT_TYPE(element)))
    give_key(element, KEY);
}

Scene *scene_new(guint number) {
  Scene *scene = g_new0(Scene, 1);
  g_autoptr(GError) error = NULL;
  g_autofree char *port = g_strdup_printf("%u", free_port());
  scene->line = all_lines()->pdata[number];
  g_autofree char *line = fill_in(scene->line, "PORT", port);
  scene->pipeline = gst_object_ref_sink(gst_parse_launch(line, &error));
  fail_if(error, "%s: %s", line, error ? error->message : "");
  scene->elements = g_ptr_array_new_with_free_func(gst_object_unref);
  for (const GList *child = GST_BIN_CHILDREN(scene->pipeline); child; child = child->next)
    enlist(scene, child->data);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(scene->pipeline), "sink");
  gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count, scene, NULL);
  return scene;
}

/* A call that is queued on GStreamer's own threads may hold on for a moment, and tells nobody. */
static void await_last_reference(GstElement *element) {
  for (int ms = 0; ms < 20000 && GST_OBJECT_REFCOUNT_VALUE(element) > 1; ms++)
    g_usleep(1000);
  ASSERT_OBJECT_REFCOUNT(element, GST_OBJECT_NAME(element), 1);
}

void scene_free(Scene *scene) {
  scene_set_state(scene, GST_STATE_NULL);
  gst_object_unref(scene->pipeline);
  for (guint i = 0; i < scene->elements->len; i++)
    await_last_reference(scene->elements->pdata[i]);
  g_ptr_array_unref(scene->elements);
  g_free(scene);
}

static void assert_no_error(Scene *scene) {
  g_autoptr(GstBus) bus = gst_element_get_bus(scene->pipeline);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  g_autoptr(GError) error = NULL;
  if (message)
    gst_message_parse_error(message, &error, NULL);
  fail_if(error, "%s: %s", scene->line, error ? error->message : "");
}

void scene_set_state(Scene *scene, GstState state) {
  g_autoptr(GstElement) listener = gst_bin_get_by_name(GST_BIN(scene->pipeline), "listener");
  /* Or the first dial finds nobody, and the next is 200 ms away. */
  if (listener && state >= GST_STATE_PAUSED && GST_STATE(listener) < GST_STATE_PAUSED)
    gst_element_set_state(listener, GST_STATE_PAUSED);
  if (gst_element_set_state(scene->pipeline, state) == GST_STATE_CHANGE_FAILURE) {
    assert_no_error(scene);
    fail("%s did not go to %s", scene->line, gst_element_state_get_name(state));
  }
}

static void print_stats(Scene *scene) {
  for (guint i = 0; i < scene->elements->len; i++) {
    GstElement *element = scene->elements->pdata[i];
    g_autoptr(GstStructure) stats = NULL;
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "stats"))
      g_object_get(element, "stats", &stats, NULL);
    gst_printerrln("%s: %" GST_PTR_FORMAT, GST_OBJECT_NAME(element), stats);
  }
}

static gboolean flows_within_a_second(Scene *scene) {
  gint64 limit = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scene->lock);
  /* The first may have been on its way already. */
  for (scene->buffers = 0; scene->buffers < 2;)
    if (!g_cond_wait_until(&scene->flowed, &scene->lock, limit))
      break;
  return scene->buffers >= 2;
}

void scene_await_data(Scene *scene) {
  gboolean flows = flows_within_a_second(scene);
  for (int tries = 1; !flows && tries < 20; tries++) {
    restart_if_it_stalled_itself(scene->pipeline, "voice");
    flows = flows_within_a_second(scene);
  }
  assert_no_error(scene);
  if (!flows)
    print_stats(scene);
  fail_unless(flows, "no data came through %s", scene->line);
}
