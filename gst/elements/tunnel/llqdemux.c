/**
 * SECTION:element-llqdemux
 *
 * Parts the voice and bulk data of llqmux, and joins the bulk packets that it cut. Both leave on
 * one thread, so put a queue before anything that may block.
 *
 * |[
 * gst-launch-1.0 boatchannel port=5005 key-file=call.key  udpsrc port=5004 ! boatdec ! \
 *     llqdemux name=d  d.voice ! voiceplayout ! autoaudiosink \
 *     d.bulk ! queue ! filesink location=map.png async=false
 * ]|
 */
#include "elements/common/events.h"
#include "elements/common/peer_caps.h"
#include "elements/tunnel/llq-caps.h"
#include "elements/tunnel/stages.h"
#include "tunnel/llq-ledger.h"

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

enum { PROP_ALLOW_BULK_LOSS = 1, PROP_STATS };

struct _GstLlqDemux {
  GstElement parent;
  GstPad *sink, *sources[SV_LLQ_LANES];
  gboolean started[SV_LLQ_LANES];
  GstFlowReturn flows[SV_LLQ_LANES];
  gboolean refused[SV_LLQ_LANES]; /* what follows cannot take the format */
  gboolean warned;
  gboolean settled; /* the losses have been told, and stay in `stats` until more comes */
  gint transfer;

  /* Under the object lock */
  SvLlqJoiner *joiner;
  SvLlqLedger ledger;
  gboolean allow_bulk_loss;
  guint64 incomplete_before; /* in earlier runs */
};

G_DEFINE_FINAL_TYPE(GstLlqDemux, sv_llq_demux, GST_TYPE_ELEMENT)

static void forward_segment(GstLlqDemux *self, SvLlqLane lane) {
  GstEvent *segment = gst_pad_get_sticky_event(self->sink, GST_EVENT_SEGMENT, 0);
  if (segment)
    gst_pad_push_event(self->sources[lane], segment);
}

/* A lane starts once it has caps or data, since its segment must not come before its caps. Data
 * from a source such as filesrc has no caps. */
static void start_lane(GstLlqDemux *self, SvLlqLane lane, GstCaps *caps) {
  GstPad *source = self->sources[lane];
  if (!self->started[lane]) {
    g_autofree char *id = gst_pad_create_stream_id(source, &self->parent, sv_llq_lane_names[lane]);
    gst_pad_push_event(source, gst_event_new_stream_start(id));
  }
  g_autoptr(GstCaps) present = gst_pad_get_current_caps(source);
  if (caps)
    self->refused[lane] =
        !(present && gst_caps_is_equal(caps, present)) && !sv_offer_peer_caps(source, caps, NULL);
  if (self->refused[lane])
    return;
  if (!self->started[lane])
    forward_segment(self, lane);
  self->started[lane] = TRUE;
}

/* One lane may be unlinked or finished while the other goes on. */
static GstFlowReturn push(GstLlqDemux *self, SvLlqLane lane, GstBuffer *buffer) {
  if (self->refused[lane]) {
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
  }
  if (!self->started[lane])
    start_lane(self, lane, NULL);
  GstFlowReturn flow = self->flows[lane] = gst_pad_push(self->sources[lane], buffer);
  gboolean other_goes_on =
      self->flows[!lane] == GST_FLOW_OK && gst_pad_is_linked(self->sources[!lane]);
  return other_goes_on && (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_EOS) ? GST_FLOW_OK
                                                                                : flow;
}

/* NULL if all is well. Bulk data that nothing is linked to take is not missed. */
static char *describe_loss(GstLlqDemux *self) {
  GST_OBJECT_LOCK(self);
  SvLlqLoss loss = sv_llq_ledger_loss(&self->ledger);
  guint64 received = self->ledger.all_bytes;
  loss.packets = MAX(loss.packets, self->joiner->incomplete - self->incomplete_before);
  GST_OBJECT_UNLOCK(self);
  if (!(loss.packets || loss.bytes || loss.reordered || loss.unfinished) ||
      !gst_pad_is_linked(self->sources[SV_LLQ_BULK]))
    return NULL;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%" G_GUINT64_FORMAT " bytes arrived", received);
  if (loss.bytes)
    g_string_append_printf(text, "; %" G_GUINT64_FORMAT " bytes are missing", loss.bytes);
  if (loss.packets)
    g_string_append_printf(text, "; lost packets: %" G_GUINT64_FORMAT, loss.packets);
  if (loss.reordered)
    g_string_append_printf(text, "; packets out of order: %" G_GUINT64_FORMAT, loss.reordered);
  if (loss.unfinished)
    g_string_append(text, "; the end never came, so more may be missing");
  return g_string_free(text, FALSE);
}

static void warn_of_loss(GstLlqDemux *self) {
  g_autofree char *loss = self->warned || self->settled ? NULL : describe_loss(self);
  self->warned |= loss != NULL;
  if (loss)
    GST_ELEMENT_WARNING(self, STREAM, DEMUX,
                        ("Bulk data is being lost, and is not sent again. So far %s.", loss),
                        (NULL));
}

static void forget_losses(GstLlqDemux *self) {
  GST_OBJECT_LOCK(self);
  self->ledger = (SvLlqLedger){0};
  self->incomplete_before = self->joiner->incomplete;
  GST_OBJECT_UNLOCK(self);
  self->warned = self->settled = FALSE;
}

/* Only at the end, so that a loss does not cut off the voice beside it. */
static void settle(GstLlqDemux *self) {
  if (self->settled)
    return;
  GST_OBJECT_LOCK(self);
  sv_llq_ledger_close(&self->ledger);
  gboolean allowed = self->allow_bulk_loss;
  GST_OBJECT_UNLOCK(self);
  g_autofree char *loss = describe_loss(self);
  if (loss && allowed)
    GST_ELEMENT_WARNING(self, STREAM, DEMUX, ("Bulk data was lost: %s.", loss), (NULL));
  else if (loss)
    GST_ELEMENT_ERROR(self, STREAM, DEMUX, ("Bulk data was lost: %s. Send it again.", loss),
                      (NULL));
  self->settled = TRUE;
}

static void follow_transfer(GstLlqDemux *self, GstEvent *event) {
  GstCaps *caps;
  gst_event_parse_caps(event, &caps);
  SvLlqTransfer transfer = sv_llq_caps_transfer(caps);
  if (transfer.id == 0 || transfer.id == self->transfer)
    return;
  GST_INFO_OBJECT(self, "transfer %08x begins", transfer.id);
  self->transfer = transfer.id;
  if (self->settled)
    forget_losses(self);
  GST_OBJECT_LOCK(self);
  sv_llq_ledger_begin(&self->ledger, (guint16)transfer.id, !transfer.live);
  GST_OBJECT_UNLOCK(self);
}

/* Whether the datagram is a packet or completes one. */
static gboolean take(GstLlqDemux *self, SvTime now, const GstMapInfo *map, SvLlqPacket *packet) {
  SvLlqTally tally;
  gboolean complete = FALSE;
  gboolean is_tally = sv_llq_tally_parse(map->data, map->size, &tally);
  if (self->settled && !is_tally)
    forget_losses(self);
  GST_OBJECT_LOCK(self);
  if (!is_tally)
    complete = sv_llq_join(self->joiner, now, map->data, map->size, packet);
  else if (!self->settled)
    sv_llq_ledger_check(&self->ledger, &tally);
  if (complete && packet->lane == SV_LLQ_BULK && !self->refused[SV_LLQ_BULK])
    sv_llq_ledger_add(&self->ledger, packet);
  GST_OBJECT_UNLOCK(self);
  if (complete)
    GST_LOG_OBJECT(self, "%s packet of %zu bytes", sv_llq_lane_names[packet->lane], packet->size);
  return complete;
}

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *input) {
  GstLlqDemux *self = (GstLlqDemux *)parent;
  g_autoptr(GstBuffer) datagram = input;
  SvTime now = sv_stage_arrival(datagram);
  GstMapInfo map;
  if (!gst_buffer_map(datagram, &map, GST_MAP_READ))
    return GST_FLOW_ERROR;
  SvLlqPacket packet;
  gboolean complete =
      take(self, now == SV_NEVER ? g_get_monotonic_time() * SV_US : now, &map, &packet);
  gsize skipped = complete ? map.size - packet.size : 0;
  gst_buffer_unmap(datagram, &map);
  warn_of_loss(self);
  if (!complete)
    return GST_FLOW_OK;

  GstBuffer *output;
  if (packet.joined) {
    output = gst_buffer_new_memdup(packet.data, packet.size);
    gst_buffer_copy_into(output, datagram, GST_BUFFER_COPY_METADATA, 0, -1);
  } else {
    output = gst_buffer_make_writable(g_steal_pointer(&datagram));
    gst_buffer_resize(output, (gssize)skipped, -1);
  }
  /* The link's counter is of both lanes' datagrams, and so no guide to either. */
  GST_BUFFER_OFFSET(output) = GST_BUFFER_OFFSET_END(output) = GST_BUFFER_OFFSET_NONE;
  return push(self, packet.lane, output);
}

static void forget(GstLlqDemux *self) {
  GST_OBJECT_LOCK(self);
  sv_llq_joiner_forget(self->joiner);
  GST_OBJECT_UNLOCK(self);
  self->flows[SV_LLQ_VOICE] = self->flows[SV_LLQ_BULK] = GST_FLOW_OK;
}

static void forward(GstLlqDemux *self, SvLlqLane lane, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
    self->started[lane] = FALSE;
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps *joined;
    gst_event_parse_caps(event, &joined);
    g_autoptr(GstCaps) caps = sv_llq_caps_of_lane(joined, lane);
    if (caps)
      start_lane(self, lane, caps);
  } else {
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !self->started[lane])
      start_lane(self, lane, NULL);
    if (self->started[lane] || !GST_EVENT_IS_STICKY(event))
      gst_pad_push_event(self->sources[lane], gst_event_ref(event));
  }
}

static gboolean sink_event(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstEvent *event) {
  GstLlqDemux *self = SV_LLQ_DEMUX(parent);
  gboolean ends = GST_EVENT_TYPE(event) == GST_EVENT_EOS || sv_is_hang_up_event(event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP || ends || sv_is_new_link_event(event))
    forget(self);
  if (ends)
    settle(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
    follow_transfer(self, event);
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++)
    forward(self, lane, event);
  gst_event_unref(event);
  return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstLlqDemux *self = SV_LLQ_DEMUX(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    forget(self);
    forget_losses(self);
    self->transfer = 0;
    self->started[SV_LLQ_VOICE] = self->started[SV_LLQ_BULK] = FALSE;
    self->refused[SV_LLQ_VOICE] = self->refused[SV_LLQ_BULK] = FALSE;
  }
  return GST_ELEMENT_CLASS(sv_llq_demux_parent_class)->change_state(element, transition);
}

static GstStructure *make_stats(const SvLlqJoiner *joiner, SvLlqLoss loss) {
  /* clang-format off */
  return gst_structure_new("stats",
      "voice-packets", G_TYPE_UINT64, joiner->voice_packets,
      "bulk-packets", G_TYPE_UINT64, joiner->bulk_packets,
      "malformed", G_TYPE_UINT64, joiner->malformed, "stray", G_TYPE_UINT64, joiner->stray,
      "incomplete", G_TYPE_UINT64, joiner->incomplete,
      "lost-packets", G_TYPE_UINT64, loss.packets, "lost-bytes", G_TYPE_UINT64, loss.bytes,
      "reordered", G_TYPE_UINT64, loss.reordered, NULL);
  /* clang-format on */
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GstLlqDemux *self = SV_LLQ_DEMUX(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_ALLOW_BULK_LOSS)
    g_value_set_boolean(value, self->allow_bulk_loss);
  else
    g_value_take_boxed(value, make_stats(self->joiner, sv_llq_ledger_loss(&self->ledger)));
  GST_OBJECT_UNLOCK(self);
}

static void set_property(GObject *object, guint id G_GNUC_UNUSED, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(object);
  SV_LLQ_DEMUX(object)->allow_bulk_loss = g_value_get_boolean(value);
  GST_OBJECT_UNLOCK(object);
}

static void finalize(GObject *object) {
  g_free(SV_LLQ_DEMUX(object)->joiner);
  G_OBJECT_CLASS(sv_llq_demux_parent_class)->finalize(object);
}

static void sv_llq_demux_init(GstLlqDemux *self) {
  self->joiner = g_new0(SvLlqJoiner, 1);
  self->sink = sv_stage_add_pad(&self->parent, "sink", sink_event, chain);
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++)
    self->sources[lane] = sv_stage_add_pad(&self->parent, sv_llq_lane_names[lane], NULL, NULL);
}

static void sv_llq_demux_class_init(GstLlqDemuxClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->get_property = get_property;
  object_class->set_property = set_property;
  object_class->finalize = finalize;
  GST_DEBUG_CATEGORY_INIT(debug, "llqdemux", 0, "Parting voice and bulk data");
  g_object_class_install_property(
      object_class, PROP_ALLOW_BULK_LOSS,
      g_param_spec_boolean(
          "allow-bulk-loss", "Allow bulk loss",
          "End with a warning instead of an error when bulk data was lost, as suits video", FALSE,
          SV_STAGE_SETTING));
  g_object_class_install_property(
      object_class, PROP_STATS,
      sv_stage_stats_spec("Counts of voice-packets and bulk-packets, of malformed datagrams, of "
                          "stray pieces and of incomplete bulk packets; the lost-packets, "
                          "lost-bytes and reordered packets of bulk data"));

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  sv_stage_add_template(element_class, "sink", GST_PAD_SINK, SV_LLQ_CAPS);
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++)
    sv_stage_add_template(element_class, sv_llq_lane_names[lane], GST_PAD_SRC, "ANY");
  sv_stage_describe(element_class, "Low-latency queue demultiplexer",
                    "Parts the voice and bulk data of llqmux");
}
