#include "elements/channel/sink_pad.h"

#include <gst/net/gstnetcontrolmessagemeta.h>

#include "elements/channel/metas.h"
#include "elements/common/refusal.h"

struct _SvChannelSinkPad {
  GstPad parent;
  SvSeats *seats;
  void (*on_eos)(GstElement *channel, guint32 seqnum);

  /* The streaming thread's. */
  GstSegment segment;
  gboolean time_restarts;
  GstClockTime origin; /* the pipeline's running time at which the stream's began */

  GMutex lock;
  GCond changed;
  gboolean playing, flushing, ended;
  GstClockID wait;
};

G_DEFINE_FINAL_TYPE(SvChannelSinkPad, sv_channel_sink_pad, GST_TYPE_PAD)

static void set_flag(SvChannelSinkPad *self, gboolean *flag, gboolean value) {
  g_mutex_lock(&self->lock);
  *flag = value;
  if (self->wait)
    gst_clock_id_unschedule(self->wait);
  g_cond_broadcast(&self->changed);
  g_mutex_unlock(&self->lock);
}

void sv_channel_sink_pad_set_playing(SvChannelSinkPad *self, gboolean playing) {
  set_flag(self, &self->playing, playing);
}

gboolean sv_channel_sink_pad_has_ended(SvChannelSinkPad *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  return self->ended;
}

/* A seek starts the stream's running time anew. The pipeline's goes on, as a call's other half
 * needs, unless another sink resets it. */
static GstClockTime origin_at(SvChannelSinkPad *self, GstClockTime now, GstClockTime running_time) {
  if (self->time_restarts)
    self->origin = now > running_time ? now - running_time : 0;
  else if (now < self->origin)
    self->origin = 0;
  self->time_restarts = FALSE;
  return self->origin;
}

/* FALSE when flushing. */
static gboolean wait_until(SvChannelSinkPad *self, GstClockTime running_time) {
  GstElement *channel = self->seats->station->element;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  for (GstClockReturn result = GST_CLOCK_UNSCHEDULED; result == GST_CLOCK_UNSCHEDULED;) {
    while (!self->playing && !self->flushing)
      g_cond_wait(&self->changed, &self->lock);
    g_autoptr(GstClock) clock = gst_element_get_clock(channel);
    if (self->flushing || !clock || !GST_CLOCK_TIME_IS_VALID(running_time))
      break;
    GstClockTime base = gst_element_get_base_time(channel), now = gst_clock_get_time(clock);
    GstClockTime due = base + origin_at(self, MAX(now, base) - base, running_time) + running_time;
    if (due <= now)
      break;
    GstClockID wait = self->wait = gst_clock_new_single_shot_id(clock, due);
    g_mutex_unlock(&self->lock);
    result = gst_clock_id_wait(wait, NULL);
    g_mutex_lock(&self->lock);
    g_clear_pointer(&self->wait, gst_clock_id_unref);
  }
  return !self->flushing;
}

/* What a tunnel has copied from its inner header, or -1. */
static int traffic_class_of(GstBuffer *buffer) {
  GstNetControlMessageMeta *meta = gst_buffer_get_net_control_message_meta(buffer);
  if (!meta || g_socket_control_message_get_size(meta->message) != sizeof(int))
    return -1;
  int level = g_socket_control_message_get_level(meta->message), value;
  int type = g_socket_control_message_get_msg_type(meta->message);
  if (!(level == IPPROTO_IP && type == IP_TOS) && !(level == IPPROTO_IPV6 && type == IPV6_TCLASS))
    return -1;
  g_socket_control_message_serialize(meta->message, &value);
  return value & 0xff;
}

/* -1, after an error, unless a cipher element of this channel has made these bytes. */
static int stream_of(SvChannelSinkPad *self, GstBuffer *buffer) {
  const SvSealedMeta *meta = sv_buffer_get_sealed_meta(buffer);
  gboolean sealed = meta && meta->size == gst_buffer_get_size(buffer);
  if (sealed && meta->seats == self->seats)
    return meta->stream;
  g_autofree char *channel = gst_element_get_name(self->seats->station->element);
  if (sealed)
    sv_refuse_stream(GST_PAD(self), GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                     "The packets for %s were sealed for another channel, so nothing is sent. Set "
                     "channel=%s on the boatenc before it.",
                     channel, channel);
  else
    sv_refuse_stream(
        GST_PAD(self), GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The packets for %s are not sealed, so nothing is sent. Put boatenc, or another "
        "cipher element, last before its pad %s.",
        channel, GST_PAD_NAME(self));
  return -1;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent G_GNUC_UNUSED, GstBuffer *buffer) {
  SvChannelSinkPad *self = SV_CHANNEL_SINK_PAD(pad);
  GstClockTime running_time = GST_CLOCK_TIME_NONE;
  SvStation *station = self->seats->station;
  GstMapInfo map;
  int stream = stream_of(self, buffer);
  if (stream < 0) {
    gst_buffer_unref(buffer);
    return GST_FLOW_ERROR;
  }
  if (self->segment.format == GST_FORMAT_TIME)
    running_time =
        gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_DTS_OR_PTS(buffer));
  gboolean due = wait_until(self, running_time);
  if (due && gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    sv_station_lock(station);
    SvPeer *peer = sv_seats_peer(self->seats);
    if (peer)
      sv_peer_send(peer, stream, map.data, map.size, traffic_class_of(buffer), sv_now());
    sv_station_unlock(station);
    gst_buffer_unmap(buffer, &map);
  }
  gst_buffer_unref(buffer);
  return due ? GST_FLOW_OK : GST_FLOW_FLUSHING;
}

static void restart(SvChannelSinkPad *self) {
  gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
  set_flag(self, &self->ended, FALSE);
  set_flag(self, &self->flushing, FALSE);
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvChannelSinkPad *self = SV_CHANNEL_SINK_PAD(pad);
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_STREAM_START:
    gst_element_post_message(GST_ELEMENT(parent), gst_message_new_stream_start(parent));
    break;
  case GST_EVENT_SEGMENT:
    gst_event_copy_segment(event, &self->segment);
    break;
  case GST_EVENT_FLUSH_START:
    set_flag(self, &self->flushing, TRUE);
    break;
  case GST_EVENT_FLUSH_STOP:
    gst_event_parse_flush_stop(event, &self->time_restarts);
    restart(self);
    break;
  case GST_EVENT_EOS:
    set_flag(self, &self->ended, TRUE);
    self->on_eos(GST_ELEMENT(parent), gst_event_get_seqnum(event));
    break;
  default:
    break;
  }
  gst_event_unref(event);
  return TRUE;
}

static gboolean on_activate(GstPad *pad, GstObject *parent G_GNUC_UNUSED, GstPadMode mode,
                            gboolean active) {
  SvChannelSinkPad *self = SV_CHANNEL_SINK_PAD(pad);
  if (active) {
    self->time_restarts = FALSE;
    self->origin = 0;
    restart(self);
  } else {
    set_flag(self, &self->flushing, TRUE);
  }
  return mode == GST_PAD_MODE_PUSH;
}

void sv_channel_sink_pad_set_up(SvChannelSinkPad *self, SvSeats *seats,
                                void (*on_eos)(GstElement *channel, guint32 seqnum)) {
  self->seats = seats;
  self->on_eos = on_eos;
  gst_pad_set_chain_function(GST_PAD(self), chain);
  gst_pad_set_event_function(GST_PAD(self), on_event);
  gst_pad_set_activatemode_function(GST_PAD(self), on_activate);
  gst_pad_set_iterate_internal_links_function_full(GST_PAD(self), NULL, NULL, NULL);
}

static void sv_channel_sink_pad_init(SvChannelSinkPad *self) {
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
}

static void finalize(GObject *object) {
  g_mutex_clear(&SV_CHANNEL_SINK_PAD(object)->lock);
  g_cond_clear(&SV_CHANNEL_SINK_PAD(object)->changed);
  G_OBJECT_CLASS(sv_channel_sink_pad_parent_class)->finalize(object);
}

static void sv_channel_sink_pad_class_init(SvChannelSinkPadClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
}
