/**
 * SECTION:element-boatdec
 *
 * Opens what the peer has sealed, and gives it the caps that it had there. Every cipher's
 * opener is this class with another row of the table.
 *
 * |[
 * gst-launch-1.0 boatchannel port=5005 key-file=call.key \
 *   udpsrc port=5004 ! boatdec ! adaptiveplayout ! rtpopusdepay ! opusdec plc=true ! autoaudiosink
 * ]|
 */
#include "elements/channel/metas.h"
#include "elements/ciphers/base.h"
#include "elements/ciphers/caps_text.h"
#include "elements/common/arrival.h"
#include "elements/common/events.h"
#include "elements/common/peer_caps.h"

typedef struct {
  SvCipherElement parent;

  /* Under the sink pad's stream lock. */
  GstEvent *segment; /* held back until there are caps to go before it */
  SvFormat *format;
  guint64 link;
  gboolean playable, ended;

  /* Under the station's lock. */
  guint64 unplayable;
  SvReceiverStats last_stats; /* for when it has left its seat */
} SvOpener;

typedef SvCipherElementClass SvOpenerClass;

G_DEFINE_ABSTRACT_TYPE(SvOpener, sv_opener, SV_TYPE_CIPHER_ELEMENT)

static void push_segment(SvOpener *self) {
  if (self->segment)
    gst_pad_push_event(self->parent.source_pad, g_steal_pointer(&self->segment));
}

static SvReceiver *receiver_of(SvOpener *self) {
  SvPeer *peer = sv_seats_peer(self->parent.seats);
  return peer ? sv_peer_receiver(peer, self->parent.stream) : NULL;
}

static void negotiate(SvOpener *self) {
  g_autoptr(GstCaps) caps = sv_caps_from_text(self->format->caps);
  self->playable = sv_offer_peer_caps(self->parent.source_pad, caps, self->format->caps);
  SV_CIPHER_LOG(self, INFO, "%s %s", self->playable ? "opens" : "drops", self->format->caps);
}

/* Sends ahead what must precede this packet. FALSE if it cannot be played. */
static gboolean introduce(SvOpener *self, const SvOpened *opened) {
  GstPad *pad = self->parent.source_pad;
  gboolean new_link = opened->link != self->link;
  if (G_UNLIKELY(opened->format != self->format)) {
    gboolean differs = new_link || !sv_format_equal(opened->format, self->format);
    sv_format_set(&self->format, opened->format);
    if (differs)
      negotiate(self);
  } else if (G_UNLIKELY(!self->playable) && gst_pad_check_reconfigure(pad)) {
    negotiate(self);
  }
  if (G_UNLIKELY(!self->playable))
    return FALSE;
  push_segment(self);
  self->link = opened->link;
  if (G_UNLIKELY(new_link))
    gst_pad_push_event(pad, sv_new_link_event_new(GST_EVENT_CUSTOM_DOWNSTREAM));
  if (G_UNLIKELY(opened->has_sync))
    gst_pad_push_event(pad, sv_sync_event_new(&opened->sync, sv_now()));
  return TRUE;
}

/* Takes over the buffer, and the reference to the format. */
static GstFlowReturn push(SvOpener *self, GstBuffer *buffer, SvOpened *opened) {
  gboolean playable = introduce(self, opened);
  sv_format_set(&opened->format, NULL);
  if (G_UNLIKELY(!playable)) {
    sv_station_lock(self->parent.station);
    self->unplayable++;
    sv_station_unlock(self->parent.station);
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
  }
  /* Or the next channel would send it as it is. */
  GstMeta *sealed = (GstMeta *)sv_buffer_get_sealed_meta(buffer);
  if (sealed)
    gst_buffer_remove_meta(buffer, sealed);
  GST_BUFFER_OFFSET(buffer) =
      self->parent.suite.cipher->unnumbered ? GST_BUFFER_OFFSET_NONE : opened->counter;
  return gst_pad_push(self->parent.source_pad, buffer);
}

static GstFlowReturn push_opened(SvOpener *self, GstBuffer *buffer, SvOpenedMeta *meta) {
  SvOpened opened = meta->opened;
  meta->opened.format = NULL;
  gst_buffer_replace_all_memory(buffer, gst_memory_ref(meta->plain));
  gst_buffer_remove_meta(buffer, &meta->parent);
  sv_buffer_set_arrival(buffer, opened.arrival);
  return push(self, buffer, &opened);
}

static GstFlowReturn open_and_push(SvOpener *self, GstBuffer *buffer) {
  SvStation *station = self->parent.station;
  GstMapInfo map = {0};
  /* This copies bytes that are in pieces, or that others hold. */
  gboolean mapped = gst_buffer_map(buffer, &map, GST_MAP_READWRITE);
  SvPacket packet = {map.data, map.size};
  SvTime now = sv_rough_now();
  /* A socket's timestamp is the better measure of jitter: no queue in between has moved it. */
  GstClockTime stamp = GST_BUFFER_DTS_OR_PTS(buffer);
  SvOpened opened;
  sv_station_lock(station);
  SvReceiver *receiver = receiver_of(self);
  gboolean is_open =
      receiver && sv_receiver_open(receiver, &packet, now,
                                   stamp < (GstClockTime)-SV_LONG_AGO ? (SvTime)stamp : now,
                                   &opened) == SV_OPENED;
  if (G_LIKELY(is_open))
    g_atomic_rc_box_acquire(opened.format);
  sv_station_unlock(station);
  gssize offset = packet.data - map.data;
  if (mapped)
    gst_buffer_unmap(buffer, &map);
  if (G_UNLIKELY(!is_open)) {
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
  }
  gst_buffer_resize(buffer, offset, (gssize)packet.size);
  return push(self, buffer, &opened);
}

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  SvOpener *self = (SvOpener *)parent;
  if (G_UNLIKELY(self->ended)) {
    gst_buffer_unref(buffer);
    return GST_FLOW_EOS;
  }
  buffer = gst_buffer_make_writable(buffer);
  SvOpenedMeta *meta = sv_buffer_get_opened_meta(buffer);
  return meta && meta->seats == self->parent.seats && meta->stream == self->parent.stream
             ? push_opened(self, buffer, meta)
             : open_and_push(self, buffer);
}

static gboolean end_stream(SvOpener *self, GstEvent *eos) {
  if (self->ended) {
    gst_event_unref(eos);
    return TRUE;
  }
  self->ended = TRUE;
  sv_post_final_stats(GST_ELEMENT(self));
  push_segment(self);
  return gst_pad_push_event(self->parent.source_pad, eos);
}

static void pass_on_hang_up(SvOpener *self) {
  sv_station_lock(self->parent.station);
  const SvReceiver *receiver = receiver_of(self);
  gboolean ends = receiver && sv_receiver_is_closed(receiver);
  sv_station_unlock(self->parent.station);
  SV_CIPHER_LOG(self, INFO, "the peer has hung up%s", ends ? ", which ends the stream" : "");
  if (ends)
    end_stream(self, gst_event_new_eos());
  else if (self->playable && !self->segment)
    gst_pad_push_event(self->parent.source_pad, sv_hang_up_event_new());
}

static SvEvent *next_mail(SvOpener *self, SvSeats *seats) {
  sv_station_lock(seats->station);
  SvOpenerSeat *seat = &seats->openers[self->parent.stream];
  SvEvent *event = NULL;
  if (seat->element == GST_ELEMENT_CAST(self))
    seat->being_told = (event = g_queue_pop_head(&seat->mail)) != NULL;
  sv_station_unlock(seats->station);
  return event;
}

static void take_mail(SvOpener *self, const SvEvent *event) {
  if (event->kind == SV_EVENT_ENDED) {
    pass_on_hang_up(self);
    return;
  }
  /* Its source may not have begun a stream yet, or not again after a flush. */
  g_autoptr(GstEvent) segment =
      gst_pad_get_sticky_event(self->parent.sink_pad, GST_EVENT_SEGMENT, 0);
  if (self->ended || !self->format || !segment)
    return;
  GstBuffer *buffer = sv_opened_buffer_new(self->parent.seats, event);
  GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) =
      gst_element_get_current_running_time(GST_ELEMENT(self));
  push_opened(self, buffer, sv_buffer_get_opened_meta(buffer));
}

/* On a thread of GStreamer's pool: the streaming thread may be asleep in a source that has nothing.
 */
static void on_mail(GstElement *element, gpointer unused G_GNUC_UNUSED) {
  SvOpener *self = (SvOpener *)element;
  GstPad *pad = self->parent.sink_pad;
  GST_PAD_STREAM_LOCK(pad);
  g_autoptr(GstBoatChannel) channel = sv_cipher_element_ref_channel(&self->parent);
  for (SvEvent *event; channel && (event = next_mail(self, sv_channel_seats(channel)));
       sv_event_free(event)) {
    GST_OBJECT_LOCK(pad);
    gboolean flushing = GST_PAD_IS_FLUSHING(pad);
    GST_OBJECT_UNLOCK(pad);
    if (!flushing)
      take_mail(self, event);
  }
  GST_PAD_STREAM_UNLOCK(pad);
}

static void listen_again(SvOpener *self) {
  SvReceiver *receiver = receiver_of(self);
  self->ended = FALSE;
  if (receiver)
    sv_receiver_reopen(receiver);
}

static gboolean on_sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvOpener *self = (SvOpener *)parent;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_SEGMENT:
    gst_event_take(&self->segment, event);
    return TRUE;
  case GST_EVENT_EOS:
    return end_stream(self, event);
  case GST_EVENT_FLUSH_STOP:
    sv_station_lock(self->parent.station);
    listen_again(self);
    sv_station_unlock(self->parent.station);
    break;
  case GST_EVENT_CAPS:
    gst_event_unref(event);
    return TRUE;
  case GST_EVENT_STREAM_START:
    break;
  default:
    if (sv_is_hang_up_event(event)) {
      gst_event_unref(event);
      pass_on_hang_up(self);
      return TRUE;
    }
    if (!GST_EVENT_IS_SERIALIZED(event))
      break;
    if (!gst_pad_has_current_caps(self->parent.source_pad)) {
      gst_event_unref(event);
      return TRUE;
    }
    push_segment(self);
  }
  return gst_pad_event_default(pad, parent, event);
}

static gboolean on_source_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  SvCipherElement *base = (SvCipherElement *)parent;
  guint8 bytes[SV_MAX_FEEDBACK];
  gsize size;
  if (!sv_feedback_event_parse(event, bytes, &size))
    return gst_pad_event_default(pad, parent, event);
  gst_event_unref(event);
  g_autoptr(GstBoatChannel) channel = sv_cipher_element_ref_channel(base);
  if (!channel)
    return FALSE;
  SvSeats *seats = sv_channel_seats(channel);
  sv_station_lock(seats->station);
  SvPeer *peer = sv_seats_peer(seats);
  if (peer)
    sv_peer_send_feedback(peer, base->stream, bytes, size, sv_now());
  sv_station_unlock(seats->station);
  return TRUE;
}

static gboolean take_seat(SvCipherElement *base) {
  SvOpener *self = (SvOpener *)base;
  if (base->seats->openers[base->stream].element)
    return FALSE;
  sv_seats_set_opener(
      base->seats, base->stream,
      (SvOpenerSeat){.element = GST_ELEMENT(self), .suite = base->suite, .on_mail = on_mail});
  self->unplayable = self->link = 0;
  self->playable = self->ended = FALSE;
  return TRUE;
}

static void leave_seat(SvCipherElement *base) {
  SvOpener *self = (SvOpener *)base;
  self->last_stats = sv_seats_opener_stats(base->seats, base->stream);
  sv_seats_set_opener(base->seats, base->stream, (SvOpenerSeat){0});
  gst_clear_event(&self->segment);
  sv_format_set(&self->format, NULL);
}

static GstStructure *stats(SvCipherElement *base, SvSeats *seats) {
  const SvOpener *self = (SvOpener *)base;
  SvReceiverStats stats = seats ? sv_seats_opener_stats(seats, base->stream) : self->last_stats;
  /* clang-format off */
  return gst_structure_new("application/x-securevoice-decoder-stats",
      "packets", G_TYPE_UINT64, stats.results[SV_OPENED],
      "lost", G_TYPE_UINT64, stats.lost,
      "repaired", G_TYPE_UINT64, stats.repaired,
      "lost-before-repair", G_TYPE_UINT64, stats.lost + stats.repaired,
      "needless-repairs", G_TYPE_UINT64, stats.needless_repairs,
      "keys", G_TYPE_UINT64, stats.keys,
      "jitter", G_TYPE_DOUBLE, sv_in_ms(stats.jitter),
      "dropped-malformed", G_TYPE_UINT64, stats.results[SV_OPEN_MALFORMED],
      "dropped-no-key", G_TYPE_UINT64, stats.results[SV_OPEN_NO_KEY],
      "dropped-forged", G_TYPE_UINT64, stats.results[SV_OPEN_FORGED],
      "dropped-replayed", G_TYPE_UINT64, stats.results[SV_OPEN_REPLAYED],
      "dropped-format", G_TYPE_UINT64, self->unplayable,
      NULL);
  /* clang-format on */
}

static void constructed(GObject *object) {
  SvCipherElement *base = (SvCipherElement *)object;
  G_OBJECT_CLASS(sv_opener_parent_class)->constructed(object);
  gst_pad_set_chain_function(base->sink_pad, chain);
  gst_pad_set_event_function(base->sink_pad, on_sink_event);
  gst_pad_set_event_function(base->source_pad, on_source_event);
}

static void sv_opener_init(SvOpener *self G_GNUC_UNUSED) {
}

static void sv_opener_class_init(SvOpenerClass *klass) {
  G_OBJECT_CLASS(klass)->constructed = constructed;
  klass->take_seat = take_seat;
  klass->leave_seat = leave_seat;
  klass->role = "a decoder";
  klass->stats = stats;
}
