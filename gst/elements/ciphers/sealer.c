/**
 * SECTION:element-boatenc
 *
 * Seals packets with the keys of a boatchannel. Every cipher's sealer is this class with another
 * row of the table.
 *
 * |[
 * gst-launch-1.0 boatchannel peer=studio:5005 key-file=call.key \
 *   audiotestsrc ! opusenc bitrate-type=cbr ! rtpopuspay ! boatenc ! udpsink host=studio port=5004
 * ]|
 */
#include "elements/ciphers/sealing.h"

#include "elements/ciphers/caps_text.h"
#include "elements/ciphers/dscp.h"
#include "elements/ciphers/gate.h"
#include "elements/common/refusal.h"

#define NO_CAPS "application/octet-stream"

typedef SvCipherElementClass SvSealerClass;

G_DEFINE_ABSTRACT_TYPE(SvSealer, sv_sealer, SV_TYPE_CIPHER_ELEMENT)

static gboolean set_caps(SvSealer *self, const GstCaps *caps) {
  g_autoptr(GError) error = NULL;
  char *text = sv_caps_to_text(caps, &error);
  if (!text) {
    sv_refuse_stream(self->parent.sink_pad, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "%s",
                     error->message);
    return FALSE;
  }
  SV_CIPHER_LOG(self, INFO, "seals %s", text);
  g_free(self->caps);
  self->caps = text;
  self->clock_rate = sv_caps_rtp_clock_rate(caps);
  self->repairable = self->clock_rate > 0 && !sv_has_gate_downstream(self->parent.source_pad);
  g_clear_pointer(&self->sizer, sv_sizer_free);
  GST_OBJECT_LOCK(self);
  gboolean pads = self->parent.pads;
  GST_OBJECT_UNLOCK(self);
  self->sizer = pads ? sv_sizer_new(self->parent.sink_pad, caps) : NULL;
  self->generation = 0;
  sv_station_lock(self->parent.station);
  sv_sealing_sender(self);
  sv_station_unlock(self->parent.station);
  g_autoptr(GstCaps) sealed = gst_pad_get_pad_template_caps(self->parent.source_pad);
  return gst_pad_set_caps(self->parent.source_pad, sealed);
}

/* Bytes from a source without caps, such as udpsrc, are still carried. */
static void assume_caps(SvSealer *self) {
  g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(NO_CAPS);
  if (!self->caps)
    set_caps(self, caps);
}

static void copy_dscp_outward(SvSealer *self) {
  const SvSuite *suite = &self->parent.suite;
  if (!suite->cipher->dscp)
    return;
  int dscp = suite->cipher->dscp(suite);
  if (!self->dscp_message)
    self->dscp_message = sv_dscp_message_new(dscp);
  sv_dscp_set_downstream(self->parent.source_pad, dscp);
}

static void prepare(SvSealer *self) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  self->live = FALSE;
  if (gst_pad_peer_query(self->parent.sink_pad, query))
    gst_query_parse_latency(query, &self->live, NULL, NULL);
  self->prepared = TRUE;
  SV_CIPHER_LOG(self, INFO, "its input is %s",
                self->live ? "live" : "not live, and waits for keys");
  assume_caps(self);
  copy_dscp_outward(self);
}

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  SvSealer *self = (SvSealer *)parent;
  if (G_UNLIKELY(!self->prepared))
    prepare(self);
  return sv_sealing_push(self, buffer);
}

static void hang_up(SvSealer *self) {
  SvStation *station = self->parent.station;
  SV_CIPHER_LOG(self, INFO, "hangs up");
  sv_station_lock(station);
  SvSender *sender = sv_sealing_sender(self);
  if (sender)
    sv_sender_hang_up(sender, sv_now());
  while (!self->flushing && (sender = sv_sealing_sender(self)) && sv_sender_is_hanging_up(sender))
    sv_station_wait(station, SV_NEVER);
  sv_station_unlock(station);
}

static void set_flushing(SvSealer *self, gboolean flushing) {
  g_autoptr(GstBoatChannel) channel = sv_cipher_element_ref_channel(&self->parent);
  if (!channel)
    return;
  SvStation *station = sv_channel_seats(channel)->station;
  sv_station_lock(station);
  self->flushing = flushing;
  sv_station_wake(station);
  sv_station_unlock(station);
}

static void restart(SvSealer *self) {
  set_flushing(self, FALSE);
  sv_sealing_set_time_waited(self, 0);
  gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
  self->prepared = self->sent_gap = FALSE;
  self->live_deadline = SV_NEVER;
}

static gboolean on_sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvSealer *self = (SvSealer *)parent;
  GstCaps *caps;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_CAPS:
    gst_event_parse_caps(event, &caps);
    gboolean accepted = set_caps(self, caps);
    gst_event_unref(event);
    return accepted;
  case GST_EVENT_STREAM_START:
    self->prepared = FALSE;
    break;
  case GST_EVENT_SEGMENT:
    assume_caps(self);
    gst_event_copy_segment(event, &self->segment);
    break;
  case GST_EVENT_FLUSH_START:
    set_flushing(self, TRUE);
    break;
  case GST_EVENT_FLUSH_STOP:
    restart(self);
    break;
  case GST_EVENT_EOS:
    hang_up(self);
    break;
  default:
    break;
  }
  return gst_pad_event_default(pad, parent, event);
}

static gboolean on_source_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvSealer *self = (SvSealer *)parent;
  g_autoptr(GstBoatChannel) channel = sv_cipher_element_ref_channel(&self->parent);
  if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY && channel) {
    sv_station_lock(sv_channel_seats(channel)->station);
    gst_event_parse_latency(event, &self->latency);
    sv_station_unlock(sv_channel_seats(channel)->station);
  }
  return gst_pad_event_default(pad, parent, event);
}

static gboolean on_activate(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstPadMode mode,
                            gboolean active) {
  SvSealer *self = (SvSealer *)parent;
  if (active)
    restart(self);
  else
    set_flushing(self, TRUE);
  return mode == GST_PAD_MODE_PUSH;
}

static gboolean take_seat(SvCipherElement *base) {
  SvSealer *self = (SvSealer *)base;
  if (base->seats->sealers[base->stream].element)
    return FALSE;
  sv_seats_set_sealer(base->seats, base->stream, GST_ELEMENT(self));
  self->sealed = self->dropped_no_link = self->dropped_invalid = 0;
  self->reported = self->reported_lost = self->reported_repaired = self->latency = self->link = 0;
  self->warned_of_invalid = self->warned_of_sizes = FALSE;
  return TRUE;
}

static void leave_seat(SvCipherElement *base) {
  sv_seats_set_sealer(base->seats, base->stream, NULL);
  g_clear_pointer(&((SvSealer *)base)->caps, g_free);
  g_clear_pointer(&((SvSealer *)base)->sizer, sv_sizer_free);
  g_clear_object(&((SvSealer *)base)->dscp_message);
}

static GstStructure *stats(SvCipherElement *base, SvSeats *seats) {
  const SvSealer *self = (SvSealer *)base;
  SvPeer *peer = seats ? sv_seats_peer(seats) : NULL;
  /* clang-format off */
  return gst_structure_new("application/x-securevoice-encoder-stats",
      "packets", G_TYPE_UINT64, self->sealed,
      "dropped-no-link", G_TYPE_UINT64, self->dropped_no_link,
      "dropped-invalid", G_TYPE_UINT64, self->dropped_invalid,
      "epoch", G_TYPE_UINT64,
          peer ? sv_sender_epoch(sv_peer_sender(peer, base->stream)) : 0,
      "repairs", G_TYPE_UINT64,
          peer ? sv_sender_repairs(sv_peer_sender(peer, base->stream)) : 0,
      "peer-expected", G_TYPE_UINT64, self->reported,
      "peer-lost", G_TYPE_UINT64, self->reported_lost,
      "peer-repaired", G_TYPE_UINT64, self->reported_repaired,
      "peer-jitter", G_TYPE_DOUBLE, sv_in_ms(self->report.jitter),
      NULL);
  /* clang-format on */
}

static void constructed(GObject *object) {
  SvCipherElement *base = (SvCipherElement *)object;
  G_OBJECT_CLASS(sv_sealer_parent_class)->constructed(object);
  gst_pad_set_chain_function(base->sink_pad, chain);
  gst_pad_set_event_function(base->sink_pad, on_sink_event);
  gst_pad_set_activatemode_function(base->sink_pad, on_activate);
  gst_pad_set_event_function(base->source_pad, on_source_event);
}

static void sv_sealer_init(SvSealer *self G_GNUC_UNUSED) {
}

static void sv_sealer_class_init(SvSealerClass *klass) {
  G_OBJECT_CLASS(klass)->constructed = constructed;
  klass->take_seat = take_seat;
  klass->leave_seat = leave_seat;
  klass->role = "an encoder";
  klass->stats = stats;
}
