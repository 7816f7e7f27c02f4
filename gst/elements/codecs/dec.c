/**
 * SECTION:element-waveletdec
 *
 * waveletdec, lpc10dec and dvi4dec take one RTP payload in each buffer. waveletdec also conceals
 * gaps.
 *
 * |[
 * gst-launch-1.0 audiotestsrc ! lpc10enc ! lpc10dec ! autoaudiosink
 * ]|
 */
#include <gst/audio/audio.h>

#include "core/limits.h"
#include "elements/codecs/codec.h"

enum { PROP_STATS = 1 };

typedef struct {
  GstAudioDecoder parent;
  SvAudioFormat format;
  gpointer state;
  gint64 overfilled; /* samples by which whole frames have outrun the present gap */
  guint64 decoded, malformed, concealed; /* under the object lock */
} SvCodecDec;

typedef struct {
  GstAudioDecoderClass parent;
  const SvCodec *codec;
} SvCodecDecClass;

static const SvCodec *codec_of(gpointer self) {
  return ((SvCodecDecClass *)G_OBJECT_GET_CLASS(self))->codec;
}

static void count(SvCodecDec *self, guint64 *counter, guint64 amount) {
  GST_OBJECT_LOCK(self);
  *counter += amount;
  GST_OBJECT_UNLOCK(self);
}

static void reset_state(SvCodecDec *self) {
  const SvDecoder *decoder = self->format.decoder;
  self->overfilled = 0;
  g_clear_pointer(&self->state, g_free);
  if (decoder && decoder->state_size) {
    self->state = g_malloc0(decoder->state_size(&self->format));
    decoder->init(self->state, &self->format);
  }
}

static gboolean start(GstAudioDecoder *base) {
  gst_audio_decoder_set_plc_aware(base, codec_of(base)->encoder->decoder->conceal != NULL);
  return sv_codec_check_built(codec_of(base), GST_ELEMENT(base));
}

static gboolean stop(GstAudioDecoder *base) {
  SvCodecDec *self = (SvCodecDec *)base;
  self->format.decoder = NULL;
  reset_state(self);
  return TRUE;
}

/* A soft flush is a lost packet, and the state is still the best guess. */
static void flush(GstAudioDecoder *base, gboolean hard) {
  if (hard)
    reset_state((SvCodecDec *)base);
}

static gboolean set_format(GstAudioDecoder *base, GstCaps *caps) {
  SvCodecDec *self = (SvCodecDec *)base;
  if (!sv_codec_format_of_coded_caps(codec_of(self), caps, &self->format))
    return FALSE;
  reset_state(self);
  GstAudioInfo info;
  gst_audio_info_set_format(&info, GST_AUDIO_FORMAT_S16, (gint)self->format.rate, 1, NULL);
  return gst_audio_decoder_set_output_format(base, &info);
}

/* Conceals if `payload` is NULL. Returns NULL if there is nothing to play. */
static GstBuffer *render(SvCodecDec *self, const GstMapInfo *payload, gsize length) {
  if (length == 0)
    return NULL;
  g_autoptr(GstBuffer) output =
      gst_audio_decoder_allocate_output_buffer(&self->parent, length * sizeof(gint16));
  GstMapInfo map;
  gst_buffer_map(output, &map, GST_MAP_WRITE);
  const SvDecoder *decoder = self->format.decoder;
  gboolean done = TRUE;
  if (payload)
    done = decoder->decode(self->state, payload->data, payload->size, (gint16 *)map.data, length);
  else
    decoder->conceal(self->state, (gint16 *)map.data, length);
  gst_buffer_unmap(output, &map);
  return done ? g_steal_pointer(&output) : NULL;
}

static GstBuffer *conceal(SvCodecDec *self, GstClockTime duration) {
  gsize step = self->format.decoder->conceal_step;
  if (step == 0 || !gst_audio_decoder_get_plc(&self->parent))
    return NULL;
  gint64 wanted = (gint64)step;
  if (GST_CLOCK_TIME_IS_VALID(duration))
    wanted = (gint64)gst_util_uint64_scale_round(MIN(duration, SV_MAX_CONCEALED_GAP),
                                                 self->format.rate, GST_SECOND);
  guint64 frames = (guint64)(wanted - self->overfilled + (gint64)step / 2) / step;
  self->overfilled += (gint64)(frames * step) - wanted;
  GST_DEBUG_OBJECT(self, "concealing %" G_GUINT64_FORMAT " frames", frames);
  count(self, &self->concealed, frames);
  return render(self, NULL, frames * step);
}

static GstBuffer *decode(SvCodecDec *self, GstBuffer *input) {
  GstBuffer *output = NULL;
  GstMapInfo map;
  if (gst_buffer_get_size(input) <= SV_MAX_PACKET && gst_buffer_map(input, &map, GST_MAP_READ)) {
    output = render(self, &map, self->format.decoder->length(&self->format, map.data, map.size));
    gst_buffer_unmap(input, &map);
  }
  self->overfilled = 0;
  if (!output)
    GST_DEBUG_OBJECT(self, "dropping %zu malformed bytes", gst_buffer_get_size(input));
  count(self, output ? &self->decoded : &self->malformed, 1);
  return output ? output : conceal(self, GST_CLOCK_TIME_NONE);
}

/* The base class hands a gap over as an empty buffer. */
static GstFlowReturn handle_frame(GstAudioDecoder *base, GstBuffer *input) {
  SvCodecDec *self = (SvCodecDec *)base;
  if (!self->format.decoder)
    return GST_FLOW_NOT_NEGOTIATED;
  GstBuffer *output =
      gst_buffer_get_size(input) ? decode(self, input) : conceal(self, GST_BUFFER_DURATION(input));
  return gst_audio_decoder_finish_frame(base, output, 1);
}

static void get_property(GObject *object, guint id G_GNUC_UNUSED, GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  SvCodecDec *self = (SvCodecDec *)object;
  GST_OBJECT_LOCK(self);
  g_value_take_boxed(value, gst_structure_new("stats", "decoded", G_TYPE_UINT64, self->decoded,
                                              "malformed", G_TYPE_UINT64, self->malformed,
                                              "concealed", G_TYPE_UINT64, self->concealed, NULL));
  GST_OBJECT_UNLOCK(self);
}

static void instance_init(GTypeInstance *instance, gpointer klass) {
  GstAudioDecoder *base = (GstAudioDecoder *)instance;
  gst_audio_decoder_set_needs_format(base, TRUE);
  gst_audio_decoder_set_drainable(base, FALSE);
  gst_audio_decoder_set_plc(base,
                            ((SvCodecDecClass *)klass)->codec->encoder->decoder->conceal != NULL);
  gst_audio_decoder_set_use_default_pad_acceptcaps(base, TRUE);
  GST_PAD_SET_ACCEPT_TEMPLATE(GST_AUDIO_DECODER_SINK_PAD(base));
}

static void class_init(gpointer klass, gpointer row) {
  ((SvCodecDecClass *)klass)->codec = row;
  sv_codec_describe(row, klass, "decoder", "Codec/Decoder/Audio", SV_CODEC_CODED, SV_CODEC_RAW);
  GstAudioDecoderClass *base_class = klass;
  base_class->start = start;
  base_class->stop = stop;
  base_class->flush = flush;
  base_class->set_format = set_format;
  base_class->handle_frame = handle_frame;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  g_object_class_install_property(
      klass, PROP_STATS,
      g_param_spec_boxed("stats", "Statistics",
                         "Counts of buffers decoded and malformed, and of frames concealed",
                         GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

GType sv_codec_dec_register_type(const char *name, const SvCodec *codec) {
  GTypeInfo info = {.class_size = sizeof(SvCodecDecClass),
                    .class_init = class_init,
                    .class_data = codec,
                    .instance_size = sizeof(SvCodecDec),
                    .instance_init = instance_init};
  return g_type_register_static(GST_TYPE_AUDIO_DECODER, name, &info, 0);
}
