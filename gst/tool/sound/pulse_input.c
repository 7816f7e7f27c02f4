#include "tool/sound/pulse_input.h"

#include <gst/audio/audio.h>
#include <pulse/pulseaudio.h>

#define FORMAT "audio/x-raw, layout=interleaved, format=" GST_AUDIO_NE(S16) ", rate=[8000, 192000]"
#define FOR_AN_ANSWER (2 * G_TIME_SPAN_SECOND)
#define FOR_SOUND (10 * G_TIME_SPAN_SECOND)

G_DECLARE_FINAL_TYPE(SvPulseInput, sv_pulse_input, SV, PULSE_INPUT, GstAudioSrc)

/* GstAudioSrc calls it from one thread at a time, except to interrupt a read. */
struct _SvPulseInput {
  GstAudioSrc parent;
  char *device; /* NULL for the default */
  pa_mainloop *loop;
  pa_context *context;
  pa_stream *stream;
  pa_channel_map inputs; /* of no channels until it is known */
  gboolean answered;
  GByteArray *sound; /* taken from the server, and not yet read */
  int interrupted;   /* atomic */
};

G_DEFINE_FINAL_TYPE(SvPulseInput, sv_pulse_input, GST_TYPE_AUDIO_SRC)

static gboolean fail(SvPulseInput *self) {
  int code = pa_context_errno(self->context);
  GST_ELEMENT_ERROR(self, RESOURCE, READ, ("%s", pa_strerror(code ? code : PA_ERR_TIMEOUT)),
                    (NULL));
  return FALSE;
}

static gboolean wait_until(SvPulseInput *self, gboolean (*holds)(SvPulseInput *self),
                           gint64 patience) {
  for (gint64 end = g_get_monotonic_time() + patience; !holds(self);) {
    gint64 left = end - g_get_monotonic_time();
    if (left <= 0 || !PA_CONTEXT_IS_GOOD(pa_context_get_state(self->context)) ||
        (self->stream && !PA_STREAM_IS_GOOD(pa_stream_get_state(self->stream))) ||
        pa_mainloop_prepare(self->loop, (int)left) < 0 || pa_mainloop_poll(self->loop) < 0 ||
        pa_mainloop_dispatch(self->loop) < 0)
      return fail(self);
  }
  return TRUE;
}

static gboolean is_connected(SvPulseInput *self) {
  return pa_context_get_state(self->context) == PA_CONTEXT_READY;
}

static gboolean is_answered(SvPulseInput *self) {
  return self->answered;
}

static gboolean is_recording(SvPulseInput *self) {
  return pa_stream_get_state(self->stream) == PA_STREAM_READY;
}

static gboolean has_news(SvPulseInput *self) {
  return g_atomic_int_get(&self->interrupted) ||
         (is_recording(self) && pa_stream_readable_size(self->stream) > 0);
}

static void take_inputs(pa_context *context G_GNUC_UNUSED, const pa_source_info *source, int ends,
                        void *user) {
  SvPulseInput *self = user;
  if (source)
    self->inputs = source->channel_map;
  self->answered = ends != 0;
}

static gboolean find_inputs(SvPulseInput *self) {
  const char *name = self->device ? self->device : g_getenv("PULSE_SOURCE");
  pa_operation *question = pa_context_get_source_info_by_name(
      self->context, name ? name : "@DEFAULT_SOURCE@", take_inputs, self);
  if (!question)
    return fail(self);
  pa_operation_unref(question);
  return wait_until(self, is_answered, FOR_AN_ANSWER) && (self->inputs.channels > 0 || fail(self));
}

static gboolean close_device(GstAudioSrc *source) {
  SvPulseInput *self = SV_PULSE_INPUT(source);
  pa_context_disconnect(self->context);
  g_clear_pointer(&self->context, pa_context_unref);
  return TRUE;
}

static gboolean open_device(GstAudioSrc *source) {
  SvPulseInput *self = SV_PULSE_INPUT(source);
  self->context = pa_context_new(pa_mainloop_get_api(self->loop), "securevoice");
  self->answered = FALSE;
  self->inputs.channels = 0;
  pa_context_connect(self->context, NULL, PA_CONTEXT_NOFLAGS, NULL);
  if (wait_until(self, is_connected, FOR_AN_ANSWER) && find_inputs(self))
    return TRUE;
  close_device(source);
  return FALSE;
}

static GstCaps *get_caps(GstBaseSrc *source, GstCaps *filter) {
  int channels = SV_PULSE_INPUT(source)->inputs.channels;
  g_autoptr(GstCaps) caps = gst_caps_from_string(FORMAT);
  if (channels > 0)
    gst_caps_set_simple(caps, "channels", G_TYPE_INT, channels, NULL);
  if (channels > 2)
    gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK, (guint64)0, NULL);
  return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer(&caps);
}

static gboolean unprepare(GstAudioSrc *source) {
  SvPulseInput *self = SV_PULSE_INPUT(source);
  if (self->stream)
    pa_stream_disconnect(self->stream);
  g_clear_pointer(&self->stream, pa_stream_unref);
  g_byte_array_set_size(self->sound, 0);
  return TRUE;
}

/* Whoever named a headset does not want the room's microphone when that is unplugged. */
static gboolean prepare(GstAudioSrc *source, GstAudioRingBufferSpec *spec) {
  SvPulseInput *self = SV_PULSE_INPUT(source);
  pa_sample_spec format = {PA_SAMPLE_S16NE, (uint32_t)spec->info.rate, self->inputs.channels};
  pa_buffer_attr sizes = {.maxlength = UINT32_MAX, .fragsize = (uint32_t)spec->segsize};
  pa_stream_flags_t flags = PA_STREAM_ADJUST_LATENCY | (self->device ? PA_STREAM_DONT_MOVE : 0);
  self->stream = pa_stream_new(self->context, "Microphone", &format, &self->inputs);
  if (self->stream && pa_stream_connect_record(self->stream, self->device, &sizes, flags) == 0
          ? wait_until(self, is_recording, FOR_AN_ANSWER)
          : fail(self))
    return TRUE;
  unprepare(source);
  return FALSE;
}

static guint read_sound(GstAudioSrc *source, gpointer out, guint size,
                        GstClockTime *time G_GNUC_UNUSED) {
  SvPulseInput *self = SV_PULSE_INPUT(source);
  while (self->sound->len < size) {
    const void *piece;
    size_t length;
    if (!wait_until(self, has_news, FOR_SOUND))
      return G_MAXUINT;
    if (g_atomic_int_and(&self->interrupted, 0))
      return 0;
    if (pa_stream_peek(self->stream, &piece, &length) < 0 || length == 0)
      continue;
    if (piece)
      g_byte_array_append(self->sound, piece, length);
    pa_stream_drop(self->stream);
  }
  memcpy(out, self->sound->data, size);
  g_byte_array_remove_range(self->sound, 0, size);
  return size;
}

static void interrupt(GstAudioSrc *source) {
  g_atomic_int_set(&SV_PULSE_INPUT(source)->interrupted, TRUE);
  pa_mainloop_wakeup(SV_PULSE_INPUT(source)->loop);
}

static void finalize(GObject *object) {
  SvPulseInput *self = SV_PULSE_INPUT(object);
  pa_mainloop_free(self->loop);
  g_byte_array_unref(self->sound);
  g_free(self->device);
  G_OBJECT_CLASS(sv_pulse_input_parent_class)->finalize(object);
}

static void sv_pulse_input_init(SvPulseInput *self) {
  self->loop = pa_mainloop_new();
  self->sound = g_byte_array_new();
}

static void sv_pulse_input_class_init(SvPulseInputClass *klass) {
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE(
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(FORMAT ", channels=[1, 32]"));
  GstAudioSrcClass *source_class = GST_AUDIO_SRC_CLASS(klass);
  G_OBJECT_CLASS(klass)->finalize = finalize;
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &pad);
  GST_BASE_SRC_CLASS(klass)->get_caps = get_caps;
  source_class->open = open_device;
  source_class->prepare = prepare;
  source_class->read = read_sound;
  source_class->reset = interrupt;
  source_class->unprepare = unprepare;
  source_class->close = close_device;
}

GstElement *sv_pulse_input_in_place_of(GstElement *element) {
  if (!g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), "pulsesrc"))
    return element;
  SvPulseInput *self = g_object_new(sv_pulse_input_get_type(), NULL);
  g_object_get(element, "device", &self->device, NULL);
  gst_object_unref(gst_object_ref_sink(element));
  return GST_ELEMENT(self);
}
