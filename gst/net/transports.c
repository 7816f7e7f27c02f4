#include "net/transports.h"

#include "net/own_addresses.h"

#define CHECK_INTERVAL (250 * SV_MS)
#define SURVEY_INTERVAL SV_SECOND
#define LOOKUP_INTERVAL (2 * SV_SECOND)

gboolean sv_transports_open(SvTransports *transports, const SvNetSettings *settings,
                            SvLinkSettings *link, SvWatch *watch, SvLookupFunc *on_lookup,
                            void *user, GError **error) {
  *transports = SV_TRANSPORTS_CLOSED;
  transports->settings = settings;
  transports->watch = watch;
  if (!sv_read_interfaces(settings, link, error))
    return FALSE;
  int uplinks = transports->uplinks = link->uplink_count;
  for (int uplink = uplinks > 0; uplink <= uplinks; uplink++)
    if (!sv_udp_open(&transports->sockets[transports->socket_count++], settings, uplink,
                     uplink > 0 ? link->uplinks[uplink - 1] : NULL, error))
      return FALSE;
  const SvUdp *udp = transports->sockets;
  gboolean both = udp->family == AF_INET6 && sodium_is_zero(udp->bound.ip, sizeof udp->bound.ip);
  return sv_destinations_read(&transports->destinations, settings, uplinks,
                              both ? AF_UNSPEC : udp->family, on_lookup, user, error) &&
         (!settings->tcp || (transports->tcp = sv_tcp_new(udp, settings->port != 0, watch, error)));
}

SvDestinations sv_transports_close(SvTransports *transports) {
  SvDestinations destinations = transports->destinations;
  g_clear_pointer(&transports->tcp, sv_tcp_free);
  for (int i = 0; i < transports->socket_count; i++)
    sv_udp_close(&transports->sockets[i]);
  *transports = SV_TRANSPORTS_CLOSED;
  return destinations;
}

static void aim(SvTransports *transports, SvEndpoint *endpoint, SvTime now) {
  const SvDestinations *destinations = &transports->destinations;
  SvTargets targets = sv_destinations_targets(destinations, transports->uplinks,
                                              transports->settings->tcp ? SV_TCP : SV_UDP);
  if (targets.count > 0)
    sv_peer_set_targets(sv_endpoint_line(endpoint), targets.routes, targets.count, now);
  if (destinations->relay.count > 0)
    sv_endpoint_set_relay_addresses(endpoint, destinations->relay.addresses,
                                    destinations->relay.count);
}

void sv_transports_start(SvTransports *transports, SvEndpoint *endpoint,
                         const uint8_t relay_key[SV_KEY_SIZE], SvTime now) {
  const SvDestinations *destinations = &transports->destinations;
  if (destinations->relay.lookup)
    sv_endpoint_use_relay(endpoint, relay_key, destinations->held, destinations->sought);
  aim(transports, endpoint, now);
  transports->next_survey = destinations->relay.lookup ? now : SV_NEVER;
  transports->next_lookup = now + LOOKUP_INTERVAL;
  transports->next_check = sv_udp_may_change(transports->sockets) ? now : SV_NEVER;
  for (int i = 0; i < transports->socket_count; i++)
    if (transports->sockets[i].descriptor >= 0)
      sv_watch_descriptor(transports->watch, transports->sockets[i].descriptor, FALSE);
}

void sv_transports_take_lookup(SvTransports *transports, SvEndpoint *endpoint,
                               const SvLookupResult *result, SvTime now) {
  const SvDestination *destination = sv_destinations_update(
      &transports->destinations, result->lookup, result->addresses, result->count);
  if (destination && result->failure)
    sv_endpoint_notify(endpoint, SV_NOTICE_UNKNOWN_HOST, now,
                       "Unknown host %s. Check the name in %s. Still trying.", result->failure,
                       destination == &transports->destinations.relay ? "relay" : "peer");
  else if (destination)
    aim(transports, endpoint, now);
}

guint sv_transports_port(const SvTransports *transports) {
  return transports->sockets->bound.port;
}

int sv_transports_send(SvTransports *transports, SvDatagram *const *datagrams, int count,
                       SvRoute *failed, SvTime now) {
  int tried = 0, left = 0, number = 0;
  for (int i = 0; i < count; i++)
    if (datagrams[i]->to.transport == SV_TCP)
      sv_tcp_send(transports->tcp, &datagrams[i]->to, datagrams[i]->data, datagrams[i]->size, now);
  for (const SvUdp *udp = transports->sockets; udp < transports->sockets + transports->socket_count;
       udp++) {
    const SvDatagram *batch[SV_UDP_BATCH];
    int waiting = 0;
    for (int i = 0; udp->descriptor >= 0 && i < count; i++)
      if (datagrams[i]->to.transport == SV_UDP && datagrams[i]->to.uplink == udp->uplink)
        batch[waiting++] = datagrams[i];
    if (waiting == 0)
      continue;
    tried += waiting;
    left += sv_udp_send(udp, batch, waiting, &number);
    *failed = batch[waiting - 1]->to;
  }
  if (tried > 0)
    transports->failing_since = left > 0 ? SV_NEVER : MIN(transports->failing_since, now);
  return now - SV_SECOND > transports->failing_since ? number : 0;
}

void sv_transports_serve(SvTransports *transports, int descriptor, SvDatagramFunc *func, void *user,
                         SvTime now) {
  if (descriptor < 0)
    return;
  for (int i = 0; i < transports->socket_count; i++)
    if (descriptor == transports->sockets[i].descriptor) {
      sv_udp_receive(&transports->sockets[i], func, user);
      return;
    }
  if (transports->tcp)
    sv_tcp_serve(transports->tcp, descriptor, func, user, now);
}

/* Where one of several interfaces goes, the paths by it tell the user. */
static void follow_interface(SvTransports *transports, int position, SvEndpoint *endpoint,
                             SvTime now) {
  SvUdp *udp = &transports->sockets[position];
  g_autoptr(GError) error = NULL;
  if (sv_udp_follow(udp, transports->settings, &error))
    sv_watch_descriptor(transports->watch, udp->descriptor, FALSE);
  gboolean missed = error && (transports->socket_count == 1 || !transports->has_worked[position]);
  if (missed && !transports->is_missed[position])
    sv_endpoint_notify(endpoint, SV_NOTICE_NO_NETWORK, now, "%s Still trying.", error->message);
  else if (!missed && transports->is_missed[position])
    sv_endpoint_notify(endpoint, SV_NOTICE_NETWORK_BACK, now, "The network%s%s is there now.",
                       udp->interface[0] ? " interface " : "", udp->interface);
  transports->is_missed[position] = missed;
  transports->has_worked[position] |= !error;
}

SvTime sv_transports_tick(SvTransports *transports, SvEndpoint *endpoint, SvTime now) {
  if (now >= transports->next_check) {
    transports->next_check = now + CHECK_INTERVAL;
    for (int i = 0; i < transports->socket_count; i++)
      follow_interface(transports, i, endpoint, now);
  }
  if (now >= transports->next_survey) {
    SvOffer own = {0};
    transports->next_survey = now + SURVEY_INTERVAL;
    for (int i = 0; i < transports->socket_count; i++)
      sv_list_own_addresses(&transports->sockets[i], &own);
    sv_endpoint_set_own_addresses(endpoint, own.routes, own.count);
  }
  /* A call asks for a look-up when it misses its peer, but a broadcast cannot tell. */
  if (now >= transports->next_lookup)
    transports->next_lookup =
        sv_destinations_look_up(&transports->destinations, transports->settings->broadcast)
            ? now + LOOKUP_INTERVAL
            : SV_NEVER;
  SvTime next = MIN(MIN(transports->next_check, transports->next_survey), transports->next_lookup);
  SvTime of_tcp = transports->tcp ? sv_tcp_tick(transports->tcp, now) : SV_NEVER;
  return MIN(next, of_tcp);
}
