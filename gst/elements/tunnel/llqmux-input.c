/* llqmux's two sink pads. Each lane is flushed and ended on its own. */
#include "elements/common/refusal.h"
#include "elements/tunnel/llqmux.h"

static SvLlqLane lane_of(GstLlqMux *self, GstPad *pad) {
  return pad == self->inputs[SV_LLQ_VOICE].pad ? SV_LLQ_VOICE : SV_LLQ_BULK;
}

static GstFlowReturn flow_of(GstLlqMux *self, SvLlqLane lane) {
  if (self->stopping || self->inputs[lane].flushing)
    return GST_FLOW_FLUSHING;
  if (self->ended)
    return GST_FLOW_EOS;
  /* Told once, so that a downstream that was only unlinked for a moment gets data again. */
  GstFlowReturn flow = self->flow;
  if (flow == GST_FLOW_NOT_LINKED)
    self->flow = GST_FLOW_OK;
  return flow;
}

/* Voice from a file would all come at once and go stale, so it waits for its time as at a sink. */
static GstClockTime voice_due(GstLlqMux *self, GstBuffer *buffer) {
  const GstSegment *segment = &self->inputs[SV_LLQ_VOICE].segment;
  if (segment->format != GST_FORMAT_TIME)
    return 0;
  GstClockTime time = gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
  return GST_CLOCK_TIME_IS_VALID(time) ? time + gst_element_get_base_time(&self->parent) : 0;
}

static GstFlowReturn wait_for_turn(GstLlqMux *self, SvLlqLane lane, GstBuffer *buffer) {
  GstFlowReturn flow;
  while ((flow = flow_of(self, lane)) == GST_FLOW_OK) {
    if (!self->clock || (lane == SV_LLQ_BULK && !sv_llq_takes_bulk(&self->llq))) {
      g_cond_wait(&self->changed, &self->lock);
      continue;
    }
    GstClockTime due = lane == SV_LLQ_VOICE ? voice_due(self, buffer) : 0;
    if (due <= gst_clock_get_time(self->clock))
      break;
    sv_llq_mux_sleep(self, &self->inputs[lane].wait, due);
  }
  return flow;
}

static void wake_output(GstLlqMux *self) {
  if (self->wait && self->awaits_tally)
    gst_clock_id_unschedule(self->wait);
  g_cond_broadcast(&self->changed);
}

static void begin_transfer(GstLlqMux *self, GstPad *pad) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  gboolean live = FALSE;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_latency(query, &live, NULL, NULL);
  g_mutex_lock(&self->lock);
  self->transfer = (SvLlqTransfer){g_random_int_range(1, 1 << 15) << 16 | self->llq.bulk_id, live};
  GST_INFO_OBJECT(self, "%s transfer %08x begins", live ? "live" : "finite", self->transfer.id);
  g_mutex_unlock(&self->lock);
}

static gboolean has_transfer(GstLlqMux *self) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  return self->transfer.id != 0;
}

GstFlowReturn sv_llq_mux_chain(GstPad *pad, GstObject *parent, GstBuffer *input) {
  GstLlqMux *self = (GstLlqMux *)parent;
  g_autoptr(GstBuffer) buffer = input;
  SvLlqLane lane = lane_of(self, pad);
  gsize size = gst_buffer_get_size(buffer);
  if (lane == SV_LLQ_BULK && size > SV_MAX_LLQ_BULK) {
    sv_refuse_stream(pad, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                     "A bulk packet has %zu bytes, and the limit is %d. Make the source's blocks "
                     "smaller, or put a payloader after it.",
                     size, SV_MAX_LLQ_BULK);
    return GST_FLOW_ERROR;
  }
  if (lane == SV_LLQ_BULK && !has_transfer(self))
    begin_transfer(self, pad);
  g_mutex_lock(&self->lock);
  GstFlowReturn flow = wait_for_turn(self, lane, buffer);
  /* Unlike a bulk packet over its limit, such a one may have come from a network. */
  if (lane == SV_LLQ_VOICE && size > SV_MAX_PACKET - SV_LLQ_WHOLE_HEADER) {
    GST_DEBUG_OBJECT(self, "dropped a voice packet of %zu bytes", size);
    self->llq.stats.voice_dropped++;
  } else if (flow == GST_FLOW_OK) {
    sv_llq_add(&self->llq, lane, (SvTime)gst_clock_get_time(self->clock),
               gst_sample_new(buffer, self->inputs[lane].caps, NULL, NULL), size);
    wake_output(self);
  }
  g_mutex_unlock(&self->lock);
  return flow;
}

static void restart(GstLlqMux *self, SvLlqInput *input) {
  input->ended = FALSE;
  if (self->ended)
    self->started = self->ended = FALSE;
  self->flow = GST_FLOW_OK;
}

/* No event goes on: the output is a stream of its own. */
gboolean sv_llq_mux_sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstLlqMux *self = SV_LLQ_MUX(parent);
  SvLlqInput *input = &self->inputs[lane_of(self, pad)];
  GstCaps *caps;
  g_mutex_lock(&self->lock);
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_FLUSH_START:
    input->flushing = TRUE;
    sv_llq_flush(&self->llq, lane_of(self, pad));
    sv_llq_mux_wake_all(self);
    break;
  case GST_EVENT_FLUSH_STOP:
    input->flushing = FALSE;
    restart(self, input);
    break;
  case GST_EVENT_STREAM_START:
    restart(self, input);
    break;
  case GST_EVENT_CAPS:
    gst_event_parse_caps(event, &caps);
    gst_caps_replace(&input->caps, caps);
    break;
  case GST_EVENT_SEGMENT:
    gst_event_copy_segment(event, &input->segment);
    break;
  case GST_EVENT_EOS:
    input->ended = TRUE;
    if (lane_of(self, pad) == SV_LLQ_BULK)
      sv_llq_end_bulk(&self->llq);
    wake_output(self);
    break;
  default:
    break;
  }
  g_mutex_unlock(&self->lock);
  gst_event_unref(event);
  return TRUE;
}

/* A serialized query cannot cross to the output's thread. */
gboolean sv_llq_mux_sink_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, parent, query);
}
