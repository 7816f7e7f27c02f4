/* Packets and events from upstream. */
#include "core/limits.h"
#include "elements/common/arrival.h"
#include "elements/common/events.h"
#include "elements/common/refusal.h"
#include "elements/playout/base-private.h"
#include "elements/playout/caps.h"

/* Holds back a source that runs ahead of the clock, such as a file. */
static void wait_for_time(SvPlayoutBase *self, SvTime time) {
  for (SvTime now; !self->flushing && (now = sv_playout_running_time(self)) < time;) {
    SvTime wait = MIN(time - now, 100 * SV_MS);
    g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + wait / SV_US + 1);
  }
}

static SvTime time_of(SvPlayoutBase *self, GstBuffer *buffer) {
  GstClockTime time = GST_BUFFER_DTS_OR_PTS(buffer);
  if (self->segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(time))
    time = gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, time);
  return self->segment.format == GST_FORMAT_TIME && time < (GstClockTime)(SV_NEVER / 4)
             ? (SvTime)time
             : 0;
}

GstFlowReturn sv_playout_chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  SvPlayoutBase *self = (SvPlayoutBase *)parent;
  g_mutex_lock(&self->lock);
  while (!self->playing && !self->flushing)
    g_cond_wait(&self->changed, &self->lock);
  SvTime now = sv_playout_running_time(self), stamped = time_of(self, buffer);
  if (now >= 0 && stamped > now + self->settings.max_delay / 4)
    wait_for_time(self, stamped - self->settings.max_delay / 4);
  GstFlowReturn flow = self->flushing ? GST_FLOW_FLUSHING : now < 0 ? GST_FLOW_ERROR : GST_FLOW_OK;
  if (flow == GST_FLOW_OK) {
    /* The clock and not the stamp, since whatever held the packet up since then is delay too. */
    SvArrival arrival = sv_buffer_get_arrival(buffer);
    arrival.time = MAX(now, stamped);
    SV_PLAYOUT_CLASS(self)->take(self, g_steal_pointer(&buffer), arrival);
    if (!self->finished && SV_PLAYOUT_CLASS(self)->deadline(self) < self->alarm_time)
      sv_playout_wake(self);
    flow = self->flow;
  }
  int unknown_type =
      self->warned_of_type ? -1 : sv_payloads_unknown_stream(&self->intake->payloads);
  self->warned_of_type |= unknown_type >= 0;
  g_mutex_unlock(&self->lock);
  if (unknown_type >= 0)
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("The sender uses payload type %d, which the caps do not name, so nothing "
                         "is played. Put payload=%d and its encoding-name in the caps.",
                         unknown_type, unknown_type),
                        (NULL));
  if (buffer && flow == GST_FLOW_ERROR)
    GST_ELEMENT_ERROR(self, CORE, CLOCK, ("Playout needs a clock, and this pipeline has none."),
                      (NULL));
  gst_clear_buffer(&buffer);
  return flow;
}

static void hold(SvPlayoutBase *self, GstEvent *event) {
  while (self->events.length >= SV_MAX_HELD_EVENTS && !self->flushing)
    g_cond_wait(&self->changed, &self->lock);
  SvHeldEvent held = {.event = gst_event_ref(event), .after = self->intake->timeline.sequence};
  g_queue_push_tail(&self->events, g_memdup2(&held, sizeof held));
  sv_playout_wake(self);
}

void sv_playout_take_event(SvPlayoutBase *self, GstEvent *event) {
  SvSync sync;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_SEGMENT:
    gst_event_copy_segment(event, &self->segment);
    return;
  case GST_EVENT_GAP:
    return;
  case GST_EVENT_EOS:
    self->eos_pending = TRUE;
    sv_intake_end(self->intake);
    sv_playout_wake(self);
    return;
  case GST_EVENT_STREAM_START:
    self->eos_pending = self->finished = FALSE;
    sv_playout_wake(self);
    break;
  case GST_EVENT_CAPS:
    break;
  default:
    if (sv_sync_event_parse(event, sv_playout_running_time(self), &sync)) {
      sv_intake_sync(self->intake, &sync);
      return;
    }
    if (sv_is_new_link_event(event))
      sv_intake_new_link(self->intake);
    else if (sv_is_hang_up_event(event))
      sv_intake_end(self->intake);
    hold(self, event);
    return;
  }
  if (!SV_PLAYOUT_CLASS(self)->makes_stream)
    hold(self, event);
}

gboolean sv_playout_take_caps(SvPlayoutBase *self, GstEvent *event) {
  GstCaps *caps;
  SvAudioFormat format;
  int payload_type;
  gst_event_parse_caps(event, &caps);
  g_autofree char *fault =
      sv_caps_parse(caps, SV_PLAYOUT_CLASS(self)->makes_stream, &format, &payload_type);
  if (fault) {
    sv_refuse_stream(self->sinkpad, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "%s", fault);
    return FALSE;
  }
  g_mutex_lock(&self->lock);
  sv_payloads_name(&self->intake->payloads, &format, payload_type);
  self->intake->sender_wants_music = sv_caps_ask_for_music(caps);
  g_mutex_unlock(&self->lock);
  return TRUE;
}

void sv_held_event_free(gpointer data) {
  g_autofree SvHeldEvent *held = data;
  gst_event_unref(held->event);
}

/* A flush spares the events that describe the stream, since upstream will not send them again. */
void sv_playout_flush_events(SvPlayoutBase *self) {
  for (guint left = self->events.length; left > 0; left--) {
    SvHeldEvent *held = g_queue_pop_head(&self->events);
    held->after = INT64_MIN;
    if (GST_EVENT_IS_STICKY(held->event))
      g_queue_push_tail(&self->events, held);
    else
      sv_held_event_free(held);
  }
}
