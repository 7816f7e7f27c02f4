#include "tool/replay/datagram.h"

#include <arpa/inet.h>
#include <glib.h>

#include "core/bytes.h"

enum { IPV4 = 0x0800, IPV6 = 0x86dd, VLAN = 0x8100, OUTER_VLAN = 0x88a8, OLD_OUTER_VLAN = 0x9100 };
enum { MPLS = 0x8847, PPPOE = 0x8864, PPP_IPV4 = 0x21, PPP_IPV6 = 0x57, LAST_LABEL = 0x100 };
enum { HOP_OPTIONS = 0, UDP = 17, ROUTING = 43, DESTINATION_OPTIONS = 60 };
enum { IPV4_HEADER = 20, UDP_HEADER = 8, FRAGMENT_BITS = 0x3fff };

static bool skip_link_header(SvLinkLayer layer, SvReader *frame) {
  static const struct {
    size_t before_type, after_type;
  } headers[] = {
      [SV_LINK_ETHERNET] = {12, 0},
      [SV_LINK_LINUX_COOKED] = {14, 0},
      [SV_LINK_LINUX_COOKED_2] = {0, 18},
  };
  if (layer == SV_LINK_LOOPBACK || layer == SV_LINK_RAW_IP)
    return sv_read_bytes(frame, layer == SV_LINK_LOOPBACK ? 4 : 0);
  sv_read_bytes(frame, headers[layer].before_type);
  uint16_t type = sv_read16(frame);
  sv_read_bytes(frame, headers[layer].after_type);
  while (type == VLAN || type == OUTER_VLAN || type == OLD_OUTER_VLAN)
    type = (uint16_t)sv_read32(frame);
  if (type == PPPOE) {
    uint16_t protocol = (uint16_t)sv_read64(frame);
    return protocol == PPP_IPV4 || protocol == PPP_IPV6;
  }
  while (type == MPLS && !frame->failed && !(sv_read32(frame) & LAST_LABEL))
    ;
  return type == IPV4 || type == IPV6 || type == MPLS;
}

static bool is_udp(uint8_t protocol, const char **skipped) {
  static const char *const hiding[] = {[IPPROTO_IPIP] = "an IP tunnel",
                                       [IPPROTO_IPV6] = "an IP tunnel",
                                       [IPPROTO_FRAGMENT] = "IP fragments",
                                       [IPPROTO_GRE] = "a GRE tunnel",
                                       [IPPROTO_ESP] = "IPsec",
                                       [IPPROTO_AH] = "IPsec"};
  *skipped = protocol < G_N_ELEMENTS(hiding) ? hiding[protocol] : NULL;
  return protocol == UDP;
}

static bool read_ipv4(SvReader *frame, SvCaptured *datagram, const char **skipped) {
  size_t header_size = 4 * (sv_read8(frame) & 15);
  sv_read_bytes(frame, 5);
  uint16_t fragment = sv_read16(frame) & FRAGMENT_BITS;
  sv_read8(frame);
  uint8_t protocol = sv_read8(frame);
  sv_read16(frame);
  sv_read_into(frame, datagram->source.address, 4);
  sv_read_into(frame, datagram->destination.address, 4);
  return header_size >= IPV4_HEADER && sv_read_bytes(frame, header_size - IPV4_HEADER) &&
         is_udp(fragment ? IPPROTO_FRAGMENT : protocol, skipped);
}

static bool read_ipv6(SvReader *frame, SvCaptured *datagram, const char **skipped) {
  sv_read_bytes(frame, 6);
  uint8_t next = sv_read8(frame);
  sv_read8(frame);
  sv_read_into(frame, datagram->source.address, 16);
  sv_read_into(frame, datagram->destination.address, 16);
  while (!frame->failed &&
         (next == HOP_OPTIONS || next == ROUTING || next == DESTINATION_OPTIONS)) {
    next = sv_read8(frame);
    sv_read_bytes(frame, 8 * sv_read8(frame) + 6);
  }
  return is_udp(next, skipped);
}

bool sv_datagram_parse(SvLinkLayer layer, const uint8_t *data, size_t size, SvCaptured *datagram,
                       const char **skipped) {
  SvReader frame = sv_reader(data, size);
  if (!skip_link_header(layer, &frame) || frame.left == 0)
    return false;
  uint16_t version = frame.at[0] >> 4;
  *datagram = (SvCaptured){.source.ip_version = version, .destination.ip_version = version};
  if (!(version == 4 ? read_ipv4(&frame, datagram, skipped)
                     : version == 6 && read_ipv6(&frame, datagram, skipped)))
    return false;
  datagram->source.port = sv_read16(&frame);
  datagram->destination.port = sv_read16(&frame);
  size_t length = sv_read16(&frame);
  sv_read16(&frame);
  if (frame.failed || length < UDP_HEADER)
    return false;
  datagram->data = frame.at;
  datagram->size = MIN(length - UDP_HEADER, frame.left);
  datagram->clipped = datagram->size < length - UDP_HEADER;
  return true;
}

char *sv_udp_address_text(const SvUdpAddress *endpoint) {
  char address[INET6_ADDRSTRLEN];
  bool six = endpoint->ip_version == 6;
  inet_ntop(six ? AF_INET6 : AF_INET, endpoint->address, address, sizeof address);
  return g_strdup_printf(six ? "[%s]:%u" : "%s:%u", address, endpoint->port);
}
