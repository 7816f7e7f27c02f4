/* Between the link's addresses and the system's. */
#pragma once

#include <netinet/in.h>

#include "link/path/address.h"

typedef union {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} SvSockaddr;

SvAddress sv_address_from_sockaddr(const struct sockaddr *system);
/* The size, or 0 for an IPv6 address where `family` is AF_INET. */
socklen_t sv_address_to_sockaddr(const SvAddress *address, int family, SvSockaddr *system);
void sv_map_ipv4(uint8_t ip[16], const struct in_addr *ipv4);
