/* llqmux's source pad, and the thread that feeds it at the link's rate. */
#include "elements/common/events.h"
#include "elements/tunnel/llqmux.h"

/* What one turn sends, in this order. It is gathered under the lock and pushed without it. */
typedef struct {
  gboolean start;
  GstCaps *caps;
  GstBuffer *buffer;
  gboolean end;
  const char *outgrown; /* the property to warn of */
} Turn;

/* It has no timestamp, or a sink would hold it back a second time. */
static GstBuffer *make_datagram(const SvLlqPiece *piece) {
  guint8 header[SV_LLQ_CUT_HEADER];
  gsize header_size = sv_llq_header_write(&piece->header, header);
  GstBuffer *packet = gst_sample_get_buffer(piece->packet), *datagram = gst_buffer_new();
  gst_buffer_append_memory(datagram, sv_stage_memory_new(header_size + piece->size));
  GstMapInfo map;
  gst_buffer_map(datagram, &map, GST_MAP_WRITE);
  memcpy(map.data, header, header_size);
  gst_buffer_extract(packet, piece->header.offset, map.data + header_size, piece->size);
  gst_buffer_unmap(datagram, &map);
  return datagram;
}

/* New caps cost the channel a round, so a lane that has not yet sent is announced early. */
static GstCaps *caps_to_announce(GstLlqMux *self, const SvLlqPiece *piece, gboolean starting) {
  GstCaps *caps = piece ? gst_sample_get_caps(piece->packet) : NULL;
  GstCaps **announced = &self->announced[piece ? piece->header.lane : 0];
  gboolean news =
      caps && caps != *announced && !(*announced && gst_caps_is_equal(caps, *announced));
  if (caps)
    gst_caps_replace(announced, caps);
  news |= self->transfer.id && !self->transfer_announced;
  if (!news && !starting)
    return NULL;
  self->transfer_announced = self->transfer.id != 0;
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++)
    if (!self->announced[lane])
      gst_caps_replace(&self->announced[lane], self->inputs[lane].caps);
  GstCaps *joined = sv_llq_caps_join(self->announced);
  sv_llq_caps_set_transfer(joined, self->transfer);
  return joined;
}

static gboolean inputs_have_ended(GstLlqMux *self) {
  gboolean any = FALSE, all = TRUE;
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++) {
    any |= self->inputs[lane].ended;
    all &= self->inputs[lane].ended || !gst_pad_is_linked(self->inputs[lane].pad);
  }
  return any && all;
}

static const char *outgrown_rate(const SvLlq *llq) {
  if (!sv_llq_is_crowded(llq))
    return NULL;
  gboolean reserve_is_less = llq->settings.voice_rate < llq->settings.link_rate;
  return reserve_is_less && llq->stats.bulk_pieces > 0 ? "voice-rate" : "link-rate";
}

static Turn make_turn(GstLlqMux *self, const SvLlqPiece *piece) {
  Turn turn = {.start = !self->started,
               .caps = caps_to_announce(self, piece, !self->started),
               .buffer = piece ? make_datagram(piece) : NULL,
               .end = !piece,
               .outgrown = self->warned ? NULL : outgrown_rate(&self->llq)};
  self->started = TRUE;
  self->ended = turn.end;
  self->warned |= turn.outgrown != NULL;
  if (piece && piece->header.last)
    gst_sample_unref(piece->packet);
  g_cond_broadcast(&self->changed);
  return turn;
}

static Turn make_tally_turn(GstLlqMux *self, const SvLlqTally *tally) {
  guint8 bytes[SV_LLQ_TALLY_SIZE];
  sv_llq_tally_write(tally, bytes);
  GST_DEBUG_OBJECT(self, "sent %" G_GUINT64_FORMAT " bulk bytes %s", tally->bytes,
                   tally->last ? "in all" : "so far");
  return (Turn){.buffer = gst_buffer_new_memdup(bytes, sizeof bytes)};
}

static gboolean take_turn(GstLlqMux *self, Turn *turn) {
  SvTime now = (SvTime)gst_clock_get_time(self->clock);
  guint64 dropped = self->llq.stats.voice_dropped;
  SvLlqTally tally;
  SvLlqPiece piece;
  gboolean taken = TRUE;
  if (self->started && sv_llq_take_tally(&self->llq, now, &tally))
    *turn = make_tally_turn(self, &tally);
  else if ((taken = sv_llq_take(&self->llq, now, &piece)))
    *turn = make_turn(self, &piece);
  if (self->llq.stats.voice_dropped > dropped)
    GST_DEBUG_OBJECT(self, "dropped %" G_GUINT64_FORMAT " voice packets that waited too long",
                     self->llq.stats.voice_dropped - dropped);
  return taken;
}

static gboolean wait_for_turn(GstLlqMux *self, Turn *turn) {
  while (!self->stopping) {
    gboolean running = self->clock && !self->ended;
    if (running && take_turn(self, turn))
      return TRUE;
    SvTime deadline = sv_llq_deadline(&self->llq);
    self->awaits_tally = deadline == SV_NEVER;
    if (self->awaits_tally && self->started)
      deadline = sv_llq_tally_deadline(&self->llq);
    if (running && deadline != SV_NEVER) {
      sv_llq_mux_sleep(self, &self->wait, deadline);
    } else if (running && inputs_have_ended(self)) {
      *turn = make_turn(self, NULL);
      return TRUE;
    } else {
      g_cond_wait(&self->changed, &self->lock);
    }
  }
  return FALSE;
}

static GstFlowReturn push_turn(GstLlqMux *self, const Turn *turn) {
  if (turn->start) {
    g_autofree char *id = g_strdup_printf("llq-%08x", g_random_int());
    gst_pad_push_event(self->source, gst_event_new_stream_start(id));
  }
  if (turn->caps) {
    gst_pad_set_caps(self->source, turn->caps);
    gst_caps_unref(turn->caps);
  }
  if (turn->start) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(self->source, gst_event_new_segment(&segment));
  }
  if (turn->outgrown)
    GST_ELEMENT_WARNING(
        self, RESOURCE, SETTINGS,
        ("Voice needs more than %s, which counts each packet's overhead too, and is "
         "being dropped. Raise that or lower the codec's rate.",
         turn->outgrown),
        (NULL));
  if (turn->end)
    gst_pad_push_event(self->source, gst_event_new_eos());
  return turn->buffer ? gst_pad_push(self->source, turn->buffer) : GST_FLOW_OK;
}

static void fail_if_cut_short(GstLlqMux *self) {
  g_mutex_lock(&self->lock);
  gboolean fails = self->transfer.id && !self->transfer.live && !self->transfer_failed &&
                   (!self->inputs[SV_LLQ_BULK].ended || self->llq.lanes[SV_LLQ_BULK].count > 0);
  guint64 sent = self->llq.tally.bytes;
  self->transfer_failed |= fails;
  g_mutex_unlock(&self->lock);
  if (fails)
    GST_ELEMENT_ERROR(self, STREAM, MUX,
                      ("The link ended before the bulk data did. Only its first %" G_GUINT64_FORMAT
                       " bytes were sent.",
                       sent),
                      (NULL));
}

static void send_next(gpointer element) {
  GstLlqMux *self = element;
  Turn turn;
  g_mutex_lock(&self->lock);
  gboolean has_turn = wait_for_turn(self, &turn);
  g_mutex_unlock(&self->lock);
  if (!has_turn) {
    gst_pad_pause_task(self->source);
    return;
  }
  GstFlowReturn flow = push_turn(self, &turn);
  if (flow == GST_FLOW_EOS)
    fail_if_cut_short(self);
  g_mutex_lock(&self->lock);
  self->flow = flow;
  if (flow != GST_FLOW_OK)
    g_cond_broadcast(&self->changed);
  g_mutex_unlock(&self->lock);
}

gboolean sv_llq_mux_activate_source(GstPad *pad, GstObject *parent, GstPadMode mode,
                                    gboolean active) {
  GstLlqMux *self = SV_LLQ_MUX(parent);
  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  g_mutex_lock(&self->lock);
  self->stopping = !active;
  sv_llq_mux_wake_all(self);
  g_mutex_unlock(&self->lock);
  return active ? gst_pad_start_task(pad, send_next, self, NULL) : gst_pad_stop_task(pad);
}

static gboolean share_report(GstLlqMux *self, GstEvent *event, SvReport *report) {
  g_mutex_lock(&self->lock);
  sv_llq_report_voice(&self->llq, report);
  g_mutex_unlock(&self->lock);
  gst_pad_push_event(self->inputs[SV_LLQ_VOICE].pad, sv_report_event_new(report));
  gst_pad_push_event(self->inputs[SV_LLQ_BULK].pad, event);
  return TRUE;
}

gboolean sv_llq_mux_source_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvReport report;
  if (sv_report_event_parse(event, &report))
    return share_report(SV_LLQ_MUX(parent), event, &report);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
    gst_event_unref(event);
    return FALSE;
  }
  /* The link counts both lanes' datagrams as one, and never sees the voice that went stale. */
  if (sv_is_new_link_event(event))
    event = sv_new_link_event_uncount(event);
  return gst_pad_event_default(pad, parent, event);
}

/* Not live, so that a cipher element waits for its link instead of dropping bulk data. The output
 * has no timestamps, and so no latency. */
gboolean sv_llq_mux_source_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return gst_pad_query_default(pad, parent, query);
  gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}
