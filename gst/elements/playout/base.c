#include "elements/common/peer_caps.h"
#include "elements/playout/base-private.h"
#include "elements/playout/caps.h"

G_DEFINE_ABSTRACT_TYPE(SvPlayoutBase, sv_playout_base, GST_TYPE_ELEMENT)

static void reset(SvPlayoutBase *self, gboolean keep_history) {
  SvIntake before = self->intake ? *self->intake : (SvIntake){0};
  self->intake = SV_PLAYOUT_CLASS(self)->reset(self);
  sv_intake_configure(self->intake, &self->settings);
  if (keep_history)
    sv_intake_inherit(self->intake, &before);
  self->told = sv_intake_stats(self->intake);
  self->warned_of_type = FALSE;
  gst_segment_init(&self->segment, GST_FORMAT_TIME);
  self->eos_pending = self->finished = FALSE;
  self->flow = GST_FLOW_OK;
}

static void set_flushing(SvPlayoutBase *self, gboolean flushing) {
  g_mutex_lock(&self->lock);
  self->flushing = flushing;
  sv_playout_wake(self);
  g_mutex_unlock(&self->lock);
}

static gboolean flush(SvPlayoutBase *self, GstEvent *event) {
  gboolean starts = GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START;
  set_flushing(self, TRUE);
  if (starts) {
    gst_pad_push_event(self->srcpad, event);
    return gst_pad_pause_task(self->srcpad);
  }
  gst_pad_pause_task(self->srcpad);
  gst_pad_push_event(self->srcpad, event);
  g_mutex_lock(&self->lock);
  reset(self, TRUE);
  sv_playout_flush_events(self);
  gboolean active = GST_PAD_IS_ACTIVE(self->srcpad);
  self->flushing = !active;
  if (active)
    gst_pad_start_task(self->srcpad, sv_playout_run, self, NULL);
  g_mutex_unlock(&self->lock);
  return active;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvPlayoutBase *self = (SvPlayoutBase *)parent;
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START ||
      GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    return flush(self, event);
  if (!GST_EVENT_IS_SERIALIZED(event))
    return gst_pad_event_default(pad, parent, event);
  gboolean taken = GST_EVENT_TYPE(event) != GST_EVENT_CAPS || sv_playout_take_caps(self, event);
  g_mutex_lock(&self->lock);
  if (taken)
    sv_playout_take_event(self, event);
  g_mutex_unlock(&self->lock);
  gst_event_unref(event);
  return taken;
}

static gboolean can_play(GstObject *self, GstQuery *query) {
  GstCaps *caps;
  SvAudioFormat format;
  int payload_type;
  gst_query_parse_accept_caps(query, &caps);
  g_autofree char *fault =
      sv_caps_parse(caps, SV_PLAYOUT_CLASS(self)->makes_stream, &format, &payload_type);
  return !fault;
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (sv_is_offer_of_peer_caps(query) && !can_play(parent, query)) {
    gst_query_set_accept_caps_result(query, FALSE);
    return TRUE;
  }
  /* It would overtake the packets that are held. */
  return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, parent, query);
}

static gboolean source_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return gst_pad_query_default(pad, parent, query);
  /* Output is timed by arrival, so upstream's latency is already in its timestamps. */
  gst_query_set_latency(query, TRUE, SV_PLAYOUT_CLASS(parent)->latency, GST_CLOCK_TIME_NONE);
  return TRUE;
}

static gboolean activate_source(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active) {
  SvPlayoutBase *self = (SvPlayoutBase *)parent;
  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;
  set_flushing(self, TRUE);
  if (!active)
    return gst_pad_stop_task(pad);
  g_mutex_lock(&self->lock);
  reset(self, FALSE);
  self->flushing = FALSE;
  g_mutex_unlock(&self->lock);
  return gst_pad_start_task(pad, sv_playout_run, self, NULL);
}

static void set_playing(SvPlayoutBase *self, gboolean playing) {
  g_mutex_lock(&self->lock);
  self->playing = playing;
  sv_playout_wake(self);
  g_mutex_unlock(&self->lock);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change) {
  SvPlayoutBase *self = (SvPlayoutBase *)element;
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !sv_playout_check_settings(self))
    return GST_STATE_CHANGE_FAILURE;
  set_playing(self, GST_STATE_TRANSITION_NEXT(change) == GST_STATE_PLAYING);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(sv_playout_base_parent_class)->change_state(element, change);
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
    g_mutex_lock(&self->lock);
    reset(self, TRUE);
    g_queue_clear_full(&self->events, sv_held_event_free);
    g_mutex_unlock(&self->lock);
  }
  if (result == GST_STATE_CHANGE_SUCCESS && GST_STATE_TRANSITION_NEXT(change) == GST_STATE_PAUSED)
    return GST_STATE_CHANGE_NO_PREROLL;
  return result;
}

static gboolean set_clock(GstElement *element, GstClock *clock) {
  SvPlayoutBase *self = (SvPlayoutBase *)element;
  gboolean accepted = GST_ELEMENT_CLASS(sv_playout_base_parent_class)->set_clock(element, clock);
  g_mutex_lock(&self->lock);
  sv_playout_wake(self);
  g_mutex_unlock(&self->lock);
  return accepted;
}

static GstPad *add_pad(SvPlayoutBase *self, const char *name) {
  GstPad *pad = gst_pad_new_from_template(
      gst_element_class_get_pad_template(GST_ELEMENT_GET_CLASS(self), name), name);
  if (!SV_PLAYOUT_CLASS(self)->makes_stream)
    GST_PAD_SET_PROXY_CAPS(pad);
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

static void constructed(GObject *object) {
  SvPlayoutBase *self = (SvPlayoutBase *)object;
  G_OBJECT_CLASS(sv_playout_base_parent_class)->constructed(object);
  self->sinkpad = add_pad(self, "sink");
  gst_pad_set_chain_function(self->sinkpad, sv_playout_chain);
  gst_pad_set_event_function(self->sinkpad, sink_event);
  gst_pad_set_query_function(self->sinkpad, sink_query);
  self->srcpad = add_pad(self, "src");
  gst_pad_set_query_function(self->srcpad, source_query);
  gst_pad_set_activatemode_function(self->srcpad, activate_source);
  reset(self, FALSE);
}

static void finalize(GObject *object) {
  SvPlayoutBase *self = (SvPlayoutBase *)object;
  g_queue_clear_full(&self->events, sv_held_event_free);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
  G_OBJECT_CLASS(sv_playout_base_parent_class)->finalize(object);
}

static void sv_playout_base_init(SvPlayoutBase *self) {
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
  self->settings = SV_PLAYOUT_DEFAULTS;
  self->flushing = TRUE;
  self->alarm_time = SV_LONG_AGO;
  GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_REQUIRE_CLOCK);
}

static void sv_playout_base_class_init(SvPlayoutBaseClass *class) {
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                                             GST_STATIC_CAPS("application/x-rtp"));
  GObjectClass *object_class = G_OBJECT_CLASS(class);
  GstElementClass *element_class = GST_ELEMENT_CLASS(class);
  object_class->constructed = constructed;
  object_class->finalize = finalize;
  element_class->change_state = change_state;
  element_class->set_clock = set_clock;
  gst_element_class_add_static_pad_template(element_class, &sink);
  sv_playout_install_properties(object_class);
  gst_type_mark_as_plugin_api(SV_TYPE_PLAYOUT_BASE, 0);
}
