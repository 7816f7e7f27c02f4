/**
 * SECTION:element-voiceplayout
 *
 * Turns RTP speech into raw audio that never stops. It decodes, conceals loss, and keeps its delay
 * as low as the path allows by changing the length of pauses.
 *
 * |[
 * gst-launch-1.0 udpsrc port=5004 caps=application/x-rtp,encoding-name=OPUS,clock-rate=48000 \
 *   ! voiceplayout ! audioconvert ! audioresample ! autoaudiosink
 * ]|
 */
#include "elements/common/events.h"
#include "elements/playout/base.h"
#include "elements/playout/convert.h"
#include "elements/playout/playout.h"
#include "playout/level.h"

/* A block is made at the moment that it starts. This is the time to make it and hand it on. */
#define LATENCY (2 * GST_MSECOND)
/* After being held up for longer, by a sink or a suspend, it skips ahead. */
#define LONGEST_CATCH_UP (500 * SV_MS)
/* No codec loses anything in this format, so it can stay when the codec changes. */
enum { USUAL_RATE = 48000, USUAL_CHANNELS = 2 };
enum { PROP_MUSIC = 1 };

G_DECLARE_FINAL_TYPE(GstVoicePlayout, sv_voice_playout, SV, VOICE_PLAYOUT, SvPlayoutBase)

struct _GstVoicePlayout {
  SvPlayoutBase parent;
  SvVoice voice;
  SvConvert convert;
  SvLevel level;
  gboolean running, jumps;
  SvTime origin;
  guint64 length; /* pushed since the origin */
};

G_DEFINE_TYPE(GstVoicePlayout, sv_voice_playout, SV_TYPE_PLAYOUT_BASE)
GST_ELEMENT_REGISTER_DEFINE(voiceplayout, "voiceplayout", GST_RANK_NONE,
                            sv_voice_playout_get_type());

static SvIntake *reset(SvPlayoutBase *base) {
  GstVoicePlayout *self = (GstVoicePlayout *)base;
  sv_voice_clear(&self->voice);
  sv_voice_init(&self->voice);
  sv_convert_clear(&self->convert);
  self->level = (SvLevel){0};
  self->running = FALSE;
  return &self->voice.intake;
}

static void take(SvPlayoutBase *base, GstBuffer *buffer, SvArrival arrival) {
  GstMapInfo map;
  if (gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    sv_intake_push(base->intake, map.data, map.size, arrival, NULL);
    gst_buffer_unmap(buffer, &map);
  }
  gst_buffer_unref(buffer);
}

static SvTime deadline(SvPlayoutBase *base) {
  GstVoicePlayout *self = (GstVoicePlayout *)base;
  if (!self->running)
    return 0;
  return self->origin + sv_duration_of((int64_t)self->length, self->convert.out.rate);
}

static gboolean is_empty(SvPlayoutBase *base) {
  return sv_voice_is_empty(&((GstVoicePlayout *)base)->voice);
}

/* NULL if downstream takes nothing that we can make. */
static GstCaps *choose_caps(GstPad *pad) {
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
  g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
  g_autoptr(GstCaps) theirs = gst_pad_peer_query_caps(pad, NULL);
  g_autoptr(GstCaps) both = gst_caps_intersect_full(theirs, ours, GST_CAPS_INTERSECT_FIRST);
  if (gst_caps_is_empty(both))
    return NULL;
  if (current && gst_caps_can_intersect(current, both))
    return g_steal_pointer(&current);
  GstStructure *first = gst_structure_copy(gst_caps_get_structure(both, 0));
  int rate = USUAL_RATE, channels = USUAL_CHANNELS;
  gst_structure_fixate_field_nearest_int(first, "rate", rate);
  gst_structure_fixate_field_nearest_int(first, "channels", channels);
  gst_structure_get(first, "rate", G_TYPE_INT, &rate, "channels", G_TYPE_INT, &channels, NULL);
  guint64 mask = 0;
  gboolean has_mask = gst_structure_get(first, "channel-mask", GST_TYPE_BITMASK, &mask, NULL);
  gst_structure_free(first);
  GstAudioInfo info;
  gst_audio_info_set_format(&info, GST_AUDIO_FORMAT_S16, rate, channels, NULL);
  GstCaps *caps = gst_audio_info_to_caps(&info);
  if (has_mask && channels > 1 && (mask == 0 || __builtin_popcountll(mask) == channels))
    gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK, mask, NULL);
  return caps;
}

/* Runs without the lock. */
static gboolean announce(GstPad *pad, GstElement *element, gboolean starts, GstAudioInfo *info) {
  g_autoptr(GstEvent) started = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
  if (!started || GST_PAD_IS_EOS(pad)) {
    gst_pad_push_event(pad, sv_stream_start_event_new(GST_OBJECT_NAME(element)));
    starts = TRUE;
  }
  g_autoptr(GstCaps) caps = choose_caps(pad);
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
  if (!caps || !gst_audio_info_from_caps(info, caps))
    return FALSE;
  if (caps != current)
    gst_pad_push_event(pad, gst_event_new_caps(caps));
  if (starts)
    gst_pad_push_event(pad, sv_running_time_segment_new());
  return TRUE;
}

static void start_at(GstVoicePlayout *self, SvTime origin) {
  self->origin = origin;
  self->length = 0;
  self->running = self->jumps = TRUE;
}

static gboolean negotiate(GstVoicePlayout *self, SvTime now) {
  SvPlayoutBase *base = &self->parent;
  GstAudioInfo info;
  g_mutex_unlock(&base->lock);
  gboolean agreed = announce(base->srcpad, GST_ELEMENT(self), !self->running, &info);
  g_mutex_lock(&base->lock);
  if (agreed && !(self->running && gst_audio_info_is_equal(&info, &self->convert.out))) {
    start_at(self, self->running ? deadline(base) : now);
    sv_convert_clear(&self->convert);
    self->convert = (SvConvert){.out = info};
  }
  return agreed;
}

static void push_block(GstVoicePlayout *self) {
  SvTime start = deadline(&self->parent);
  SvBlock block = sv_voice_render(&self->voice, start);
  sv_level_add(&self->level, sv_power_of(block.samples, block.length * block.channels),
               block.duration);
  GstBuffer *buffer = sv_convert_block(&self->convert, &block);
  if (gst_buffer_get_size(buffer) == 0) {
    gst_buffer_unref(buffer);
    return;
  }
  self->length += gst_buffer_get_size(buffer) / self->convert.out.bpf;
  GST_BUFFER_PTS(buffer) = start;
  GST_BUFFER_DURATION(buffer) = deadline(&self->parent) - start;
  if (self->jumps)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  self->jumps = FALSE;
  sv_playout_base_push(&self->parent, buffer);
}

/* Upstream may never send a packet to learn of a failure by, so it is posted here. */
static void stop(GstVoicePlayout *self) {
  SvPlayoutBase *base = &self->parent;
  GstFlowReturn flow = base->flow;
  base->finished = TRUE;
  g_mutex_unlock(&base->lock);
  if (flow != GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR(self, flow);
  gst_pad_push_event(base->srcpad, gst_event_new_eos());
  g_mutex_lock(&base->lock);
}

static void step(SvPlayoutBase *base, SvTime now) {
  GstVoicePlayout *self = (GstVoicePlayout *)base;
  if ((gst_pad_check_reconfigure(base->srcpad) || !self->running || GST_PAD_IS_EOS(base->srcpad)) &&
      !negotiate(self, now)) {
    base->flow = GST_FLOW_NOT_NEGOTIATED;
  } else {
    if (now - deadline(base) > LONGEST_CATCH_UP)
      start_at(self, now);
    push_block(self);
  }
  if (base->flow != GST_FLOW_OK && !base->flushing)
    stop(self);
}

static void add_stats(SvPlayoutBase *base, GstStructure *stats) {
  GstVoicePlayout *self = (GstVoicePlayout *)base;
  double loss, mos;
  gst_structure_set(stats, "level-out-db", G_TYPE_DOUBLE, sv_level_read_db(&self->level),
                    "peer-muted", G_TYPE_BOOLEAN, sv_intake_sender_is_muted(base->intake), NULL);
  if (sv_voice_rate_recent(&self->voice, &loss, &mos))
    gst_structure_set(stats, "loss-now", G_TYPE_DOUBLE, 100 * loss, "mos-now", G_TYPE_DOUBLE, mos,
                      NULL);
}

static void set_property(GObject *object, guint id G_GNUC_UNUSED, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  SvPlayoutBase *base = (SvPlayoutBase *)object;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&base->lock);
  base->settings.stereo_is_music = g_value_get_boolean(value);
  sv_intake_configure(base->intake, &base->settings);
}

static void get_property(GObject *object, guint id G_GNUC_UNUSED, GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  SvPlayoutBase *base = (SvPlayoutBase *)object;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&base->lock);
  g_value_set_boolean(value, base->settings.stereo_is_music);
}

static void finalize(GObject *object) {
  sv_voice_clear(&SV_VOICE_PLAYOUT(object)->voice);
  sv_convert_clear(&SV_VOICE_PLAYOUT(object)->convert);
  G_OBJECT_CLASS(sv_voice_playout_parent_class)->finalize(object);
}

static void sv_voice_playout_init(GstVoicePlayout *self G_GNUC_UNUSED) {
}

static void sv_voice_playout_class_init(GstVoicePlayoutClass *class) {
  static GstStaticPadTemplate source =
      GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                              GST_STATIC_CAPS("audio/x-raw, format=" GST_AUDIO_NE(
                                  S16) ", layout=interleaved, "
                                       "rate=[8000, 192000], channels=[1, 64]"));
  SvPlayoutBaseClass *base = &class->parent_class;
  G_OBJECT_CLASS(class)->finalize = finalize;
  G_OBJECT_CLASS(class)->set_property = set_property;
  G_OBJECT_CLASS(class)->get_property = get_property;
  g_object_class_install_property(
      G_OBJECT_CLASS(class), PROP_MUSIC,
      g_param_spec_boolean(
          "music", "Music", "Play a stereo stream with more delay, and never cut or stretch it",
          FALSE, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(class), &source);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(class), "Voice playout", "Codec/Decoder/Audio/Network/RTP",
      "Decodes RTP speech into continuous audio, with as little delay as the path allows",
      "The gst-securevoice authors");
  base->latency = LATENCY;
  GST_DEBUG_CATEGORY_INIT(base->category, "voiceplayout", 0, "Voice playout");
  base->makes_stream = TRUE;
  base->add_stats = add_stats;
  base->reset = reset;
  base->take = take;
  base->deadline = deadline;
  base->step = step;
  base->is_empty = is_empty;
}
