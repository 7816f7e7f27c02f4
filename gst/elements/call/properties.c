/* The bin's own properties, and those that it passes on to its children. */
#include "codecs/input/fold.h"
#include "core/limits.h"
#include "elements/call/borrow.h"
#include "elements/call/call.h"

enum {
  PROP_CODEC = 1,
  PROP_BITRATE,
  PROP_FRAME_SIZE,
  PROP_RATE_CONTROL,
  PROP_PROFILE,
  PROP_CHANNELS,
  PROP_INPUT_CHANNEL,
  PROP_MUTE,
  PROP_STATS,
  /* The id of a borrowed property is this, plus IDS_PER_PART for each part before its own. */
  PROP_BORROWED,
  IDS_PER_PART = 256,
};

static SvCallPart lender_of(guint id) {
  return (id - PROP_BORROWED) / IDS_PER_PART;
}

static GstElement *ref_coder(GstSecureCall *self, SvCoderSettings *settings) {
  GST_OBJECT_LOCK(self);
  GstElement *coder = self->coder ? gst_object_ref(self->coder) : NULL;
  *settings = sv_coder_settings_complete(self->settings);
  GST_OBJECT_UNLOCK(self);
  return coder;
}

static void set_setting(GstSecureCall *self, guint id, const GValue *value) {
  GST_OBJECT_LOCK(self);
  self->settings.keeps_frame_size |= id == PROP_FRAME_SIZE;
  if (id == PROP_CODEC)
    self->settings.codec = g_value_get_enum(value);
  else if (id == PROP_FRAME_SIZE)
    self->settings.frame_size = g_value_get_enum(value);
  else if (id == PROP_BITRATE)
    self->settings.bitrate = g_value_get_int(value);
  else if (id == PROP_PROFILE)
    self->settings.profile = g_value_get_enum(value);
  else if (id == PROP_CHANNELS)
    self->settings.channels = g_value_get_uint(value);
  else if (id == PROP_INPUT_CHANNEL)
    self->settings.input_channel = g_value_get_uint(value);
  else
    self->settings.rate = g_value_get_enum(value);
  GST_OBJECT_UNLOCK(self);
  SvCoderSettings settings;
  g_autoptr(GstElement) coder = ref_coder(self, &settings);
  if (coder && (id == PROP_BITRATE || id == PROP_RATE_CONTROL))
    sv_coder_set_rate(coder, &settings);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GstSecureCall *self = SV_SECURE_CALL(object);
  if (id == PROP_MUTE) {
    g_atomic_int_set(&self->mute, g_value_get_boolean(value));
    if (self->parts[SV_CALL_IN])
      sv_call_input_set_mute(SV_CALL_INPUT(self->parts[SV_CALL_IN]), g_value_get_boolean(value));
  } else if (id < PROP_BORROWED) {
    set_setting(self, id, value);
  } else {
    g_object_set_property(G_OBJECT(self->parts[lender_of(id)]), spec->name, value);
    if (lender_of(id) == SV_CALL_SEAL)
      g_object_set_property(G_OBJECT(self->parts[SV_CALL_OPEN]), spec->name, value);
  }
}

static GstStructure *stats_of(GstSecureCall *self, SvCallPart part) {
  GstStructure *stats;
  g_object_get(self->parts[part], "stats", &stats, NULL);
  return stats;
}

static void copy_field(GstStructure *to, const GstStructure *from, const char *name) {
  gst_structure_set_value(to, name, gst_structure_get_value(from, name));
}

static GstStructure *make_stats(GstSecureCall *self, GstElement *coder) {
  GstStructure *stats = stats_of(self, SV_CALL_CHANNEL);
  g_autoptr(GstStructure) playout = stats_of(self, SV_CALL_PLAYOUT);
  g_autoptr(GstStructure) encoder = stats_of(self, SV_CALL_SEAL);
  g_autoptr(GstStructure) decoder = stats_of(self, SV_CALL_OPEN);
  gst_structure_set_name(stats, "application/x-securecall-stats");
  for (int i = 0; i < gst_structure_n_fields(playout); i++) {
    const char *name = gst_structure_nth_field_name(playout, i);
    gst_structure_set_value(stats, name, gst_structure_get_value(playout, name));
  }
  gst_structure_set_value(stats, "sent", gst_structure_get_value(encoder, "packets"));
  copy_field(stats, decoder, "repaired");
  copy_field(stats, decoder, "lost-before-repair");
  copy_field(stats, encoder, "peer-expected");
  copy_field(stats, encoder, "peer-lost");
  copy_field(stats, encoder, "peer-repaired");
  gst_structure_set(stats, "bitrate", G_TYPE_UINT, coder ? sv_coder_bitrate(coder) : 0, "encoder",
                    GST_TYPE_STRUCTURE, encoder, "decoder", GST_TYPE_STRUCTURE, decoder, NULL);
  if (self->parts[SV_CALL_IN])
    sv_call_input_add_stats(SV_CALL_INPUT(self->parts[SV_CALL_IN]), gst_pad_is_linked(self->sink),
                            stats);
  return stats;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstSecureCall *self = SV_SECURE_CALL(object);
  SvCoderSettings settings;
  g_autoptr(GstElement) coder = ref_coder(self, &settings);
  if (id == PROP_CODEC)
    g_value_set_enum(value, settings.codec);
  else if (id == PROP_FRAME_SIZE)
    g_value_set_enum(value, settings.frame_size);
  else if (id == PROP_BITRATE)
    g_value_set_int(value, settings.bitrate);
  else if (id == PROP_RATE_CONTROL)
    g_value_set_enum(value, settings.rate);
  else if (id == PROP_PROFILE)
    g_value_set_enum(value, settings.profile);
  else if (id == PROP_CHANNELS)
    g_value_set_uint(value, settings.channels);
  else if (id == PROP_INPUT_CHANNEL)
    g_value_set_uint(value, settings.input_channel);
  else if (id == PROP_MUTE)
    g_value_set_boolean(value, g_atomic_int_get(&self->mute));
  else if (id == PROP_STATS)
    g_value_take_boxed(value, make_stats(self, coder));
  else
    g_object_get_property(G_OBJECT(self->parts[lender_of(id)]), spec->name, value);
}

static GType type_of(SvCallPart part) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(sv_call_factories[part]);
  return gst_element_factory_get_element_type(factory);
}

static void borrow(GObjectClass *object_class, SvCallPart part, const char *only) {
  sv_borrow_properties(object_class, type_of(part), PROP_BORROWED + part * IDS_PER_PART, only);
}

static GParamSpec *choice(const char *name, const char *blurb, GType type, int usual,
                          GParamFlags flags) {
  gst_type_mark_as_plugin_api(type, 0);
  return g_param_spec_enum(name, NULL, blurb, type, usual, flags);
}

void sv_call_install_properties(GObjectClass *object_class) {
  static const GEnumValue frame_sizes[] = {{2, "2.5 ms", "2.5"},
                                           {5, "5 ms", "5"},
                                           {10, "10 ms", "10"},
                                           {20, "20 ms", "20"},
                                           {40, "40 ms", "40"},
                                           {60, "60 ms", "60"},
                                           {0}};
  static const GEnumValue rate_controls[] = {
      {SV_CODER_ADAPTIVE, "Lower the rate when the path queues; loss alone lowers nothing",
       "adaptive"},
      {SV_CODER_BOAT, "The BoAT paper's law: act on loss, every 5 s", "boat"},
      {SV_CODER_FIXED, "Always send at bitrate", "fixed"},
      {0}};
  static const GEnumValue profiles[] = {
      {SV_CODER_VOICE, "Speech, with the least delay", "voice"},
      {SV_CODER_MUSIC, "Programme sound: stereo Opus at 128 kbit/s, never stretched", "music"},
      {0}};
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  const GParamFlags at_start = flags | GST_PARAM_MUTABLE_READY;
  const GParamFlags any_time = flags | GST_PARAM_MUTABLE_PLAYING;
  const SvCoderSettings usual = sv_coder_settings_complete(SV_CODER_DEFAULTS);
  GParamSpec *specs[] = {
      [PROP_CODEC] = choice("codec", "What this end sends; it plays whichever the peer sends",
                            sv_coder_codec_type(), usual.codec, at_start),
      [PROP_BITRATE] = g_param_spec_int(
          "bitrate", NULL, "The rate of opus or wavelet on a path with room for it, in bit/s",
          SV_MIN_CALL_BITRATE, SV_MAX_CALL_BITRATE, usual.bitrate, any_time),
      [PROP_FRAME_SIZE] = choice(
          "frame-size",
          "Audio in each packet, in ms; unless it is set, packets grow on a thin path",
          g_enum_register_static("SvCallFrameSize", frame_sizes), usual.frame_size, at_start),
      [PROP_RATE_CONTROL] =
          choice("rate-control", "How opus and wavelet follow a congested path",
                 g_enum_register_static("SvCallRateControl", rate_controls), usual.rate, any_time),
      [PROP_PROFILE] = choice(
          "profile", "What this end sends; music changes the defaults of bitrate and channels",
          g_enum_register_static("SvCallProfile", profiles), usual.profile, at_start),
      [PROP_CHANNELS] =
          g_param_spec_uint("channels", NULL, "Channels that this end sends; 2 needs codec=opus", 1,
                            2, usual.channels, at_start),
      [PROP_INPUT_CHANNEL] = g_param_spec_uint(
          "input-channel", NULL, "The one channel of the input to send, from 1; 0 for all of them",
          0, SV_MAX_INPUT_CHANNELS, 0, at_start),
      [PROP_MUTE] = g_param_spec_boolean(
          "mute", NULL, "Send silence, in packets that look like any others", FALSE, any_time),
      [PROP_STATS] =
          g_param_spec_boxed("stats", NULL,
                             "The fields of boatchannel's and voiceplayout's stats, packets sent, "
                             "the present bitrate, the input's state and level, "
                             "and the cipher elements' stats as encoder and decoder",
                             GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS),
  };
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  for (guint id = 1; id < G_N_ELEMENTS(specs); id++)
    g_object_class_install_property(object_class, id, specs[id]);
  borrow(object_class, SV_CALL_CHANNEL, NULL);
  borrow(object_class, SV_CALL_SEAL, "suite");
  /* The settings that both playout elements have. */
  sv_borrow_properties(object_class, g_type_parent(type_of(SV_CALL_PLAYOUT)),
                       PROP_BORROWED + SV_CALL_PLAYOUT * IDS_PER_PART, NULL);
  sv_borrow_actions(SV_TYPE_SECURE_CALL, type_of(SV_CALL_CHANNEL),
                    G_STRUCT_OFFSET(GstSecureCall, parts[SV_CALL_CHANNEL]));
}
