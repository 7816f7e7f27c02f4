#include "link/link.h"

#include "link/broadcast/broadcast.h"
#include "link/call.h"
#include "link/stream/streams.h"

#define LEAST_MEDIA_BYTE 0x40

struct SvLink {
  SvContext context;
  SvLinkStatus status;
  /* Exactly one of these. */
  SvCall *call;
  SvBroadcaster *broadcaster;
  SvListener *listener;
};

SvLink *sv_link_new(const SvLinkSettings *settings, SvCredentials *credentials,
                    const SvHost *host) {
  SvLink *link = g_new0(SvLink, 1);
  SvContext *context = &link->context;
  *context = (SvContext){.host = *host,
                         .settings = *settings,
                         .credentials = credentials,
                         .guesses = sv_budget(SV_GUESS_BURST, SV_GUESS_INTERVAL),
                         .last_heard = SV_LONG_AGO,
                         .wants_tick = true};
  sv_notifier_init(&context->notifier, &context->host);
  sv_random_fill(host->random, context->instance, SV_INSTANCE_SIZE);
  if (credentials->keying != &sv_broadcast_keying)
    link->call = sv_call_new(context, &link->status);
  else if (settings->dials)
    link->broadcaster = sv_broadcaster_new(context, &link->status);
  else
    link->listener = sv_listener_new(context, &link->status);
  return link;
}

void sv_link_free(SvLink *link, SvTime now) {
  if (link->call)
    sv_call_free(link->call, now);
  g_clear_pointer(&link->broadcaster, sv_broadcaster_free);
  g_clear_pointer(&link->listener, sv_listener_free);
  sv_streams_free(&link->context);
  g_free(link);
}

void sv_link_set_peer(SvLink *link, const SvAddress *addresses, int count, SvTime now) {
  if (link->call)
    sv_dialler_set_targets(&link->call->dialler, addresses, count);
  else if (link->broadcaster && count > 0)
    sv_broadcaster_set_group(link->broadcaster, addresses, now);
}

static bool take(SvLink *link, const SvAddress *from, const uint8_t *data, size_t size,
                 SvTime now) {
  SvReader body = sv_reader(data, size);
  SvHeader header;
  if (size == 0 || from->port == 0)
    return false;
  if (data[0] >= LEAST_MEDIA_BYTE)
    return !from->tcp && sv_streams_route(&link->context, data, size);
  if (data[0] == SV_CONTROL_BYTE)
    return link->call && sv_call_take_sealed(link->call, from, data, size, now);
  if (size > SV_MAX_CONTROL || !sv_header_read(&body, &header))
    return false;
  if (link->listener)
    return sv_listener_take(link->listener, &header, &body, from, now);
  return link->call && sv_call_take_handshake(link->call, &header, &body, from, now);
}

void sv_link_receive(SvLink *link, const SvAddress *from, const uint8_t *data, size_t size,
                     SvTime now) {
  bool taken = take(link, from, data, size, now);
  link->context.counters.datagrams_received++;
  link->context.counters.datagrams_dropped += !taken;
}

SvTime sv_link_tick(SvLink *link, SvTime now) {
  link->context.wants_tick = false;
  SvTime next = link->call          ? sv_call_tick(link->call, now)
                : link->broadcaster ? sv_broadcaster_tick(link->broadcaster, now)
                                    : sv_listener_tick(link->listener, now);
  return sv_earlier(next, sv_streams_tick(&link->context, now));
}

SvSender *sv_link_sender(SvLink *link, int stream) {
  return sv_sender_of(&link->context, stream);
}

SvReceiver *sv_link_receiver(SvLink *link, int stream) {
  return sv_receiver_of(&link->context, stream);
}

const SvAddress *sv_link_route_media(SvLink *link, int stream, const uint8_t *data, size_t size,
                                     SvTime now) {
  if (!link->call)
    return link->broadcaster && link->context.linked ? &link->status.address : NULL;
  return sv_call_offer_media(link->call, stream, data, size, now) ? &link->call->session->address
                                                                  : NULL;
}

void sv_link_send_feedback(SvLink *link, int stream, const uint8_t *bytes, size_t size,
                           SvTime now) {
  if (link->call && link->call->inbound[stream])
    sv_inbound_send_feedback(link->call->inbound[stream], bytes, size, now);
}

SvCall *sv_link_call(SvLink *link) {
  return link->call;
}

const SvLinkStatus *sv_link_status(const SvLink *link) {
  return &link->status;
}

SvContext *sv_link_context(SvLink *link) {
  return &link->context;
}
