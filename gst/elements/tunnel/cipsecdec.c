/**
 * SECTION:element-cipsecdec
 *
 * Restores the RTP headers that cipsecenc compressed. A packet comes out bit for bit, or is
 * counted and dropped.
 *
 * |[
 * gst-launch-1.0 boatchannel port=5005 key-file=call.key \
 *     udpsrc port=5004 ! boatdec ! cipsecdec ! voiceplayout ! autoaudiosink
 * ]|
 */
#include "elements/common/events.h"
#include "elements/common/peer_caps.h"
#include "elements/tunnel/stages.h"
#include "tunnel/cipsec.h"

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

enum { PROP_STATS = 1 };

G_STATIC_ASSERT(SV_CIPSEC_NO_COUNTER == GST_BUFFER_OFFSET_NONE);

struct _GstCipsecDec {
  GstElement parent;
  GstPad *sink, *source;
  guint32 clock_rate;
  SvRestorer *restorer; /* under the object lock */
  gboolean refused;     /* what follows cannot take the format */
};

G_DEFINE_FINAL_TYPE(GstCipsecDec, sv_cipsec_dec, GST_TYPE_ELEMENT)

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  GstCipsecDec *self = (GstCipsecDec *)parent;
  SvCipsecArrival arrival = {.counter = GST_BUFFER_OFFSET(buffer),
                             .time = sv_stage_arrival(buffer),
                             .clock_rate = self->clock_rate};
  SvOpenPacket open;
  sv_packet_open(&open, buffer, SV_CIPSEC_HEADROOM);
  SvCipsecPacket packet = {open.data, open.size};
  GST_OBJECT_LOCK(self);
  SvRestoreVerdict verdict = sv_restore(self->restorer, &arrival, &packet);
  GST_OBJECT_UNLOCK(self);
  buffer = sv_packet_close(&open, packet.data, packet.size);
  if (verdict.restored)
    GST_LOG_OBJECT(self, "restored %zu bytes to %zu", open.size, packet.size);
  else
    GST_DEBUG_OBJECT(self, "dropped a packet%s",
                     verdict.asks ? ", and asked for a full header" : "");
  if (verdict.asks)
    gst_pad_push_event(self->sink, sv_feedback_event_new(verdict.request, sizeof verdict.request));
  if (verdict.restored && !self->refused)
    return gst_pad_push(self->source, buffer);
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static gboolean restore_caps(GstCipsecDec *self, GstEvent *event) {
  GstCaps *compressed;
  gst_event_parse_caps(event, &compressed);
  g_autoptr(GstCaps) caps = gst_caps_copy(compressed);
  gst_event_unref(event);
  GstStructure *fields = gst_caps_get_structure(caps, 0);
  gst_structure_set_name(fields, SV_RTP_MEDIA_TYPE);
  gst_structure_remove_field(fields, SV_CIPSEC_VERSION_FIELD);
  gint clock_rate = 0;
  gst_structure_get_int(fields, "clock-rate", &clock_rate);
  self->clock_rate = MAX(clock_rate, 0);
  gboolean was_refused = self->refused;
  self->refused = !sv_offer_peer_caps(self->source, caps, NULL);
  GstEvent *segment = was_refused && !self->refused
                          ? gst_pad_get_sticky_event(self->sink, GST_EVENT_SEGMENT, 0)
                          : NULL;
  if (segment)
    gst_pad_push_event(self->source, segment);
  return TRUE;
}

static void forget_contexts(GstCipsecDec *self) {
  GST_DEBUG_OBJECT(self, "forgetting every context");
  GST_OBJECT_LOCK(self);
  sv_restorer_new_link(self->restorer);
  GST_OBJECT_UNLOCK(self);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
    return restore_caps(SV_CIPSEC_DEC(parent), event);
  /* A segment must not come before the first caps, so it waits on the sink pad. */
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT && SV_CIPSEC_DEC(parent)->refused) {
    gst_event_unref(event);
    return TRUE;
  }
  if (sv_is_new_link_event(event))
    forget_contexts(SV_CIPSEC_DEC(parent));
  return gst_pad_event_default(pad, parent, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    forget_contexts(SV_CIPSEC_DEC(element));
  return GST_ELEMENT_CLASS(sv_cipsec_dec_parent_class)->change_state(element, transition);
}

static void get_property(GObject *object, guint id G_GNUC_UNUSED, GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(object);
  SvRestorerStats stats = sv_restorer_stats(SV_CIPSEC_DEC(object)->restorer);
  GST_OBJECT_UNLOCK(object);
  g_value_take_boxed(
      value, gst_structure_new("stats", "restored", G_TYPE_UINT64, stats.restored, "malformed",
                               G_TYPE_UINT64, stats.malformed, "bad-checksum", G_TYPE_UINT64,
                               stats.bad_checksum, "unknown-context", G_TYPE_UINT64,
                               stats.unknown_context, "requests", G_TYPE_UINT64, stats.requests,
                               "contexts", G_TYPE_UINT64, stats.contexts, NULL));
}

static void finalize(GObject *object) {
  sv_restorer_free(SV_CIPSEC_DEC(object)->restorer);
  G_OBJECT_CLASS(sv_cipsec_dec_parent_class)->finalize(object);
}

static void sv_cipsec_dec_init(GstCipsecDec *self) {
  self->restorer = sv_restorer_new();
  self->sink = sv_stage_add_pad(&self->parent, "sink", sink_event, chain);
  self->source = sv_stage_add_pad(&self->parent, "src", NULL, NULL);
}

static void sv_cipsec_dec_class_init(GstCipsecDecClass *klass) {
  GST_DEBUG_CATEGORY_INIT(debug, "cipsecdec", 0, "Restoring RTP headers");
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  g_object_class_install_property(
      object_class, PROP_STATS,
      sv_stage_stats_spec("Counts of packets restored, of those dropped as malformed, "
                          "bad-checksum or unknown-context, of requests and of contexts"));

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  sv_stage_add_template(element_class, "sink", GST_PAD_SINK, SV_CIPSEC_CAPS);
  sv_stage_add_template(element_class, "src", GST_PAD_SRC, SV_RTP_MEDIA_TYPE);
  sv_stage_describe(element_class, "cIPsec decompressor",
                    "Restores RTP headers after a cipher element");
}
