/**
 * SECTION:element-waveletenc
 *
 * waveletenc, lpc10enc and dvi4enc put out one frame in each buffer.
 *
 * |[
 * gst-launch-1.0 audiotestsrc ! waveletenc bitrate=6800 ! waveletdec ! autoaudiosink
 * ]|
 */
#include <gst/audio/audio.h>

#include "elements/codecs/codec.h"

enum { PROP_BITRATE = 1, DEFAULT_BITRATE = 16000 };

typedef struct {
  GstAudioEncoder parent;
  const SvEncoder *encoder;
  guint bitrate; /* atomic */
  gpointer state;
  gint16 *frame;
  guint rate;
  gsize frame_length;
  gsize unheard; /* samples that only further frames will bring out of a decoder */
  gboolean ending;
} SvCodecEnc;

typedef struct {
  GstAudioEncoderClass parent;
  const SvCodec *codec;
} SvCodecEncClass;

static GstAudioEncoderClass *parent_class;

static const SvCodec *codec_of(gpointer self) {
  return ((SvCodecEncClass *)G_OBJECT_GET_CLASS(self))->codec;
}

static void flush(GstAudioEncoder *base) {
  SvCodecEnc *self = (SvCodecEnc *)base;
  if (self->state)
    self->encoder->init(self->state);
  self->unheard = 0;
}

static gboolean start(GstAudioEncoder *base) {
  SvCodecEnc *self = (SvCodecEnc *)base;
  if (!sv_codec_check_built(codec_of(self), GST_ELEMENT(self)))
    return FALSE;
  self->state = g_malloc0(self->encoder->state_size);
  flush(base);
  return TRUE;
}

static gboolean stop(GstAudioEncoder *base) {
  SvCodecEnc *self = (SvCodecEnc *)base;
  g_clear_pointer(&self->state, g_free);
  g_clear_pointer(&self->frame, g_free);
  return TRUE;
}

static gboolean set_format(GstAudioEncoder *base, GstAudioInfo *info) {
  SvCodecEnc *self = (SvCodecEnc *)base;
  self->rate = GST_AUDIO_INFO_RATE(info);
  self->frame_length = sv_encoder_frame_length(self->encoder, self->rate);
  self->frame = g_renew(gint16, self->frame, self->frame_length);
  gst_audio_encoder_set_frame_samples_min(base, (gint)self->frame_length);
  gst_audio_encoder_set_frame_samples_max(base, (gint)self->frame_length);
  GST_INFO_OBJECT(self, "frames of %zu samples at %u Hz", self->frame_length, self->rate);
  gst_audio_encoder_set_frame_max(base, 1);
  GstClockTime latency =
      gst_util_uint64_scale(self->frame_length + self->encoder->lag, GST_SECOND, self->rate);
  gst_audio_encoder_set_latency(base, latency, latency);
  g_autoptr(GstCaps) caps = sv_codec_coded_caps(codec_of(self), self->rate);
  return gst_audio_encoder_set_output_format(base, caps);
}

/* Without `input` the base class is draining. Only at the end of the stream is there time for
 * frames of silence that push the last samples through. */
static GstFlowReturn handle_frame(GstAudioEncoder *base, GstBuffer *input) {
  SvCodecEnc *self = (SvCodecEnc *)base;
  if (!input && (!self->ending || self->unheard == 0))
    return GST_FLOW_OK;
  gsize size = self->frame_length * sizeof(gint16);
  gsize taken = input ? gst_buffer_extract(input, 0, self->frame, size) : 0;
  memset((guint8 *)self->frame + taken, 0, size - taken);
  if (input)
    self->unheard = self->encoder->lag;
  self->unheard -= MIN(self->unheard, (size - taken) / sizeof(gint16));

  gsize budget = sv_encoder_frame_size(self->encoder, self->rate, g_atomic_int_get(&self->bitrate));
  GstBuffer *output = gst_audio_encoder_allocate_output_buffer(base, budget);
  GstMapInfo map;
  gst_buffer_map(output, &map, GST_MAP_WRITE);
  gsize used =
      self->encoder->encode(self->state, self->frame, self->frame_length, map.data, budget);
  gst_buffer_unmap(output, &map);
  GST_LOG_OBJECT(self, "a frame with room for %zu bytes", budget);
  gst_buffer_set_size(output, (gssize)used);
  return gst_audio_encoder_finish_frame(base, output, (gint)self->frame_length);
}

static gboolean sink_event(GstAudioEncoder *base, GstEvent *event) {
  if (GST_EVENT_IS_SERIALIZED(event))
    ((SvCodecEnc *)base)->ending = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
  return parent_class->sink_event(base, event);
}

static void set_property(GObject *object, guint id G_GNUC_UNUSED, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  g_atomic_int_set(&((SvCodecEnc *)object)->bitrate, g_value_get_int(value));
}

static void get_property(GObject *object, guint id G_GNUC_UNUSED, GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  g_value_set_int(value, (gint)g_atomic_int_get(&((SvCodecEnc *)object)->bitrate));
}

static void instance_init(GTypeInstance *instance, gpointer klass) {
  SvCodecEnc *self = (SvCodecEnc *)instance;
  self->encoder = ((SvCodecEncClass *)klass)->codec->encoder;
  self->bitrate = DEFAULT_BITRATE;
  GST_PAD_SET_ACCEPT_TEMPLATE(GST_AUDIO_ENCODER_SINK_PAD(self));
}

static void class_init(gpointer klass, gpointer row) {
  const SvCodec *codec = ((SvCodecEncClass *)klass)->codec = row;
  parent_class = g_type_class_peek_parent(klass);
  sv_codec_describe(codec, klass, "encoder", "Codec/Encoder/Audio", SV_CODEC_RAW, SV_CODEC_CODED);
  GstAudioEncoderClass *base_class = klass;
  base_class->start = start;
  base_class->stop = stop;
  base_class->flush = flush;
  base_class->set_format = set_format;
  base_class->handle_frame = handle_frame;
  base_class->sink_event = sink_event;
  if (!sv_encoder_is_embedded(codec->encoder))
    return;
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  g_object_class_install_property(
      klass, PROP_BITRATE,
      g_param_spec_int(
          "bitrate", "Bitrate",
          "The rate in bit/s that no frame exceeds; a change holds from the next frame",
          (gint)codec->encoder->min_bitrate, (gint)codec->encoder->max_bitrate, DEFAULT_BITRATE,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

GType sv_codec_enc_register_type(const char *name, const SvCodec *codec) {
  GTypeInfo info = {.class_size = sizeof(SvCodecEncClass),
                    .class_init = class_init,
                    .class_data = codec,
                    .instance_size = sizeof(SvCodecEnc),
                    .instance_init = instance_init};
  return g_type_register_static(GST_TYPE_AUDIO_ENCODER, name, &info, 0);
}
