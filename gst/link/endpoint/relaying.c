/* An endpoint that also meets its peers at a relay. */
#include "link/endpoint/endpoint-private.h"
#include "link/relay/wire.h"

void sv_endpoint_use_relay(SvEndpoint *endpoint, const uint8_t key[SV_KEY_SIZE], const char *held,
                           const char *sought) {
  endpoint->relay = sv_relay_client_new(&endpoint->local, &endpoint->notifier, key, held, sought);
}

void sv_endpoint_set_relay_addresses(SvEndpoint *endpoint, const SvAddress *addresses, int count) {
  sv_relay_client_set_addresses(endpoint->relay, addresses, count);
}

void sv_endpoint_set_own_addresses(SvEndpoint *endpoint, const SvRoute *routes, int count) {
  sv_relay_client_set_own_addresses(endpoint->relay, routes, count);
}

bool sv_endpoint_take_from_relay(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data,
                                 size_t size, SvTime now) {
  SvRoute origin;
  SvTargets holders;
  SvFromRelay what = sv_relay_client_receive(endpoint->relay, from, data, size, &origin, now);
  if (what == SV_FROM_RELAY_DELIVERED)
    return sv_endpoint_take(endpoint, &origin, data + SV_RELAY_HEADER_SIZE,
                            size - SV_RELAY_HEADER_SIZE, now);
  if (what == SV_FROM_RELAY_NEWS && endpoint->line) {
    sv_relay_client_targets(endpoint->relay, &holders);
    sv_peer_replace_targets(endpoint->line, true, holders.routes, holders.count);
  }
  return what != SV_FROM_RELAY_DROPPED;
}
