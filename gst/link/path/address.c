#include "link/path/address.h"

#include <arpa/inet.h>
#include <glib.h>

#define RELAYED_PREFIX ((uint64_t)0x100 << 48)

bool sv_address_equal(const SvAddress *a, const SvAddress *b) {
  return a->port == b->port && memcmp(a->ip, b->ip, sizeof a->ip) == 0 &&
         (a->scope == b->scope || a->scope == 0 || b->scope == 0);
}

bool sv_address_is_ipv4(const SvAddress *address) {
  return sv_get64(address->ip) == 0 && sv_get32(address->ip + 8) == 0xffff;
}

bool sv_address_is_multicast(const SvAddress *address) {
  return sv_address_is_ipv4(address) ? address->ip[12] >> 4 == 0xe : address->ip[0] == 0xff;
}

bool sv_address_is_loopback(const SvAddress *address) {
  return sv_address_is_ipv4(address) ? address->ip[12] == 127
                                     : sv_get64(address->ip) == 0 && sv_get64(address->ip + 8) == 1;
}

bool sv_address_is_routable(const SvAddress *address) {
  const uint8_t *ip = address->ip;
  if (sv_address_is_ipv4(address))
    return ip[12] != 0 && ip[12] < 224 && sv_get16(ip + 12) != 0xa9fe;
  /* Global unicast, or unique local. */
  return ip[0] >> 5 == 1 || ip[0] >> 1 == 0x7e || sv_address_is_loopback(address);
}

SvAddress sv_address_relayed(uint64_t member) {
  SvAddress address = {.port = 1};
  sv_put64(address.ip, RELAYED_PREFIX);
  sv_put64(address.ip + 8, member);
  return address;
}

bool sv_address_is_relayed(const SvAddress *address) {
  return sv_get64(address->ip) == RELAYED_PREFIX;
}

uint64_t sv_address_member(const SvAddress *relayed) {
  return sv_get64(relayed->ip + 8);
}

void sv_address_write(const SvAddress *address, SvWriter *out) {
  sv_write_bytes(out, address->ip, sizeof address->ip);
  sv_write16(out, address->port);
}

SvAddress sv_address_read(SvReader *in) {
  SvAddress address = {0};
  sv_read_into(in, address.ip, sizeof address.ip);
  address.port = sv_read16(in);
  return address;
}

SvAddressText sv_address_text(const SvAddress *address) {
  SvAddressText out;
  if (sv_address_is_relayed(address)) {
    g_snprintf(out.text, sizeof out.text, "relay/%08x", sv_get32(address->ip + 8));
    return out;
  }
  char ip[INET6_ADDRSTRLEN];
  bool v4 = sv_address_is_ipv4(address);
  inet_ntop(v4 ? AF_INET : AF_INET6, address->ip + (v4 ? 12 : 0), ip, sizeof ip);
  g_snprintf(out.text, sizeof out.text, v4 ? "%s:%u" : "[%s]:%u", ip, address->port);
  return out;
}

int sv_route_equal(const void *a, const void *b) {
  const SvRoute *one = a, *other = b;
  return one->transport == other->transport && one->uplink == other->uplink &&
         sv_address_equal(&one->remote, &other->remote);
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
