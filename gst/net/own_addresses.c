#include "net/own_addresses.h"

#include <ifaddrs.h>

static void add(const SvUdp *udp, SvAddress address, SvOffer *offer) {
  address.port = udp->bound.port;
  if (offer->count < SV_MAX_OFFERED_ADDRESSES && sv_address_is_routable(&address) &&
      (udp->family == AF_INET6 || sv_address_is_ipv4(&address)))
    offer->routes[offer->count++] = (SvRoute){address, .uplink = udp->uplink};
}

void sv_list_own_addresses(const SvUdp *udp, SvOffer *offer) {
  struct ifaddrs *all;
  if (udp->descriptor < 0)
    return;
  if (sv_address_is_routable(&udp->bound)) {
    add(udp, udp->bound, offer);
    return;
  }
  if (getifaddrs(&all) != 0)
    return;
  for (const struct ifaddrs *one = all; one; one = one->ifa_next)
    if (one->ifa_addr && one->ifa_flags & IFF_RUNNING && !(one->ifa_flags & IFF_LOOPBACK) &&
        (udp->uplink == 0 || g_str_equal(one->ifa_name, udp->interface)))
      add(udp, sv_address_from_sockaddr(one->ifa_addr), offer);
  freeifaddrs(all);
}
