#include "net/sockaddr.h"

#include <string.h>

void sv_map_ipv4(uint8_t ip[16], const struct in_addr *ipv4) {
  memset(ip, 0, 10);
  memset(ip + 10, 0xff, 2);
  memcpy(ip + 12, ipv4, 4);
}

SvAddress sv_address_from_sockaddr(const struct sockaddr *system) {
  SvAddress address = {0};
  if (system->sa_family == AF_INET) {
    const struct sockaddr_in *v4 = (const void *)system;
    sv_map_ipv4(address.ip, &v4->sin_addr);
    address.port = ntohs(v4->sin_port);
  } else if (system->sa_family == AF_INET6) {
    const struct sockaddr_in6 *v6 = (const void *)system;
    memcpy(address.ip, &v6->sin6_addr, sizeof address.ip);
    address.port = ntohs(v6->sin6_port);
    address.scope = v6->sin6_scope_id;
  }
  return address;
}

socklen_t sv_address_to_sockaddr(const SvAddress *address, int family, SvSockaddr *system) {
  if (family == AF_INET) {
    system->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
    memcpy(&system->v4.sin_addr, address->ip + 12, 4);
    return sv_address_is_ipv4(address) ? sizeof system->v4 : 0;
  }
  system->v6 = (struct sockaddr_in6){
      .sin6_family = AF_INET6, .sin6_port = htons(address->port), .sin6_scope_id = address->scope};
  memcpy(&system->v6.sin6_addr, address->ip, sizeof address->ip);
  return sizeof system->v6;
}
