#include "elements/ciphers/sealing.h"

#include <gst/net/gstnetcontrolmessagemeta.h>

#include "core/rtp.h"
#include "elements/channel/metas.h"
#include "elements/common/events.h"
#include "link/stream/padding.h"

/* How long a live source is held for a key that a round is bringing. */
#define LIVE_PATIENCE (500 * SV_MS)
/* A few bad packets may be a network's. So many, and more than the good, are a mistake. */
#define INVALID_BEFORE_WARNING 10

SvSender *sv_sealing_sender(SvSealer *self) {
  SvCipherElement *base = &self->parent;
  SvPeer *peer = sv_seats_peer(base->seats);
  if (!peer)
    return NULL;
  SvSender *sender = sv_peer_sender(peer, base->stream);
  if (G_UNLIKELY(self->generation != base->station->generation && self->caps)) {
    self->generation = base->station->generation;
    sv_sender_set_format(sender, &base->suite, self->caps, self->clock_rate,
                         (self->sizer ? SV_FORMAT_PADDED : 0) |
                             (self->repairable ? SV_FORMAT_REPAIRABLE : 0));
  }
  return sender;
}

/* FALSE if the packet is to be given up. */
static gboolean wait_for_key(SvSealer *self, SvSealResult result) {
  SvStation *station = self->parent.station;
  if (self->flushing || (self->live && result == SV_SEAL_NO_LINK))
    return FALSE;
  if (self->live || self->parent.seats->draining) {
    if (self->live_deadline == SV_NEVER)
      self->live_deadline = sv_now() + LIVE_PATIENCE;
    if (result == SV_SEAL_NO_LINK || sv_now() >= self->live_deadline)
      return FALSE;
  } else if (!self->waited) {
    self->waited = TRUE;
    sv_channel_hear_eos_first(self->parent.channel);
  }
  sv_station_wait(station, self->live_deadline);
  return TRUE;
}

static SvSealResult seal(SvSealer *self, SvPacket *packet, gsize padded_size, gboolean *sizes_show,
                         SvSender **sender) {
  SvSealResult result;
  do {
    *sender = sv_sealing_sender(self);
    *sizes_show = *sender && !sv_sender_pad_to(*sender, padded_size) && padded_size > 0;
    result =
        *sender ? sv_sender_seal(*sender, packet, !self->live, sv_rough_now()) : SV_SEAL_NO_LINK;
  } while (G_UNLIKELY(result == SV_SEAL_NO_LINK || result == SV_SEAL_KEY_COMING) &&
           wait_for_key(self, result));
  if (result == SV_SEALED)
    self->live_deadline = SV_NEVER;
  self->sealed += result == SV_SEALED;
  self->dropped_invalid += result == SV_SEAL_REFUSED;
  self->dropped_no_link += result != SV_SEALED && result != SV_SEAL_REFUSED && !self->flushing;
  return result;
}

/* How far the buffer's time lies ahead of the clock, or 0 if that cannot be known. */
static GstClockTimeDiff time_ahead(SvSealer *self, GstBuffer *buffer) {
  GST_OBJECT_LOCK(self);
  gboolean playing = GST_STATE(self) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(self);
  if (!playing || self->segment.format != GST_FORMAT_TIME)
    return 0;
  GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
  GstClockTime due =
      gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_DTS_OR_PTS(buffer));
  return GST_CLOCK_TIME_IS_VALID(now) && GST_CLOCK_TIME_IS_VALID(due)
             ? GST_CLOCK_DIFF(now, due) + self->time_waited
             : 0;
}

void sv_sealing_set_time_waited(SvSealer *self, gint64 time_waited) {
  GstPad *pad = self->parent.source_pad;
  if (time_waited != self->time_waited)
    gst_pad_set_offset(pad, gst_pad_get_offset(pad) + time_waited - self->time_waited);
  self->time_waited = time_waited;
}

/* A sink that keeps to the clock holds the packet until it is due. */
static void mark(SvSealer *self, SvSender *sender, GstBuffer *plain) {
  uint8_t header[SV_RTP_FIXED_HEADER];
  if (self->clock_rate == 0 || gst_buffer_extract(plain, 0, header, sizeof header) < sizeof header)
    return;
  SvTime held = time_ahead(self, plain) + (SvTime)self->latency;
  sv_sender_set_mark(sender, (SvMark){true, sv_get32(header + 8), sv_get32(header + 4),
                                      sv_now() + CLAMP(held, 0, SV_SECOND)});
}

typedef struct {
  int count;
  GstEvent *events[3];
} Upstream;

static void take_news(SvSealer *self, SvSender *sender, GstBuffer *plain, Upstream *upstream) {
  SvSealerSeat *seat = &self->parent.seats->sealers[self->parent.stream];
  guint64 link = (guint64)self->generation << 32 ^ sv_sender_link(sender);
  if (G_UNLIKELY(sv_sender_wants_mark(sender)))
    mark(self, sender, plain);
  if (G_UNLIKELY(self->link != link))
    upstream->events[upstream->count++] = sv_new_link_event_new(GST_EVENT_CUSTOM_UPSTREAM);
  self->link = link;
  if (G_UNLIKELY(seat->feedback)) {
    upstream->events[upstream->count++] =
        sv_feedback_event_new(seat->feedback->data, seat->feedback->size);
    g_clear_pointer(&seat->feedback, sv_event_free);
  }
  if (G_UNLIKELY(seat->has_report)) {
    self->report = seat->report;
    self->reported += seat->report.expected;
    self->reported_lost += seat->report.lost;
    self->reported_repaired += seat->report.repaired;
    upstream->events[upstream->count++] = sv_report_event_new(&seat->report);
    seat->has_report = FALSE;
  }
}

static void warn_of_invalid(SvSealer *self, gsize size) {
  self->warned_of_invalid = TRUE;
  if (size > SV_MAX_PACKET)
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("Most packets are dropped, for having more than %d bytes. Put a payloader "
                         "before the cipher.",
                         SV_MAX_PACKET),
                        (NULL));
  else
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("Most packets are dropped, as %senc cannot carry them. Put an RTP "
                         "payloader directly before it, or use boatenc, which carries any bytes.",
                         self->parent.suite.cipher->name),
                        (NULL));
}

static void warn_of_sizes(SvSealer *self) {
  self->warned_of_sizes = TRUE;
  GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                      ("Packet sizes follow the speech, because the peer's release can take "
                       "padding off RTP only. Upgrade the peer, or use a constant bitrate."),
                      (NULL));
}

/* One gap lets the sink preroll, so that the pipeline reaches PLAYING without a peer. */
static GstFlowReturn drop(SvSealer *self, GstBuffer *buffer, GstFlowReturn flow) {
  if (flow == GST_FLOW_OK && !self->sent_gap && GST_BUFFER_PTS_IS_VALID(buffer)) {
    self->sent_gap = TRUE;
    gst_pad_push_event(self->parent.source_pad, gst_event_new_gap(GST_BUFFER_PTS(buffer), 0));
  }
  gst_buffer_unref(buffer);
  return flow;
}

GstFlowReturn sv_sealing_push(SvSealer *self, GstBuffer *buffer) {
  SvStation *station = self->parent.station;
  const SvCipher *cipher = self->parent.suite.cipher;
  gsize size = MIN(gst_buffer_get_size(buffer), SV_MAX_PACKET + 1);

  /* A payloader's memories are several, and have no room, so the packet is gathered into one. */
  gsize padded_size = self->sizer ? sv_sizer_choose(self->sizer, buffer) : 0;
  gsize room = MAX(size, padded_size) + SV_PADDING_SLACK;
  GstMemory *memory = gst_allocator_alloc(NULL, cipher->head_room + room + cipher->tail_room, NULL);
  GstMapInfo map;
  gst_memory_map(memory, &map, GST_MAP_WRITE);
  SvPacket packet = {map.data + cipher->head_room, size};
  gboolean valid =
      size <= SV_MAX_PACKET && gst_buffer_extract(buffer, 0, packet.data, size) == size;

  SvSealResult result = SV_SEAL_REFUSED;
  SvSender *sender = NULL;
  Upstream upstream = {0};
  gboolean sizes_show = FALSE;
  sv_station_lock(station);
  if (G_LIKELY(valid))
    result = seal(self, &packet, padded_size, &sizes_show, &sender);
  else
    self->dropped_invalid++;
  /* A file goes on from where it waited, or all that is overdue would leave in one burst. */
  gint64 overdue = 0;
  if (G_UNLIKELY(self->waited) && result == SV_SEALED)
    overdue = -time_ahead(self, buffer);
  if (G_LIKELY(result == SV_SEALED))
    take_news(self, sender, buffer, &upstream);
  GstFlowReturn if_dropped = self->flushing           ? GST_FLOW_FLUSHING
                             : result == SV_SEAL_OVER ? GST_FLOW_EOS
                                                      : GST_FLOW_OK;
  gboolean mostly_invalid = result == SV_SEAL_REFUSED &&
                            self->dropped_invalid >= MAX(INVALID_BEFORE_WARNING, self->sealed + 1);
  sv_station_unlock(station);

  gsize offset = packet.data - map.data;
  gst_memory_unmap(memory, &map);
  self->waited = FALSE;
  if (G_UNLIKELY(overdue > 0))
    sv_sealing_set_time_waited(self, self->time_waited + overdue);
  for (int i = 0; i < upstream.count; i++)
    gst_pad_push_event(self->parent.sink_pad, upstream.events[i]);
  if (G_UNLIKELY(result != SV_SEALED)) {
    SV_CIPHER_LOG(self, LOG, "drops a packet: %s",
                  result == SV_SEAL_REFUSED ? "it cannot be carried" : "there is no key");
    gst_memory_unref(memory);
    if (mostly_invalid && !self->warned_of_invalid)
      warn_of_invalid(self, size);
    return drop(self, buffer, if_dropped);
  }
  if (G_UNLIKELY(sizes_show) && !self->warned_of_sizes)
    warn_of_sizes(self);
  gst_memory_resize(memory, (gssize)offset, packet.size);
  buffer = gst_buffer_make_writable(buffer);
  gst_buffer_replace_all_memory(buffer, memory);
  sv_buffer_add_sealed_meta(buffer, self->parent.seats, self->parent.stream, packet.size);
  if (G_UNLIKELY(self->dscp_message))
    gst_buffer_add_net_control_message_meta(buffer, self->dscp_message);
  return gst_pad_push(self->parent.source_pad, buffer);
}
