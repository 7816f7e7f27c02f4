/* Where a datagram came from or goes to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint8_t ip[16]; /* IPv4 as ::ffff:a.b.c.d */
  uint16_t port;  /* 0 for no address */
  uint32_t scope;
  bool tcp; /* the far end of a connection that carries a handshake */
  /* The address of ours that it wrote to, or zeros. A NAT lets in replies only from that one. */
  uint8_t local_ip[16];
} SvAddress;

typedef struct {
  char text[56];
} SvAddressText;

bool sv_address_equal(const SvAddress *a, const SvAddress *b);
bool sv_address_is_ipv4(const SvAddress *address);
bool sv_address_is_multicast(const SvAddress *address);
SvAddressText sv_address_text(const SvAddress *address);
