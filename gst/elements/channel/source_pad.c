#include "elements/channel/source_pad.h"

#include "elements/channel/metas.h"
#include "elements/common/events.h"

struct _SvChannelSourcePad {
  GstPad parent;
  SvSeats *seats;
  int stream;
  gboolean started; /* the task's */

  GMutex lock;
  GCond changed;
  GQueue items; /* buffers, and the hang-ups between them */
  gboolean playing, has_played, stopping, ending;
};

G_DEFINE_FINAL_TYPE(SvChannelSourcePad, sv_channel_source_pad, GST_TYPE_PAD)

static void set_flag(SvChannelSourcePad *self, gboolean *flag, gboolean value) {
  g_mutex_lock(&self->lock);
  *flag = value;
  g_cond_signal(&self->changed);
  g_mutex_unlock(&self->lock);
}

void sv_channel_source_pad_set_playing(SvChannelSourcePad *self, gboolean playing) {
  set_flag(self, &self->playing, playing);
  if (playing)
    set_flag(self, &self->has_played, TRUE);
}

void sv_channel_source_pad_end(SvChannelSourcePad *self) {
  set_flag(self, &self->ending, TRUE);
}

static void stamp(SvChannelSourcePad *self, GstBuffer *buffer) {
  GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) =
      gst_element_get_current_running_time(self->seats->station->element);
}

static gboolean deliver(GstPad *pad, const SvEvent *event) {
  SvChannelSourcePad *self = SV_CHANNEL_SOURCE_PAD(pad);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_cond_signal(&self->changed);
  if (event->kind == SV_EVENT_ENDED) {
    if (self->items.length == 0 || GST_IS_BUFFER(self->items.tail->data))
      g_queue_push_tail(&self->items, sv_hang_up_event_new());
    return TRUE;
  }
  /* A call's first words wait for the pipeline to start. What comes in a pause would be stale. */
  if (self->has_played && !self->playing)
    return FALSE;
  GstBuffer *buffer = sv_opened_buffer_new(self->seats, event);
  if (self->playing)
    stamp(self, buffer);
  g_queue_push_tail(&self->items, buffer);
  gboolean has_room = self->items.length <= SV_MAX_QUEUED;
  while (self->items.length > SV_MAX_QUEUED)
    gst_mini_object_unref(g_queue_pop_head(&self->items));
  return has_room;
}

static void start_stream(SvChannelSourcePad *self) {
  GstPad *pad = GST_PAD(self);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  /* gst_pad_create_stream_id would take the id from the sink pads, which carry other streams. */
  gst_pad_push_event(pad, sv_stream_start_event_new(GST_PAD_NAME(pad)));
  gst_pad_push_event(pad, gst_event_new_segment(&segment));
  self->started = TRUE;
}

static void push_next(gpointer data) {
  SvChannelSourcePad *self = data;
  GstPad *pad = GST_PAD(self);
  if (!self->started)
    start_stream(self);
  g_mutex_lock(&self->lock);
  while (!self->stopping && !(self->playing && (self->items.length > 0 || self->ending)))
    g_cond_wait(&self->changed, &self->lock);
  gboolean stopping = self->stopping;
  gpointer item = stopping || self->ending ? NULL : g_queue_pop_head(&self->items);
  g_mutex_unlock(&self->lock);

  if (GST_IS_EVENT(item)) {
    gst_pad_push_event(pad, item);
    return;
  }
  GstBuffer *buffer = item;
  if (buffer && !GST_BUFFER_DTS_IS_VALID(buffer))
    stamp(self, buffer);
  GstFlowReturn flow = buffer ? gst_pad_push(pad, buffer) : GST_FLOW_EOS;
  /* What is downstream may be swapped or flushed while the channel goes on. */
  if (!stopping &&
      (flow >= GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_FLUSHING))
    return;
  if (flow < GST_FLOW_EOS)
    GST_ELEMENT_FLOW_ERROR(self->seats->station->element, flow);
  if (!stopping)
    gst_pad_push_event(pad, gst_event_new_eos());
  gst_pad_pause_task(pad);
}

static void set_outlet(SvChannelSourcePad *self, SvOutlet outlet) {
  sv_station_lock(self->seats->station);
  sv_seats_set_outlet(self->seats, self->stream, outlet);
  sv_station_unlock(self->seats->station);
}

static gboolean on_activate(GstPad *pad, GstObject *parent G_GNUC_UNUSED, GstPadMode mode,
                            gboolean active) {
  SvChannelSourcePad *self = SV_CHANNEL_SOURCE_PAD(pad);
  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  set_flag(self, &self->stopping, !active);
  set_flag(self, &self->ending, FALSE);
  set_flag(self, &self->has_played, FALSE);
  set_outlet(self, active ? (SvOutlet){pad, deliver} : (SvOutlet){0});
  if (active) {
    self->started = FALSE;
    return gst_pad_start_task(pad, push_next, self, NULL);
  }
  gboolean stopped = gst_pad_stop_task(pad);
  while (self->items.length > 0)
    gst_mini_object_unref(g_queue_pop_head(&self->items));
  return stopped;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return gst_pad_query_default(pad, parent, query);
  gst_query_set_latency(query, TRUE, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

static gboolean on_event(GstPad *pad G_GNUC_UNUSED, GstObject *parent G_GNUC_UNUSED,
                         GstEvent *event) {
  gboolean handled = GST_EVENT_TYPE(event) != GST_EVENT_SEEK;
  gst_event_unref(event);
  return handled;
}

void sv_channel_source_pad_set_up(SvChannelSourcePad *self, SvSeats *seats, int stream) {
  self->seats = seats;
  self->stream = stream;
  gst_pad_set_query_function(GST_PAD(self), on_query);
  gst_pad_set_event_function(GST_PAD(self), on_event);
  gst_pad_set_activatemode_function(GST_PAD(self), on_activate);
  gst_pad_set_iterate_internal_links_function_full(GST_PAD(self), NULL, NULL, NULL);
}

static void sv_channel_source_pad_init(SvChannelSourcePad *self) {
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
}

static void finalize(GObject *object) {
  g_mutex_clear(&SV_CHANNEL_SOURCE_PAD(object)->lock);
  g_cond_clear(&SV_CHANNEL_SOURCE_PAD(object)->changed);
  G_OBJECT_CLASS(sv_channel_source_pad_parent_class)->finalize(object);
}

static void sv_channel_source_pad_class_init(SvChannelSourcePadClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
}
