#include "link/outbox.h"

#include "core/vault.h"

SvDatagram *sv_datagram_new(const SvRoute *to, size_t size) {
  SvDatagram *datagram = g_malloc(sizeof *datagram + size);
  *datagram = (SvDatagram){.link.data = datagram, .to = *to, .traffic_class = -1, .size = size};
  return datagram;
}

SvDatagram *sv_outbox_add_datagram(SvOutbox *outbox, const SvRoute *to, size_t size) {
  SvDatagram *datagram = sv_datagram_new(to, size);
  g_queue_push_tail_link(&outbox->datagrams, &datagram->link);
  return datagram;
}

void sv_outbox_send(SvOutbox *outbox, const SvRoute *to, const SvWriter *datagram) {
  if (!datagram->failed && to)
    memcpy(sv_outbox_add_datagram(outbox, to, datagram->size)->data, datagram->data,
           datagram->size);
}

SvEvent *sv_event_new(SvEventKind kind, const void *data, size_t size, size_t room) {
  size_t whole = sizeof(SvEvent) + size + 1 + room;
  SvEvent *event = kind == SV_EVENT_KEY ? sv_vault_alloc(whole) : g_malloc(whole);
  *event = (SvEvent){.link.data = event, .kind = kind, .size = size};
  if (size > 0)
    memcpy(event->data, data, size);
  event->data[size] = '\0';
  return event;
}

void sv_event_drop(SvEvent *event) {
  if (event->kind == SV_EVENT_PACKET)
    sv_format_set(&event->packet.opened.format, NULL);
  if (event->kind == SV_EVENT_KEY)
    sv_vault_free(event);
  else
    g_free(event);
}

SvEvent *sv_outbox_post(SvOutbox *outbox, SvPeer *peer, int stream, SvEvent *event) {
  event->peer = peer;
  event->stream = stream;
  g_queue_push_tail_link(&outbox->events, &event->link);
  return event;
}
