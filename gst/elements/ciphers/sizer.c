#include "elements/ciphers/sizer.h"

#include <math.h>

#include "core/rtp.h"
#include "elements/common/upstream.h"
#include "elements/tunnel/stages.h"
#include "link/stream/padding.h"

enum { CIPSEC_HEADER = 2 };

struct SvSizer {
  GPtrArray *upstream; /* as far as the encoder */
  gint changed;        /* atomic */
  gboolean is_rtp, is_compressed, is_constant;
  double peak_rate; /* bit/s, or 0 if it is not known */
  SvCeiling ceiling;
};

static gboolean has_fixed_rate(const GstStructure *caps) {
  static const char *const names[] = {"PCMU",       "PCMA",          "G722",         "L8",
                                      "L16",        "L24",           "GSM",          "DVI4",
                                      "X-LPC10",    "audio/x-lpc10", "audio/x-raw",  "audio/x-gsm",
                                      "audio/G722", "audio/x-mulaw", "audio/x-alaw", NULL};
  const char *encoding = gst_structure_get_string(caps, "encoding-name");
  return g_strv_contains(names, encoding ? encoding : gst_structure_get_name(caps));
}

static gboolean is_audio(const GstStructure *caps) {
  return g_strcmp0(gst_structure_get_string(caps, "media"), "audio") == 0 ||
         g_str_has_prefix(gst_structure_get_name(caps), "audio/");
}

static void on_notify(GObject *element G_GNUC_UNUSED, GParamSpec *spec, gpointer sizer) {
  static const char *const names[] = {"bitrate", "max-bitrate", "bitrate-type", "dtx",
                                      "quality", "frame-size",  "max-ptime",    NULL};
  if (g_strv_contains(names, spec->name))
    g_atomic_int_set(&((SvSizer *)sizer)->changed, TRUE);
}

/* Another thread may be in the handler as it is disconnected. */
static void release(gpointer sizer, GClosure *closure G_GNUC_UNUSED) {
  g_atomic_rc_box_release(sizer);
}

static gboolean is_of_kind(GstElement *element, const char *kind) {
  const char *kinds = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
  return kinds && strstr(kinds, kind);
}

static void read_encoder(SvSizer *self) {
  int bitrate = 0, cut_to = G_MAXINT;
  self->is_constant = FALSE;
  self->peak_rate = 0;
  for (guint i = 0; i < self->upstream->len; i++) {
    GstElement *element = self->upstream->pdata[i];
    if (is_of_kind(element, "Payloader") && sv_find_number(element, "max-bitrate"))
      g_object_get(element, "max-bitrate", &cut_to, NULL);
    if (sv_encoder_peak(element) == 0)
      continue;
    g_object_get(element, "bitrate", &bitrate, NULL);
    self->is_constant = sv_encoder_is_constant(element);
    self->peak_rate = MIN(bitrate, cut_to) * sv_encoder_peak(element);
  }
}

SvSizer *sv_sizer_new(GstPad *sink_pad, const GstCaps *caps) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  if (!is_audio(structure) || has_fixed_rate(structure))
    return NULL;
  gboolean unfinished;
  SvSizer *self = g_atomic_rc_box_new0(SvSizer);
  self->upstream = sv_elements_upstream(sink_pad, &unfinished);
  self->is_rtp = gst_structure_has_name(structure, "application/x-rtp");
  self->is_compressed = gst_structure_has_name(structure, SV_CIPSEC_MEDIA_TYPE);
  for (guint i = 0; i < self->upstream->len; i++) {
    GstElement *element = self->upstream->pdata[i];
    g_signal_connect_data(element, "notify", G_CALLBACK(on_notify), g_atomic_rc_box_acquire(self),
                          release, 0);
    if (is_of_kind(element, "Encoder/Audio"))
      g_ptr_array_set_size(self->upstream, (gint)i + 1);
  }
  read_encoder(self);
  return self;
}

void sv_sizer_free(SvSizer *self) {
  for (guint i = 0; i < self->upstream->len; i++)
    g_signal_handlers_disconnect_by_data(self->upstream->pdata[i], self);
  g_ptr_array_unref(self->upstream);
  g_atomic_rc_box_release(self);
}

static gsize expected_size(const SvSizer *self, GstBuffer *buffer) {
  GstClockTime duration = GST_BUFFER_DURATION(buffer);
  if (self->peak_rate == 0 || duration > SV_MAX_PACKET_DURATION)
    return 0;
  gsize header = self->is_rtp ? SV_RTP_FIXED_HEADER : self->is_compressed ? CIPSEC_HEADER : 0;
  return header + (gsize)lround(self->peak_rate / 8 * (double)duration / GST_SECOND);
}

gsize sv_sizer_choose(SvSizer *self, GstBuffer *buffer) {
  if (G_UNLIKELY(g_atomic_int_get(&self->changed))) {
    g_atomic_int_set(&self->changed, FALSE);
    read_encoder(self);
    sv_ceiling_forget(&self->ceiling);
  }
  if (self->is_constant || GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_HEADER))
    return 0;
  gsize expected = expected_size(self, buffer);
  /* cIPsec's own sizes differ with its headers, which say nothing of speech. */
  if (self->is_compressed)
    return MIN(expected, SV_MAX_PACKET);
  return sv_ceiling_for(&self->ceiling, gst_buffer_get_size(buffer), expected);
}
