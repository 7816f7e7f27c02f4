/**
 * SECTION:element-cipsecenc
 *
 * Compresses RTP headers, for cipsecdec at the far end.
 *
 * |[
 * gst-launch-1.0 boatchannel peer=studio:5005 key-file=call.key  audiotestsrc is-live=true ! \
 *     opusenc bitrate-type=cbr ! rtpopuspay ! cipsecenc ! boatenc ! udpsink host=studio port=5004
 * ]|
 */
#include "elements/common/events.h"
#include "elements/tunnel/stages.h"
#include "tunnel/cipsec.h"

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

enum { PROP_CONTEXT_ID = 1, PROP_SEQUENCE, PROP_CHECKSUM, PROP_REFRESH_INTERVAL, PROP_STATS };

struct _GstCipsecEnc {
  GstElement parent;
  GstPad *source;
  /* Under the object lock. The compressor outlives state changes, as the peer's contexts do. */
  SvCipsecSettings settings;
  SvCompressor *compressor;
};

G_DEFINE_FINAL_TYPE(GstCipsecEnc, sv_cipsec_enc, GST_TYPE_ELEMENT)

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  GstCipsecEnc *self = (GstCipsecEnc *)parent;
  SvOpenPacket open;
  sv_packet_open(&open, buffer, SV_CIPSEC_HEADROOM);
  SvCipsecPacket packet = {open.data, open.size};
  GST_OBJECT_LOCK(self);
  guint64 counter = sv_compress(self->compressor, &self->settings, &packet);
  GST_OBJECT_UNLOCK(self);
  buffer = sv_packet_close(&open, packet.data, packet.size);
  if (counter == SV_CIPSEC_NO_COUNTER) {
    GST_DEBUG_OBJECT(self, "dropped a packet that is not RTP, or too large");
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
  }
  GST_LOG_OBJECT(self, "packet %" G_GUINT64_FORMAT ": %zu bytes to %zu", counter, open.size,
                 packet.size);
  GST_BUFFER_OFFSET(buffer) = counter;
  GST_BUFFER_OFFSET_END(buffer) = GST_BUFFER_OFFSET_NONE;
  return gst_pad_push(self->source, buffer);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
    return gst_pad_event_default(pad, parent, event);
  GstCaps *rtp;
  gst_event_parse_caps(event, &rtp);
  g_autoptr(GstCaps) caps = gst_caps_copy(rtp);
  gst_event_unref(event);
  gst_structure_set_name(gst_caps_get_structure(caps, 0), SV_CIPSEC_MEDIA_TYPE);
  gst_caps_set_simple(caps, SV_CIPSEC_VERSION_FIELD, G_TYPE_INT, SV_CIPSEC_VERSION, NULL);
  return gst_pad_set_caps(SV_CIPSEC_ENC(parent)->source, caps);
}

static gboolean source_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstCipsecEnc *self = SV_CIPSEC_ENC(parent);
  guint8 bytes[SV_MAX_FEEDBACK];
  gsize size;
  GST_OBJECT_LOCK(self);
  if (sv_is_new_link_event(event))
    sv_compressor_new_link(self->compressor, sv_new_link_event_is_counted(event));
  gboolean ours = sv_feedback_event_parse(event, bytes, &size) &&
                  sv_compressor_take_request(self->compressor, bytes, size);
  GST_OBJECT_UNLOCK(self);
  if (!ours)
    return gst_pad_event_default(pad, parent, event);
  GST_DEBUG_OBJECT(self, "the peer asks for a full header");
  gst_event_unref(event);
  return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    GST_OBJECT_LOCK(element);
    sv_compressor_new_link(SV_CIPSEC_ENC(element)->compressor, FALSE);
    GST_OBJECT_UNLOCK(element);
  }
  return GST_ELEMENT_CLASS(sv_cipsec_enc_parent_class)->change_state(element, transition);
}

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  SvCipsecSettings *settings = &SV_CIPSEC_ENC(object)->settings;
  GST_OBJECT_LOCK(object);
  if (id == PROP_CONTEXT_ID)
    settings->always_context = g_value_get_boolean(value);
  else if (id == PROP_SEQUENCE)
    settings->always_counter = g_value_get_boolean(value);
  else if (id == PROP_CHECKSUM)
    settings->checksum = g_value_get_boolean(value);
  else
    settings->refresh_interval = g_value_get_uint(value);
  GST_OBJECT_UNLOCK(object);
}

static GstStructure *make_stats(SvCompressorStats stats) {
  return gst_structure_new("stats", "compressed", G_TYPE_UINT64, stats.compressed, "full",
                           G_TYPE_UINT64, stats.full, "malformed", G_TYPE_UINT64, stats.malformed,
                           "requests", G_TYPE_UINT64, stats.requests, "contexts", G_TYPE_UINT64,
                           stats.contexts, NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GstCipsecEnc *self = SV_CIPSEC_ENC(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_CONTEXT_ID)
    g_value_set_boolean(value, self->settings.always_context);
  else if (id == PROP_SEQUENCE)
    g_value_set_boolean(value, self->settings.always_counter);
  else if (id == PROP_CHECKSUM)
    g_value_set_boolean(value, self->settings.checksum);
  else if (id == PROP_REFRESH_INTERVAL)
    g_value_set_uint(value, self->settings.refresh_interval);
  else
    g_value_take_boxed(value, make_stats(sv_compressor_stats(self->compressor)));
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  sv_compressor_free(SV_CIPSEC_ENC(object)->compressor);
  G_OBJECT_CLASS(sv_cipsec_enc_parent_class)->finalize(object);
}

static void sv_cipsec_enc_init(GstCipsecEnc *self) {
  self->settings = SV_CIPSEC_DEFAULTS;
  self->compressor = sv_compressor_new(g_random_int());
  sv_stage_add_pad(&self->parent, "sink", sink_event, chain);
  self->source = sv_stage_add_pad(&self->parent, "src", source_event, NULL);
}

static void sv_cipsec_enc_class_init(GstCipsecEncClass *klass) {
  GST_DEBUG_CATEGORY_INIT(debug, "cipsecenc", 0, "Compressing RTP headers");
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GParamSpec *specs[] = {
      [PROP_CONTEXT_ID] = g_param_spec_boolean(
          "context-id", "Context id",
          "Send the 2-byte context id even for a single call, as in the paper's 4-byte header",
          FALSE, SV_STAGE_SETTING),
      [PROP_SEQUENCE] = g_param_spec_boolean(
          "sequence", "Sequence",
          "Send a 4-byte sequence number even where the cipher element counts the packets", FALSE,
          SV_STAGE_SETTING),
      [PROP_CHECKSUM] =
          g_param_spec_boolean("checksum", "Checksum",
                               "Send a 2-byte checksum of the packet, for a cipher without a tag",
                               FALSE, SV_STAGE_SETTING),
      [PROP_REFRESH_INTERVAL] = g_param_spec_uint(
          "refresh-interval", "Refresh interval",
          "Send a call's full header once in this many packets, for one-way paths (0: never)", 0,
          65535, SV_CIPSEC_DEFAULTS.refresh_interval, SV_STAGE_SETTING),
      [PROP_STATS] = sv_stage_stats_spec(
          "Counts of compressed, full and malformed packets, of requests and of contexts"),
  };
  g_object_class_install_properties(object_class, G_N_ELEMENTS(specs), specs);

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  sv_stage_add_template(element_class, "sink", GST_PAD_SINK, SV_RTP_MEDIA_TYPE);
  sv_stage_add_template(element_class, "src", GST_PAD_SRC, SV_CIPSEC_CAPS);
  sv_stage_describe(element_class, "cIPsec compressor",
                    "Compresses RTP headers before a cipher element");
}
