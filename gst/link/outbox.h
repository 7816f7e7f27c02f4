/* Where an endpoint's datagrams and events wait to be taken. */
#pragma once

#include "link/events.h"

/* Starts as all zeros. */
typedef struct {
  GQueue datagrams, events;
  SvLogLevel log_level;
} SvOutbox;

/* To be filled with `size` bytes. */
SvDatagram *sv_datagram_new(const SvRoute *to, size_t size);
/* Returns it, to be filled with `size` bytes. */
SvDatagram *sv_outbox_add_datagram(SvOutbox *outbox, const SvRoute *to, size_t size);
/* Nothing is sent if the writer has failed, or there is no route. */
void sv_outbox_send(SvOutbox *outbox, const SvRoute *to, const SvWriter *datagram);

/* With a copy of `data`, and `room` more bytes after its zero byte. */
SvEvent *sv_event_new(SvEventKind kind, const void *data, size_t size, size_t room);
/* For any event but SV_EVENT_GONE. */
void sv_event_drop(SvEvent *event);
/* Returns the event. */
SvEvent *sv_outbox_post(SvOutbox *outbox, SvPeer *peer, int stream, SvEvent *event);
