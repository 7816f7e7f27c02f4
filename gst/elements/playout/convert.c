#include "elements/playout/convert.h"

/* The converter's default dulls the top of the band. A higher quality only adds delay. */
#define METHOD GST_AUDIO_RESAMPLER_METHOD_KAISER
enum { QUALITY = 3 };

void sv_convert_init(SvConvert *self, int rate, int channels) {
  *self = (SvConvert){0};
  gst_audio_info_set_format(&self->out, GST_AUDIO_FORMAT_S16, rate, channels, NULL);
}

void sv_convert_clear(SvConvert *self) {
  g_clear_pointer(&self->converter, gst_audio_converter_free);
}

/* Outputs without positions take the stream's channels in turn, each at its own level. */
static void set_matrix(const SvConvert *self, GstStructure *options) {
  GValue rows = G_VALUE_INIT;
  g_value_init(&rows, GST_TYPE_ARRAY);
  for (int out = 0; out < self->out.channels; out++) {
    GValue row = G_VALUE_INIT;
    g_value_init(&row, GST_TYPE_ARRAY);
    for (int in = 0; in < self->in.channels; in++) {
      GValue gain = G_VALUE_INIT;
      g_value_set_float(g_value_init(&gain, G_TYPE_FLOAT), out % self->in.channels == in ? 1 : 0);
      gst_value_array_append_and_take_value(&row, &gain);
    }
    gst_value_array_append_and_take_value(&rows, &row);
  }
  gst_structure_take_value(options, GST_AUDIO_CONVERTER_OPT_MIX_MATRIX, &rows);
}

static void follow_format(SvConvert *self, const SvBlock *block) {
  if (self->converter && self->in.rate == (int)block->rate &&
      self->in.channels == (int)block->channels)
    return;
  sv_convert_clear(self);
  gst_audio_info_set_format(&self->in, GST_AUDIO_FORMAT_S16, (int)block->rate, (int)block->channels,
                            NULL);
  GstStructure *options = gst_structure_new("options", GST_AUDIO_CONVERTER_OPT_RESAMPLER_METHOD,
                                            GST_TYPE_AUDIO_RESAMPLER_METHOD, METHOD, NULL);
  gst_audio_resampler_options_set_quality(METHOD, QUALITY, self->in.rate, self->out.rate, options);
  if (GST_AUDIO_INFO_IS_UNPOSITIONED(&self->out))
    set_matrix(self, options);
  self->converter = gst_audio_converter_new(0, &self->in, &self->out, options);
}

static GstBuffer *new_buffer(const SvConvert *self, gsize length) {
  return gst_buffer_new_allocate(NULL, length * self->out.bpf, NULL);
}

GstBuffer *sv_convert_block(SvConvert *self, const SvBlock *block) {
  if (!block->samples) {
    GstBuffer *silence = new_buffer(self, MAX(sv_length_of(block->duration, self->out.rate), 1));
    gst_buffer_memset(silence, 0, 0, gst_buffer_get_size(silence));
    return silence;
  }
  follow_format(self, block);
  gsize length = gst_audio_converter_get_out_frames(self->converter, block->length);
  GstBuffer *buffer = new_buffer(self, length);
  GstMapInfo map;
  gst_buffer_map(buffer, &map, GST_MAP_WRITE);
  int16_t nowhere;
  gpointer in = (gpointer)block->samples, out = length ? (gpointer)map.data : &nowhere;
  gst_audio_converter_samples(self->converter, 0, &in, block->length, &out, length);
  gst_buffer_unmap(buffer, &map);
  return buffer;
}
