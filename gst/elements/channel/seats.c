#include "elements/channel/seats.h"

static void set_up_receiver(SvSeats *seats, int stream) {
  SvPeer *peer = sv_seats_peer(seats);
  const SvOpenerSeat *seat = &seats->openers[stream];
  if (!peer)
    return;
  SvReceiver *receiver = sv_peer_receiver(peer, stream);
  sv_receiver_set_suite(receiver, seat->element ? &seat->suite : NULL);
  sv_receiver_expect_on_own_port(receiver, seats->outlets[stream].pad);
}

void sv_seats_start(SvSeats *seats) {
  seats->draining = FALSE;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (seats->openers[stream].element)
      set_up_receiver(seats, stream);
}

void sv_seats_set_sealer(SvSeats *seats, int stream, GstElement *element) {
  g_clear_pointer(&seats->sealers[stream].feedback, sv_event_free);
  seats->sealers[stream] = (SvSealerSeat){.element = element};
}

void sv_seats_set_opener(SvSeats *seats, int stream, SvOpenerSeat seat) {
  for (SvEvent *event; (event = g_queue_pop_head(&seats->openers[stream].mail));)
    sv_event_free(event);
  seats->openers[stream] = seat;
  set_up_receiver(seats, stream);
}

void sv_seats_set_outlet(SvSeats *seats, int stream, SvOutlet outlet) {
  SvPeer *peer = sv_seats_peer(seats);
  seats->outlets[stream] = outlet;
  if (peer)
    sv_receiver_expect_on_own_port(sv_peer_receiver(peer, stream), outlet.pad);
}

static gboolean mail(SvSeats *seats, SvEvent *event) {
  SvOpenerSeat *seat = &seats->openers[event->stream];
  if (!seat->element || !seats->station->watch || seat->mail.length >= SV_MAX_QUEUED)
    return FALSE;
  g_queue_push_tail(&seat->mail, event);
  if (!seat->being_told)
    gst_element_call_async(seat->element, seat->on_mail, NULL, NULL);
  return seat->being_told = TRUE;
}

static gboolean take_packet(SvSeats *seats, SvEvent *event) {
  SvEndpoint *endpoint = seats->station->endpoint;
  const SvOutlet *outlet = &seats->outlets[event->stream];
  if (!outlet->pad && event->packet.opened.arrival.repaired)
    return mail(seats, event);
  seats->openers[event->stream].by_outlet = outlet->pad != NULL;
  if (!outlet->pad)
    sv_endpoint_notify(
        endpoint, SV_NOTICE_NO_MEDIA, event->packet.opened.arrival.time,
        "Stream %d arrives on the channel's own port. Link its pad src_%d to the decoder.",
        event->stream, event->stream);
  sv_endpoint_counters(endpoint)->datagrams_dropped +=
      !outlet->pad || !outlet->deliver(outlet->pad, event);
  return FALSE;
}

/* It must not overtake the last packets. */
static gboolean take_end(SvSeats *seats, SvEvent *event) {
  const SvOutlet *outlet = &seats->outlets[event->stream];
  if (!outlet->pad || !seats->openers[event->stream].by_outlet)
    return mail(seats, event);
  outlet->deliver(outlet->pad, event);
  return FALSE;
}

gboolean sv_seats_take_event(SvSeats *seats, SvEvent *event) {
  SvSealerSeat *sealer = &seats->sealers[event->stream];
  switch (event->kind) {
  case SV_EVENT_PACKET:
    return take_packet(seats, event);
  case SV_EVENT_ENDED:
    return take_end(seats, event);
  case SV_EVENT_REPORT:
    sealer->report = event->report;
    sealer->has_report = TRUE;
    return FALSE;
  case SV_EVENT_FEEDBACK:
    if (!sealer->element)
      return FALSE;
    g_clear_pointer(&sealer->feedback, sv_event_free);
    sealer->feedback = event;
    return TRUE;
  default:
    return FALSE;
  }
}

SvReceiverStats sv_seats_opener_stats(const SvSeats *seats, int stream) {
  SvPeer *peer = sv_seats_peer(seats);
  return peer ? sv_receiver_stats(sv_peer_receiver(peer, stream))
              : seats->openers[stream].last_stats;
}

void sv_seats_stop(SvSeats *seats) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (seats->openers[stream].element)
      seats->openers[stream].last_stats = sv_seats_opener_stats(seats, stream);
}
