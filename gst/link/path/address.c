#include "link/path/address.h"

#include <arpa/inet.h>
#include <glib.h>

#include "core/bytes.h"

bool sv_address_equal(const SvAddress *a, const SvAddress *b) {
  return a->port == b->port && memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

bool sv_address_is_ipv4(const SvAddress *address) {
  return sv_get64(address->ip) == 0 && sv_get32(address->ip + 8) == 0xffff;
}

bool sv_address_is_multicast(const SvAddress *address) {
  return sv_address_is_ipv4(address) ? address->ip[12] >> 4 == 0xe : address->ip[0] == 0xff;
}

SvAddressText sv_address_text(const SvAddress *address) {
  SvAddressText out;
  char ip[INET6_ADDRSTRLEN];
  bool v4 = sv_address_is_ipv4(address);
  inet_ntop(v4 ? AF_INET : AF_INET6, address->ip + (v4 ? 12 : 0), ip, sizeof ip);
  g_snprintf(out.text, sizeof out.text, v4 ? "%s:%u" : "[%s]:%u", ip, address->port);
  return out;
}

int sv_route_equal(const void *a, const void *b) {
  const SvRoute *one = a, *other = b;
  return one->transport == other->transport && sv_address_equal(&one->remote, &other->remote);
}

unsigned sv_route_hash(const void *route) {
  const SvAddress *remote = &((const SvRoute *)route)->remote;
  unsigned hash = remote->port;
  for (size_t at = 0; at < sizeof remote->ip; at += 4)
    hash = hash * 65599 + sv_get32(remote->ip + at);
  return hash;
}

SvAddressText sv_route_text(const SvRoute *route) {
  return sv_address_text(&route->remote);
}
