#include "elements/common/upstream.h"

enum { MOST_PADS = 128, OPUS_CBR = 0 };
/* Even constrained, libopus gives a hard frame up to this many times the mean. */
static const double OPUS_PEAK = 2;

/* The pad that feeds `pad`'s data to it: across a link, a bin's edge or an element. */
static GstPad *step_upstream(GstPad *pad) {
  if (GST_PAD_IS_SINK(pad))
    return gst_pad_get_peer(pad);
  GstIterator *inputs = gst_pad_iterate_internal_links(pad);
  if (!inputs)
    return NULL;
  g_auto(GValue) input = G_VALUE_INIT;
  gboolean found = gst_iterator_next(inputs, &input) == GST_ITERATOR_OK;
  gst_iterator_free(inputs);
  return found ? g_value_dup_object(&input) : NULL;
}

static gboolean is_cipher(GstElement *element) {
  const char *kind = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
  return kind && (strstr(kind, "Encryptor") || strstr(kind, "Decryptor"));
}

GPtrArray *sv_elements_upstream(GstPad *sink_pad, gboolean *unfinished) {
  GPtrArray *elements = g_ptr_array_new_with_free_func(gst_object_unref);
  g_autoptr(GstPad) pad = gst_object_ref(sink_pad);
  for (int steps = 0; pad && steps < MOST_PADS; steps++) {
    g_autoptr(GstObject) owner = gst_object_get_parent(GST_OBJECT(pad));
    gboolean passed = GST_PAD_IS_SRC(pad) && GST_IS_ELEMENT(owner) && !GST_IS_BIN(owner);
    if (passed && is_cipher(GST_ELEMENT(owner)))
      break;
    if (passed)
      g_ptr_array_add(elements, g_steal_pointer(&owner));
    GstPad *next = step_upstream(pad);
    *unfinished = !next && GST_PAD_IS_SINK(pad);
    gst_object_unref(pad);
    pad = next;
  }
  return elements;
}

GParamSpec *sv_find_number(GstElement *element, const char *name) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  gboolean fits = spec && (spec->flags & G_PARAM_READWRITE) == G_PARAM_READWRITE &&
                  (G_IS_PARAM_SPEC_INT(spec) || G_IS_PARAM_SPEC_UINT(spec));
  return fits ? spec : NULL;
}

/* Many encoders count in kbit/s, and only say so in words. */
gboolean sv_has_bitrate(GstElement *element) {
  GParamSpec *spec = sv_find_number(element, "bitrate");
  const char *blurb = spec ? g_param_spec_get_blurb(spec) : NULL;
  return spec && !(blurb && (strstr(blurb, "kbit") || strstr(blurb, "kbps")));
}

static gboolean is_made_by(GstElement *element, const char *name) {
  GstElementFactory *factory = gst_element_get_factory(element);
  return factory && g_str_equal(GST_OBJECT_NAME(factory), name);
}

int sv_encoder_least_bitrate(GstElement *encoder) {
  int frame_ms = 0;
  if (is_made_by(encoder, "opusenc"))
    g_object_get(encoder, "frame-size", &frame_ms, NULL);
  /* opusenc writes 2.5 as 2. */
  return frame_ms ? (int)(SV_LEAST_OPUS_FRAME_BITS * 1000 / (frame_ms == 2 ? 2.5 : frame_ms)) : 0;
}

gboolean sv_encoder_is_constant(GstElement *encoder) {
  int type = OPUS_CBR;
  gboolean dtx = TRUE;
  if (is_made_by(encoder, "opusenc"))
    g_object_get(encoder, "bitrate-type", &type, "dtx", &dtx, NULL);
  return type == OPUS_CBR && !dtx;
}

double sv_encoder_peak(GstElement *encoder) {
  int type = OPUS_CBR;
  if (!is_made_by(encoder, "opusenc"))
    return is_made_by(encoder, "waveletenc");
  g_object_get(encoder, "bitrate-type", &type, NULL);
  return type == OPUS_CBR ? 1 : OPUS_PEAK;
}
