/* An IP address with a port, and the route by which a datagram travels. */
#pragma once

#include "core/bytes.h"

typedef struct {
  uint8_t ip[16]; /* IPv4 as ::ffff:a.b.c.d */
  uint16_t port;  /* 0 for no address */
  uint32_t scope;
} SvAddress;

typedef struct {
  char text[56];
} SvAddressText;

bool sv_address_equal(const SvAddress *a, const SvAddress *b);
bool sv_address_is_ipv4(const SvAddress *address);
bool sv_address_is_multicast(const SvAddress *address);
bool sv_address_is_loopback(const SvAddress *address);
/* It may be one host's, and means the same on every link. */
bool sv_address_is_routable(const SvAddress *address);
SvAddressText sv_address_text(const SvAddress *address);

/* Another end at the relay has an address too: its id there, in 100::/64, which RFC 6666 keeps free
 * of hosts. */
SvAddress sv_address_relayed(uint64_t member);
bool sv_address_is_relayed(const SvAddress *address);
uint64_t sv_address_member(const SvAddress *relayed);

/* 18 bytes. */
void sv_address_write(const SvAddress *address, SvWriter *out);
SvAddress sv_address_read(SvReader *in);

typedef enum { SV_UDP, SV_TCP /* for a handshake only */ } SvTransport;

typedef struct {
  SvAddress remote;
  SvTransport transport;
  /* The address of ours that it wrote to, or zeros. A NAT lets in replies only from that one. */
  uint8_t local_ip[16];
  uint8_t uplink; /* which of `interfaces`, from 1; 0 leaves it to the routing table */
  uint8_t slot;   /* see slot.h */
} SvRoute;

/* Routes that differ only in `local_ip` or `slot` are the same. The types are those of GLib's
 * tables. */
int sv_route_equal(const void *a, const void *b);
unsigned sv_route_hash(const void *route);
SvAddressText sv_route_text(const SvRoute *route);
