#include "elements/call/fold.h"

#include <gst/audio/audio.h>
#include <gst/base/gstadapter.h>

#include "codecs/input/fold.h"
#include "elements/call/pads.h"

#define RAW "audio/x-raw, rate=[1, MAX], "
#define OURS "format=" GST_AUDIO_NE(S16) ", layout=interleaved, "

G_DECLARE_FINAL_TYPE(SvCallFold, sv_call_fold, SV, CALL_FOLD, GstElement)

struct _SvCallFold {
  GstElement parent;
  GstPad *sink, *source;
  guint input_channel, channels;

  GstAudioInfo in, middle; /* `middle` is 16-bit and interleaved */
  GstAudioConverter *converter;
  GstAdapter *bytes; /* a pipe may cut a frame in two */
  SvFold folds[2];
};

G_DEFINE_FINAL_TYPE(SvCallFold, sv_call_fold, GST_TYPE_ELEMENT)

static void set_unpositioned(GstAudioInfo *info) {
  info->flags |= GST_AUDIO_FLAG_UNPOSITIONED;
  for (int i = 0; i < info->channels; i++)
    info->position[i] = GST_AUDIO_CHANNEL_POSITION_NONE;
}

static gboolean parse_caps(const GstCaps *caps, GstAudioInfo *info) {
  g_autoptr(GstCaps) whole = gst_caps_copy(caps);
  if (!gst_structure_has_field(gst_caps_get_structure(whole, 0), "channel-mask"))
    gst_caps_set_simple(whole, "channel-mask", GST_TYPE_BITMASK, (guint64)0, NULL);
  return gst_audio_info_from_caps(info, whole);
}

static gboolean set_caps(SvCallFold *self, const GstCaps *caps) {
  GstAudioInfo *in = &self->in, out;
  g_clear_pointer(&self->converter, gst_audio_converter_free);
  if (!parse_caps(caps, in) || in->channels > SV_MAX_INPUT_CHANNELS)
    return FALSE;
  if (self->input_channel > (guint)in->channels) {
    GST_ELEMENT_ERROR(
        self, RESOURCE, SETTINGS,
        ("input-channel is %u, and the input has only %d.", self->input_channel, in->channels),
        (NULL));
    return FALSE;
  }
  /* Surround sound has a mix to stereo of its own. Anywhere else positions make no difference. */
  gboolean surround = self->channels == 2 && !self->input_channel && in->channels > 2 &&
                      !GST_AUDIO_INFO_IS_UNPOSITIONED(in);
  gst_audio_info_set_format(&self->middle, GST_AUDIO_FORMAT_S16, in->rate,
                            surround ? 2 : in->channels, NULL);
  if (!surround) {
    set_unpositioned(in);
    set_unpositioned(&self->middle);
  }
  self->converter = gst_audio_converter_new(0, in, &self->middle, NULL);
  memset(self->folds, 0, sizeof self->folds);
  gst_adapter_clear(self->bytes);
  gst_audio_info_set_format(&out, GST_AUDIO_FORMAT_S16, in->rate, (int)self->channels, NULL);
  g_autoptr(GstCaps) folded = gst_audio_info_to_caps(&out);
  return self->converter && gst_pad_set_caps(self->source, folded);
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvCallFold *self = SV_CALL_FOLD(parent);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    gst_adapter_clear(self->bytes);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
    return gst_pad_event_default(pad, parent, event);
  g_autoptr(GstEvent) owned = event;
  GstCaps *caps;
  gst_event_parse_caps(owned, &caps);
  return set_caps(self, caps);
}

/* It leaves the number of channels to the source, so that a sound server does not mix them first.
 */
static GstCaps *wanted_caps(SvCallFold *self) {
  g_autoptr(GstCaps) next = gst_pad_peer_query_caps(self->source, NULL);
  g_autoptr(GstCaps) any = gst_pad_get_pad_template_caps(self->sink);
  GstCaps *wanted = gst_caps_new_empty();
  int least = (int)(self->input_channel ? self->input_channel : self->channels);
  for (guint i = 0; i < gst_caps_get_size(next); i++) {
    const GValue *rate = gst_structure_get_value(gst_caps_get_structure(next, i), "rate");
    GstCaps *usual = gst_caps_from_string(RAW OURS "channels=[1, 64]"),
            *others = gst_caps_copy(any);
    if (least < SV_MAX_INPUT_CHANNELS)
      gst_caps_set_simple(usual, "channels", GST_TYPE_INT_RANGE, least, SV_MAX_INPUT_CHANNELS,
                          NULL);
    gst_caps_append(usual, others);
    if (rate)
      gst_caps_set_value(usual, "rate", rate);
    gst_caps_append(wanted, usual);
  }
  return gst_caps_is_any(next) ? gst_caps_merge(wanted, g_steal_pointer(&any)) : wanted;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  GstCaps *filter;
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
    return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, parent, query);
  gst_query_parse_caps(query, &filter);
  g_autoptr(GstCaps) wanted = wanted_caps(SV_CALL_FOLD(parent));
  g_autoptr(GstCaps) both = filter
                                ? gst_caps_intersect_full(filter, wanted, GST_CAPS_INTERSECT_FIRST)
                                : gst_caps_ref(wanted);
  gst_query_set_caps_result(query, both);
  return TRUE;
}

static SvFoldChoice choice_for(const SvCallFold *self, guint side) {
  size_t channels = self->middle.channels;
  if (self->input_channel || channels == 1)
    return (SvFoldChoice){channels, MAX(self->input_channel, 1) - 1, channels};
  return (SvFoldChoice){channels, side, self->channels};
}

/* NULL if it cannot be read. */
static GstBuffer *fold(SvCallFold *self, GstBuffer *buffer) {
  GstAudioBuffer in;
  /* The meta knows the positions that `in` has been told to forget. */
  const GstAudioMeta *meta = gst_buffer_get_audio_meta(buffer);
  if (!gst_audio_buffer_map(&in, meta ? &meta->info : &self->in, buffer, GST_MAP_READ))
    return NULL;
  size_t length = in.n_samples, block = MAX(self->in.rate / 100, 1), channels = self->channels;
  g_autofree int16_t *middle = g_new(int16_t, length * self->middle.channels);
  int16_t *out = g_new(int16_t, length * channels);
  gst_audio_converter_samples(self->converter, 0, in.planes, length, (gpointer[]){middle}, length);
  gst_audio_buffer_unmap(&in);
  for (size_t at = 0; at < length; at += block)
    for (guint side = 0; side < channels; side++)
      sv_fold_run(&self->folds[side], choice_for(self, side), middle + at * self->middle.channels,
                  MIN(block, length - at), out + at * channels + side, channels);
  return gst_buffer_new_wrapped(out, length * channels * sizeof *out);
}

static GstBuffer *take_whole_frames(SvCallFold *self, GstBuffer *buffer) {
  if (self->in.layout != GST_AUDIO_LAYOUT_INTERLEAVED)
    return gst_buffer_get_size(buffer) ? gst_buffer_ref(buffer) : NULL;
  gst_adapter_push(self->bytes, gst_buffer_ref(buffer));
  gsize size = gst_adapter_available(self->bytes) / self->in.bpf * self->in.bpf;
  return size ? gst_adapter_take_buffer(self->bytes, size) : NULL;
}

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  SvCallFold *self = SV_CALL_FOLD(parent);
  g_autoptr(GstBuffer) in = buffer;
  if (!self->converter)
    return GST_FLOW_NOT_NEGOTIATED;
  g_autoptr(GstBuffer) frames = take_whole_frames(self, in);
  if (!frames)
    return GST_FLOW_OK;
  GstBuffer *out = fold(self, frames);
  if (!out)
    return GST_FLOW_ERROR;
  GST_BUFFER_PTS(out) = GST_BUFFER_PTS(in);
  GST_BUFFER_FLAG_SET(out, GST_BUFFER_FLAGS(in) & GST_BUFFER_FLAG_DISCONT);
  return gst_pad_push(self->source, out);
}

static void finalize(GObject *object) {
  g_clear_pointer(&SV_CALL_FOLD(object)->converter, gst_audio_converter_free);
  g_object_unref(SV_CALL_FOLD(object)->bytes);
  G_OBJECT_CLASS(sv_call_fold_parent_class)->finalize(object);
}

static void sv_call_fold_init(SvCallFold *self) {
  self->channels = 1;
  self->bytes = gst_adapter_new();
  self->sink = sv_add_pad(GST_ELEMENT(self), "sink");
  self->source = sv_add_pad(GST_ELEMENT(self), "src");
  gst_pad_set_chain_function(self->sink, chain);
  gst_pad_set_event_function(self->sink, on_event);
  gst_pad_set_query_function(self->sink, on_query);
  GST_PAD_SET_ACCEPT_TEMPLATE(self->sink);
  gst_pad_use_fixed_caps(self->source);
}

static void sv_call_fold_class_init(SvCallFoldClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  sv_add_pad_templates(GST_ELEMENT_CLASS(klass),
                       RAW "format=" GST_AUDIO_FORMATS_ALL
                           ", layout={interleaved, non-interleaved}, channels=[1, 64]",
                       RAW OURS "channels=[1, 2]");
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Channel fold",
                                        "Filter/Converter/Audio", "Folds inputs to mono or stereo",
                                        "The gst-securevoice authors");
}

void sv_call_fold_configure(GstElement *fold, guint input_channel, guint channels) {
  SV_CALL_FOLD(fold)->input_channel = input_channel;
  SV_CALL_FOLD(fold)->channels = channels;
}

GstElement *sv_call_fold_new(guint input_channel) {
  GstElement *element = g_object_new(sv_call_fold_get_type(), NULL);
  sv_call_fold_configure(element, input_channel, 1);
  return element;
}
