/**
 * SECTION:element-llqmux
 *
 * Paces voice and bulk data to a thin link's rate, voice first, for llqdemux at the far end.
 *
 * |[
 * gst-launch-1.0 boatchannel peer=studio:5005 key-file=call.key \
 *     llqmux name=m link-rate=128000 ! boatenc ! udpsink host=studio port=5004 \
 *     autoaudiosrc ! opusenc bitrate=16000 bitrate-type=cbr ! rtpopuspay ! m.voice \
 *     filesrc location=map.png !
 * m.bulk
 * ]|
 */
#include "elements/tunnel/llqmux.h"

enum {
  PROP_MODE = 1,
  PROP_LINK_RATE,
  PROP_VOICE_RATE,
  PROP_OVERHEAD,
  PROP_FRAGMENT_TIME,
  PROP_MAX_VOICE_DELAY,
  PROP_STATS
};

GST_DEBUG_CATEGORY(sv_llq_mux_debug);

G_DEFINE_FINAL_TYPE(GstLlqMux, sv_llq_mux, GST_TYPE_ELEMENT)

void sv_llq_mux_sleep(GstLlqMux *self, GstClockID *wait, GstClockTime time) {
  GstClockID id = *wait = gst_clock_new_single_shot_id(self->clock, time);
  GstClock *clock = gst_object_ref(self->clock);
  g_mutex_unlock(&self->lock);
  gst_clock_id_wait(id, NULL);
  g_mutex_lock(&self->lock);
  g_clear_pointer(wait, gst_clock_id_unref);
  gst_object_unref(clock);
}

void sv_llq_mux_wake_all(GstLlqMux *self) {
  GstClockID waits[] = {self->wait, self->inputs[SV_LLQ_VOICE].wait};
  for (gsize i = 0; i < G_N_ELEMENTS(waits); i++)
    if (waits[i])
      gst_clock_id_unschedule(waits[i]);
  g_cond_broadcast(&self->changed);
}

/* Needs the lock. */
static void follow_clock(GstLlqMux *self, gboolean playing) {
  sv_llq_mux_wake_all(self);
  gst_clear_object(&self->clock);
  if (playing && !(self->clock = gst_element_get_clock(&self->parent)))
    self->clock = gst_system_clock_obtain();
}

static gboolean set_clock(GstElement *element, GstClock *clock) {
  GstLlqMux *self = SV_LLQ_MUX(element);
  gboolean taken = GST_ELEMENT_CLASS(sv_llq_mux_parent_class)->set_clock(element, clock);
  g_mutex_lock(&self->lock);
  follow_clock(self, self->clock != NULL);
  g_mutex_unlock(&self->lock);
  return taken;
}

/* Both ends of a run: every wait gives up while `stopping`, and nothing is left over after it. */
static void reset(GstLlqMux *self, gboolean stopping) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  self->stopping = stopping;
  self->started = self->ended = self->warned = FALSE;
  self->flow = GST_FLOW_OK;
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++) {
    SvLlqInput *input = &self->inputs[lane];
    sv_llq_flush(&self->llq, lane);
    gst_clear_caps(&self->announced[lane]);
    gst_clear_caps(&input->caps);
    gst_segment_init(&input->segment, GST_FORMAT_UNDEFINED);
    input->flushing = input->ended = FALSE;
  }
  sv_llq_forget_tally(&self->llq);
  self->transfer = (SvLlqTransfer){0};
  self->transfer_announced = self->transfer_failed = FALSE;
  sv_llq_mux_wake_all(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstLlqMux *self = SV_LLQ_MUX(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    reset(self, transition == GST_STATE_CHANGE_PAUSED_TO_READY);
  g_mutex_lock(&self->lock);
  follow_clock(self, GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PLAYING);
  g_mutex_unlock(&self->lock);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(sv_llq_mux_parent_class)->change_state(element, transition);
  gboolean paused = GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PAUSED;
  return paused && result != GST_STATE_CHANGE_FAILURE ? GST_STATE_CHANGE_NO_PREROLL : result;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  GstLlqMux *self = SV_LLQ_MUX(object);
  SvLlqSettings *settings = &self->llq.settings;
  g_mutex_lock(&self->lock);
  if (id == PROP_MODE)
    settings->mode = g_value_get_enum(value);
  else if (id == PROP_LINK_RATE)
    settings->link_rate = g_value_get_uint(value);
  else if (id == PROP_VOICE_RATE)
    settings->voice_rate = g_value_get_uint(value);
  else if (id == PROP_OVERHEAD)
    settings->overhead = g_value_get_uint(value);
  else if (id == PROP_FRAGMENT_TIME)
    settings->fragment_time = g_value_get_uint(value) * SV_MS;
  else
    settings->max_voice_delay = g_value_get_uint(value) * SV_MS;
  g_mutex_unlock(&self->lock);
}

static GstStructure *make_stats(const SvLlqStats *stats) {
  return gst_structure_new("stats", "voice-packets", G_TYPE_UINT64, stats->voice_packets,
                           "voice-dropped", G_TYPE_UINT64, stats->voice_dropped, "bulk-packets",
                           G_TYPE_UINT64, stats->bulk_packets, "bulk-pieces", G_TYPE_UINT64,
                           stats->bulk_pieces, "longest-voice-wait", G_TYPE_DOUBLE,
                           sv_in_ms(stats->longest_voice_wait), NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GstLlqMux *self = SV_LLQ_MUX(object);
  const SvLlqSettings *settings = &self->llq.settings;
  g_mutex_lock(&self->lock);
  if (id == PROP_MODE)
    g_value_set_enum(value, settings->mode);
  else if (id == PROP_LINK_RATE)
    g_value_set_uint(value, settings->link_rate);
  else if (id == PROP_VOICE_RATE)
    g_value_set_uint(value, settings->voice_rate);
  else if (id == PROP_OVERHEAD)
    g_value_set_uint(value, settings->overhead);
  else if (id == PROP_FRAGMENT_TIME)
    g_value_set_uint(value, settings->fragment_time / SV_MS);
  else if (id == PROP_MAX_VOICE_DELAY)
    g_value_set_uint(value, settings->max_voice_delay / SV_MS);
  else
    g_value_take_boxed(value, make_stats(&self->llq.stats));
  g_mutex_unlock(&self->lock);
}

static void finalize(GObject *object) {
  GstLlqMux *self = SV_LLQ_MUX(object);
  reset(self, TRUE);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
  G_OBJECT_CLASS(sv_llq_mux_parent_class)->finalize(object);
}

static void free_packet(void *sample) {
  gst_sample_unref(sample);
}

static void sv_llq_mux_init(GstLlqMux *self) {
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
  sv_llq_init(&self->llq, &sv_llq_defaults, free_packet, (uint16_t)g_random_int());
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++) {
    self->inputs[lane].pad = sv_stage_add_pad(&self->parent, sv_llq_lane_names[lane],
                                              sv_llq_mux_sink_event, sv_llq_mux_chain);
    gst_pad_set_query_function(self->inputs[lane].pad, sv_llq_mux_sink_query);
  }
  self->source = sv_stage_add_pad(&self->parent, "src", sv_llq_mux_source_event, NULL);
  gst_pad_set_query_function(self->source, sv_llq_mux_source_query);
  gst_pad_set_activatemode_function(self->source, sv_llq_mux_activate_source);
  GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_REQUIRE_CLOCK);
}

static void install_properties(GObjectClass *klass) {
  static const GEnumValue modes[] = {
      {SV_LLQ_PRIORITY, "Voice first, and bulk packets cut short", "priority"},
      {SV_LLQ_FIFO, "First in, first out, for comparison", "fifo"},
      {0}};
  const SvLlqSettings *usual = &sv_llq_defaults;
  GParamSpec *specs[] = {
      [PROP_MODE] = g_param_spec_enum("mode", "Mode", "The order in which packets leave",
                                      g_enum_register_static("SvLlqMode", modes), usual->mode,
                                      SV_STAGE_SETTING),
      [PROP_LINK_RATE] = g_param_spec_uint(
          "link-rate", "Link rate", "The rate in bit/s, with overhead, to which output is paced",
          1200, 1000000000, usual->link_rate, SV_STAGE_SETTING),
      [PROP_VOICE_RATE] =
          g_param_spec_uint("voice-rate", "Voice rate",
                            "The rate in bit/s, with overhead, up to which voice goes first", 1200,
                            1000000000, usual->voice_rate, SV_STAGE_SETTING),
      [PROP_OVERHEAD] =
          g_param_spec_uint("overhead", "Overhead",
                            "Bytes that the cipher, UDP, IP and the link add to each datagram", 0,
                            1000, usual->overhead, SV_STAGE_SETTING),
      [PROP_FRAGMENT_TIME] =
          g_param_spec_uint("fragment-time", "Fragment time",
                            "How long, in ms, a piece of bulk data may hold the link", 1, 1000,
                            usual->fragment_time / SV_MS, SV_STAGE_SETTING),
      [PROP_MAX_VOICE_DELAY] = g_param_spec_uint(
          "max-voice-delay", "Maximum voice delay", "Voice that has waited this many ms is dropped",
          1, 10000, usual->max_voice_delay / SV_MS, SV_STAGE_SETTING),
      [PROP_STATS] = sv_stage_stats_spec("Counts of voice-packets, voice-dropped, bulk-packets and "
                                         "bulk-pieces, and the longest-voice-wait (ms)"),
  };
  g_object_class_install_properties(klass, G_N_ELEMENTS(specs), specs);
}

static void sv_llq_mux_class_init(GstLlqMuxClass *klass) {
  GST_DEBUG_CATEGORY_INIT(sv_llq_mux_debug, "llqmux", 0, "Voice before bulk data");
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  install_properties(object_class);

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  element_class->set_clock = set_clock;
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++)
    sv_stage_add_template(element_class, sv_llq_lane_names[lane], GST_PAD_SINK, "ANY");
  sv_stage_add_template(element_class, "src", GST_PAD_SRC, SV_LLQ_CAPS);
  sv_stage_describe(element_class, "Low-latency queue",
                    "Paces voice and bulk data to a link's rate, voice first");
}
