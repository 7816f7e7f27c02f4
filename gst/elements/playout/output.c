/* The thread that plays. */
#include "elements/common/events.h"
#include "elements/playout/base-private.h"

static GstClock *get_clock(SvPlayoutBase *self, GstClockTime *base_time) {
  GST_OBJECT_LOCK(self);
  GstClock *clock = GST_ELEMENT_CLOCK(self) ? gst_object_ref(GST_ELEMENT_CLOCK(self)) : NULL;
  *base_time = GST_ELEMENT_CAST(self)->base_time;
  GST_OBJECT_UNLOCK(self);
  return clock;
}

SvTime sv_playout_running_time(SvPlayoutBase *self) {
  GstClockTime base_time;
  g_autoptr(GstClock) clock = get_clock(self, &base_time);
  if (!clock)
    return -1;
  GstClockTime now = gst_clock_get_time(clock);
  return now > base_time ? (SvTime)(now - base_time) : 0;
}

void sv_playout_wake(SvPlayoutBase *self) {
  if (self->alarm)
    gst_clock_id_unschedule(self->alarm);
  g_cond_broadcast(&self->changed);
}

static void sleep_on_clock(SvPlayoutBase *self, GstClock *clock, GstClockTime time) {
  self->alarm = gst_clock_new_single_shot_id(clock, time);
  g_mutex_unlock(&self->lock);
  gst_clock_id_wait(self->alarm, NULL);
  g_mutex_lock(&self->lock);
  g_clear_pointer(&self->alarm, gst_clock_id_unref);
}

static void sleep_until(SvPlayoutBase *self, SvTime deadline) {
  GstClockTime base_time;
  g_autoptr(GstClock) clock = get_clock(self, &base_time);
  if (deadline == SV_NEVER || !clock) {
    self->alarm_time = SV_NEVER;
    g_cond_wait(&self->changed, &self->lock);
  } else {
    self->alarm_time = deadline;
    sleep_on_clock(self, clock, base_time + deadline);
  }
  self->alarm_time = SV_LONG_AGO;
}

GstEvent *sv_running_time_segment_new(void) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  return gst_event_new_segment(&segment);
}

void sv_playout_base_push(SvPlayoutBase *self, GstBuffer *buffer) {
  g_mutex_unlock(&self->lock);
  GstFlowReturn flow = gst_pad_push(self->srcpad, buffer);
  g_mutex_lock(&self->lock);
  /* A neighbour that is being replaced flushes; that must not stop our source for good. */
  self->flow = flow == GST_FLOW_FLUSHING ? GST_FLOW_OK : flow;
}

void sv_playout_base_push_event(SvPlayoutBase *self, GstEvent *event) {
  g_mutex_unlock(&self->lock);
  gst_pad_push_event(self->srcpad, event);
  g_mutex_lock(&self->lock);
}

static gboolean has_event_before(SvPlayoutBase *self, int64_t sequence) {
  const SvHeldEvent *held = g_queue_peek_head(&self->events);
  return held && held->after < sequence;
}

void sv_playout_base_push_events_before(SvPlayoutBase *self, int64_t sequence) {
  while (has_event_before(self, sequence)) {
    g_autofree SvHeldEvent *held = g_queue_pop_head(&self->events);
    g_cond_broadcast(&self->changed);
    if (SV_PLAYOUT_CLASS(self)->passing)
      SV_PLAYOUT_CLASS(self)->passing(self, held->event);
    sv_playout_base_push_event(self, held->event);
  }
}

static int64_t next_sequence(SvPlayoutBase *self) {
  const SvHeldPacket *head = sv_queue_head(&self->intake->queue);
  return head ? head->sequence : INT64_MAX;
}

static gboolean has_begun_output(SvPlayoutBase *self) {
  return !SV_PLAYOUT_CLASS(self)->makes_stream || gst_pad_has_current_caps(self->srcpad);
}

static void finish(SvPlayoutBase *self) {
  self->finished = TRUE;
  g_mutex_unlock(&self->lock);
  sv_post_final_stats(GST_ELEMENT(self));
  g_mutex_lock(&self->lock);
  sv_playout_base_push_event(self, gst_event_new_eos());
}

static void take_turn(SvPlayoutBase *self) {
  if (!self->playing || self->finished) {
    sleep_until(self, SV_NEVER);
  } else if (has_event_before(self, next_sequence(self)) && has_begun_output(self)) {
    sv_playout_base_push_events_before(self, next_sequence(self));
  } else if (self->eos_pending && SV_PLAYOUT_CLASS(self)->is_empty(self) &&
             has_begun_output(self)) {
    finish(self);
  } else {
    SvTime deadline = SV_PLAYOUT_CLASS(self)->deadline(self), now = sv_playout_running_time(self);
    if (now < 0 || now < deadline)
      sleep_until(self, deadline);
    else
      SV_PLAYOUT_CLASS(self)->step(self, now);
  }
}

void sv_playout_run(gpointer data) {
  SvPlayoutBase *self = data;
  g_mutex_lock(&self->lock);
  while (!self->flushing) {
    take_turn(self);
    sv_playout_tell_story(self);
  }
  g_mutex_unlock(&self->lock);
  gst_pad_pause_task(self->srcpad);
}
