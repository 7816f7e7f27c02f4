#include "elements/call/hang_up.h"

#include "elements/call/debug.h"
#include "elements/call/pads.h"
#include "elements/call/timing.h"

/* In the caps that reach the peer: this stream has an end of its own, so wait for it. */
#define RECORDING "securevoice-recording"
/* The peer answers a hang-up with its own, and would wait a second for an ack if we had left. */
#define ANSWER_PATIENCE (250 * G_TIME_SPAN_MILLISECOND)

gboolean sv_hang_up_is_over(SvHangUp *self) {
  return g_atomic_int_get(&self->over);
}

/* The channel first, which frees an input that waits for a peer. */
static void end_both_directions(GstElement *call G_GNUC_UNUSED, gpointer data) {
  SvHangUp *self = data;
  if (!sv_hang_up_is_over(self))
    return;
  gst_element_send_event(self->channel, gst_event_new_eos());
  gst_pad_send_event(self->input, gst_event_new_eos());
}

static void end(SvHangUp *self) {
  if (self->over)
    return;
  GST_INFO_OBJECT(self->call, "the call is over (this end hung up: %d, the peer did: %d)",
                  self->hung_up, self->peer_hung_up);
  g_atomic_int_set(&self->over, TRUE);
  gst_element_call_async(self->call, end_both_directions, self, NULL);
}

static void decide(SvHangUp *self) {
  gboolean heard_all = !self->peer_plays_recording || self->peer_hung_up || self->peer_gone;
  gboolean said_all = !self->plays_recording || self->peer_gone;
  if ((self->hung_up && heard_all) || (self->peer_hung_up && said_all && !self->persistent))
    end(self);
  g_cond_broadcast(&self->changed);
}

void sv_hang_up_now(SvHangUp *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  end(self);
}

static void on_peer_joined(SvHangUp *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  /* A new link after a hang-up is another call, which the first one's end does not wait for. */
  self->peer_gone = self->hung_up || (self->peer_hung_up && !self->persistent);
  self->peer_hung_up &= !self->persistent;
  self->linked = TRUE;
  decide(self);
}

static void on_peer_hung_up(SvHangUp *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->peer_hung_up = TRUE;
  decide(self);
}

static void on_peer_left(SvHangUp *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->peer_gone = TRUE;
  decide(self);
}

static GstPadProbeReturn on_plain_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                        gpointer data) {
  SvHangUp *self = data;
  if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gboolean recording = sv_is_fed_a_recording(self->input);
  if (recording)
    sv_add_to_caps_event((GstEvent **)&info->data, RECORDING, G_TYPE_BOOLEAN, TRUE, NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->plays_recording = recording;
  return GST_PAD_PROBE_OK;
}

/* The encoder lets EOS out once the peer has acked the hang-up. */
static GstPadProbeReturn on_sealed_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                         gpointer data) {
  SvHangUp *self = data;
  if (GST_EVENT_TYPE(info->data) != GST_EVENT_EOS)
    return GST_PAD_PROBE_OK;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  gint64 deadline = g_get_monotonic_time() + ANSWER_PATIENCE;
  while (self->linked && !self->peer_hung_up && !self->peer_gone &&
         g_cond_wait_until(&self->changed, &self->lock, deadline))
    ;
  self->hung_up = TRUE;
  decide(self);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_opened_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                         gpointer data) {
  SvHangUp *self = data;
  GstCaps *caps;
  if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps(info->data, &caps);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->peer_plays_recording = gst_structure_has_field(gst_caps_get_structure(caps, 0), RECORDING);
  decide(self);
  return GST_PAD_PROBE_OK;
}

static void watch(SvHangUp *self, GstElement *element, const char *name, GstPadProbeCallback see) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, name);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, see, self, NULL);
}

void sv_hang_up_watch(SvHangUp *self, GstElement *seal, GstElement *channel, GstElement *open) {
  self->channel = channel;
  g_signal_connect_swapped(channel, "peer-joined", G_CALLBACK(on_peer_joined), self);
  g_signal_connect_swapped(channel, "peer-hung-up", G_CALLBACK(on_peer_hung_up), self);
  g_signal_connect_swapped(channel, "peer-left", G_CALLBACK(on_peer_left), self);
  watch(self, seal, "sink", on_plain_event);
  watch(self, seal, "src", on_sealed_event);
  watch(self, open, "src", on_opened_event);
}

void sv_hang_up_start(SvHangUp *self) {
  gboolean persistent;
  g_object_get(self->channel, "persistent", &persistent, NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->persistent = persistent;
  self->linked = self->peer_gone = self->hung_up = self->peer_hung_up = FALSE;
  self->plays_recording = self->peer_plays_recording = FALSE;
  g_atomic_int_set(&self->over, FALSE);
}

void sv_hang_up_init(SvHangUp *self, GstElement *call, GstPad *input) {
  *self = (SvHangUp){.call = call, .input = input};
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
}

void sv_hang_up_clear(SvHangUp *self) {
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
}
