/* An IP address with a port, and the route by which a datagram travels. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
SvAddressText sv_address_text(const SvAddress *address);

typedef enum { SV_UDP, SV_TCP /* for a handshake only */ } SvTransport;

typedef struct {
  SvAddress remote;
  SvTransport transport;
  /* The address of ours that it wrote to, or zeros. A NAT lets in replies only from that one. */
  uint8_t local_ip[16];
} SvRoute;

/* Routes that differ only in `local_ip` are the same. The types are those of GLib's tables. */
int sv_route_equal(const void *a, const void *b);
unsigned sv_route_hash(const void *route);
SvAddressText sv_route_text(const SvRoute *route);
