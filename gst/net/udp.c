#include "net/udp.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/limits.h"
#include "core/text.h"
#include "net/lookup.h"

enum { BUFFER_SIZE = 1 << 21, LINK_LOCAL_SCOPE = 2 };

typedef union {
  struct cmsghdr aligned;
  uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + 2 * CMSG_SPACE(sizeof(int))];
} Ancillary;

static void set_option(const SvUdp *udp, int level, int name, int value) {
  setsockopt(udp->descriptor, level, name, &value, sizeof value);
}

gboolean sv_fail_to_bind(GError **error, const char *protocol, const SvAddress *address,
                         int number) {
  if (number == EADDRINUSE)
    return sv_fail(error,
                   "%s port %u is in use. Stop the program that has it, or set another port.",
                   protocol, address->port);
  if (number == EADDRNOTAVAIL)
    return sv_fail(error,
                   "Cannot listen on %s: this machine has no such address. Leave address "
                   "unset to listen on all.",
                   sv_address_text(address).text);
  return sv_fail(error, "Cannot listen on %s port %u: %s.%s", protocol, address->port,
                 g_strerror(number), number == EACCES ? " Use a port above 1023." : "");
}

static void set_up_broadcast(const SvUdp *udp, const SvNetSettings *options) {
  int interface = options->multicast_iface ? (int)if_nametoindex(options->multicast_iface) : 0;
  struct ip_mreqn outgoing = {.imr_ifindex = interface};
  setsockopt(udp->descriptor, IPPROTO_IP, IP_MULTICAST_IF, &outgoing, sizeof outgoing);
  set_option(udp, IPPROTO_IPV6, IPV6_MULTICAST_IF, interface);
  set_option(udp, IPPROTO_IP, IP_MULTICAST_TTL, (int)options->multicast_ttl);
  set_option(udp, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, (int)options->multicast_ttl);
  set_option(udp, SOL_SOCKET, SO_BROADCAST, 1);
  set_option(udp, SOL_SOCKET, SO_REUSEADDR, sv_address_is_multicast(&udp->bound));
}

/* Returns 0 or an errno. */
static int join_group(const SvUdp *udp) {
  struct group_req request = {.gr_interface = udp->bound.scope};
  SvSockaddr group;
  socklen_t size = sv_address_to_sockaddr(&udp->bound, udp->family, &group);
  memcpy(&request.gr_group, &group, size);
  return setsockopt(udp->descriptor, udp->family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
                    MCAST_JOIN_GROUP, &request, sizeof request) == 0
             ? 0
             : errno;
}

static void fail_to_join(GError **error, const SvNetSettings *options, int number) {
  sv_fail(error, "Cannot join the group %s: %s. Set multicast-iface, or add a route for it.",
          options->address, g_strerror(number));
}

static void set_options(const SvUdp *udp, const SvNetSettings *options) {
  /* An IPv6 socket carries IPv4 too, so it takes both kinds of option. */
  set_option(udp, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  set_option(udp, IPPROTO_IPV6, IPV6_TCLASS, options->dscp << 2);
  set_option(udp, IPPROTO_IP, IP_TOS, options->dscp << 2);
  set_option(udp, SOL_SOCKET, SO_RCVBUF, BUFFER_SIZE);
  /* A hub sends to all its callers at once, faster than an adapter takes it. */
  set_option(udp, SOL_SOCKET, SO_SNDBUF, BUFFER_SIZE);
  if (udp->family == AF_INET)
    set_option(udp, IPPROTO_IP, IP_PKTINFO, 1);
  else
    set_option(udp, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
  if (options->broadcast)
    set_up_broadcast(udp, options);
}

typedef enum { OPENED, NOT_YET, FAILED } Outcome;

static Outcome attach(SvUdp *udp, const SvNetSettings *options, GError **error) {
  udp->index = udp->interface[0] ? if_nametoindex(udp->interface) : 0;
  if (udp->interface[0] && udp->index == 0) {
    sv_fail(error, "There is no network interface '%s'. 'ip link' lists them.", udp->interface);
    return NOT_YET;
  }
  if (udp->uplink > 0 && setsockopt(udp->descriptor, SOL_SOCKET, SO_BINDTODEVICE, udp->interface,
                                    sizeof udp->interface) < 0) {
    sv_fail(error, "Cannot use the interface %s: %s. Before Linux 5.7 that needs CAP_NET_RAW.",
            udp->interface, g_strerror(errno));
    return FAILED;
  }
  if (udp->uplink == 0 && udp->index != 0)
    udp->bound.scope = udp->index;
  int number = sv_address_is_multicast(&udp->bound) ? join_group(udp) : 0;
  if (number != 0) {
    fail_to_join(error, options, number);
    return number == ENODEV ? NOT_YET : FAILED;
  }
  SvSockaddr local;
  socklen_t size = sv_address_to_sockaddr(&udp->bound, udp->family, &local);
  if (bind(udp->descriptor, &local.any, size) < 0 ||
      getsockname(udp->descriptor, &local.any, &size) < 0) {
    number = errno;
    sv_fail_to_bind(error, "UDP", &udp->bound, number);
    return number == EADDRNOTAVAIL && udp->interface[0] ? NOT_YET : FAILED;
  }
  udp->bound.port = sv_address_from_sockaddr(&local.any).port;
  return OPENED;
}

static Outcome open_socket(SvUdp *udp, const SvNetSettings *options, GError **error) {
  const int type = SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
  udp->descriptor = socket(udp->family, type, 0);
  if (udp->descriptor < 0 && errno == EAFNOSUPPORT && !options->address) {
    sv_map_ipv4(udp->bound.ip, &(struct in_addr){INADDR_ANY});
    udp->descriptor = socket(udp->family = AF_INET, type, 0);
  }
  if (udp->descriptor < 0) {
    sv_fail(error, "Cannot open a socket: %s.", g_strerror(errno));
    return FAILED;
  }
  set_options(udp, options);
  udp->lost_group = FALSE;
  Outcome outcome = attach(udp, options, error);
  if (outcome != OPENED)
    sv_udp_close(udp);
  return outcome;
}

static gboolean read_address(SvUdp *udp, const SvNetSettings *options, const char *interface,
                             GError **error) {
  const char *zone = options->address ? sv_parse_zone(options->address, &udp->bound) : NULL;
  if (options->address && !zone && !sv_parse_ip(options->address, &udp->bound))
    return sv_fail(error,
                   "address '%s' is not an IP address. Give one of this machine's, or leave "
                   "it unset to listen on all.",
                   options->address);
  gboolean group = sv_address_is_multicast(&udp->bound);
  if (group && !options->broadcast)
    return sv_fail(error, "address %s is a multicast group, which needs broadcast=true.",
                   options->address);
  udp->family = sv_address_is_ipv4(&udp->bound) ? AF_INET : AF_INET6;
  udp->bound.port = (uint16_t)options->port;
  /* A link-local group is bound to an interface, which either setting may name. */
  interface = interface ? interface : zone;
  if (!interface && options->broadcast && udp->bound.scope == 0)
    interface = options->multicast_iface;
  if (interface &&
      g_strlcpy(udp->interface, interface, sizeof udp->interface) >= sizeof udp->interface)
    return sv_fail(error, "There is no network interface '%s'. 'ip link' lists them.", interface);
  return !group || interface || udp->bound.scope != 0 || udp->family == AF_INET ||
         (udp->bound.ip[1] & 0xf) > LINK_LOCAL_SCOPE ||
         sv_fail(error, "Cannot join the group %s: it is link-local. Set multicast-iface.",
                 options->address);
}

gboolean sv_udp_open(SvUdp *udp, const SvNetSettings *options, int uplink, const char *interface,
                     GError **error) {
  *udp = (SvUdp){.descriptor = -1, .uplink = (uint8_t)uplink};
  if (!read_address(udp, options, interface, error))
    return FALSE;
  Outcome outcome = open_socket(udp, options, error);
  if (outcome == NOT_YET)
    g_clear_error(error);
  return outcome != FAILED;
}

gboolean sv_udp_may_change(const SvUdp *udp) {
  return udp->interface[0] || sv_address_is_multicast(&udp->bound);
}

/* A group without an interface is joined wherever the routes now lead. */
static gboolean is_current(SvUdp *udp, const SvNetSettings *options, GError **error) {
  if (udp->interface[0])
    return if_nametoindex(udp->interface) == udp->index;
  int number = join_group(udp);
  if (number == ENODEV)
    fail_to_join(error, options, number);
  udp->lost_group |= number == ENODEV;
  return number == ENODEV || (number == EADDRINUSE && !udp->lost_group);
}

gboolean sv_udp_follow(SvUdp *udp, const SvNetSettings *options, GError **error) {
  if (udp->descriptor >= 0 && is_current(udp, options, error))
    return FALSE;
  sv_udp_close(udp);
  if (open_socket(udp, options, error) == OPENED)
    return TRUE;
  /* Another program may have taken a port that was only lent. */
  udp->bound.port = udp->index != 0 ? (uint16_t)options->port : udp->bound.port;
  return FALSE;
}

void sv_udp_close(SvUdp *udp) {
  if (udp->descriptor >= 0)
    close(udp->descriptor);
  udp->descriptor = -1;
}

static void add_ancillary(struct msghdr *message, int level, int type, const void *data,
                          size_t size) {
  struct cmsghdr *header = (void *)((uint8_t *)message->msg_control + message->msg_controllen);
  *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
  memcpy(CMSG_DATA(header), data, size);
  message->msg_controllen += CMSG_SPACE(size);
}

static void add_source(const SvUdp *udp, struct msghdr *message, const uint8_t ip[16]) {
  struct in_pktinfo v4 = {0};
  struct in6_pktinfo v6 = {0};
  memcpy(&v4.ipi_spec_dst, ip + 12, 4);
  memcpy(&v6.ipi6_addr, ip, 16);
  if (udp->family == AF_INET)
    add_ancillary(message, IPPROTO_IP, IP_PKTINFO, &v4, sizeof v4);
  else
    add_ancillary(message, IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof v6);
}

typedef struct {
  SvSockaddr destination;
  struct iovec vector;
  Ancillary ancillary;
  size_t without_source; /* bytes of the ancillary data */
} Envelope;

static struct msghdr address_envelope(const SvUdp *udp, const SvDatagram *datagram,
                                      Envelope *envelope) {
  const SvRoute *to = &datagram->to;
  *envelope = (Envelope){.vector = {(void *)datagram->data, datagram->size}};
  struct msghdr message = {
      .msg_name = &envelope->destination,
      .msg_namelen = sv_address_to_sockaddr(&to->remote, udp->family, &envelope->destination),
      .msg_iov = &envelope->vector,
      .msg_iovlen = 1,
      .msg_control = &envelope->ancillary};
  gboolean v4 = sv_address_is_ipv4(&to->remote);
  if (datagram->traffic_class >= 0)
    add_ancillary(&message, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_TOS : IPV6_TCLASS,
                  &datagram->traffic_class, sizeof datagram->traffic_class);
  int hops = datagram->hop_limit;
  if (hops > 0)
    add_ancillary(&message, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_TTL : IPV6_HOPLIMIT, &hops,
                  sizeof hops);
  envelope->without_source = message.msg_controllen;
  if (!sodium_is_zero(to->local_ip, sizeof to->local_ip))
    add_source(udp, &message, to->local_ip);
  return message;
}

int sv_udp_send(const SvUdp *udp, const SvDatagram *const *datagrams, int count, int *number) {
  Envelope envelopes[SV_UDP_BATCH];
  struct mmsghdr messages[SV_UDP_BATCH];
  int left = 0;
  for (int i = 0; i < count; i++)
    messages[i].msg_hdr = address_envelope(udp, datagrams[i], &envelopes[i]);
  for (int next = 0; next < count;) {
    int sent = sendmmsg(udp->descriptor, messages + next, count - next, 0);
    struct msghdr *first = &messages[next].msg_hdr;
    if (sent > 0) {
      left += sent;
      next += sent;
    } else if (first->msg_controllen > envelopes[next].without_source) {
      /* That address may have gone from this machine. */
      first->msg_controllen = envelopes[next].without_source;
    } else {
      *number = first->msg_namelen == 0 ? EAFNOSUPPORT : errno;
      next++;
    }
  }
  return left;
}

static SvRoute origin_of(struct msghdr *message) {
  SvRoute from = {.remote = sv_address_from_sockaddr(message->msg_name)};
  for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
       header = CMSG_NXTHDR(message, header)) {
    const uint8_t *data = CMSG_DATA(header);
    if (header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO)
      memcpy(from.local_ip, data + offsetof(struct in6_pktinfo, ipi6_addr), sizeof from.local_ip);
    else if (header->cmsg_level == IPPROTO_IP && header->cmsg_type == IP_PKTINFO)
      sv_map_ipv4(from.local_ip, (const void *)(data + offsetof(struct in_pktinfo, ipi_spec_dst)));
  }
  return from;
}

void sv_udp_receive(const SvUdp *udp, SvDatagramFunc *func, void *user) {
  /* One byte too many, so that a cut datagram is still too large. All sockets share them. */
  static uint8_t buffers[SV_UDP_BATCH][SV_MAX_PACKET + SV_MAX_GROWTH + 1];
  struct mmsghdr messages[SV_UDP_BATCH];
  struct iovec vectors[SV_UDP_BATCH];
  SvSockaddr sources[SV_UDP_BATCH];
  Ancillary ancillaries[SV_UDP_BATCH];
  for (int i = 0; i < SV_UDP_BATCH; i++) {
    vectors[i] = (struct iovec){buffers[i], sizeof buffers[i]};
    messages[i].msg_hdr = (struct msghdr){.msg_name = &sources[i],
                                          .msg_namelen = sizeof sources[i],
                                          .msg_iov = &vectors[i],
                                          .msg_iovlen = 1,
                                          .msg_control = &ancillaries[i],
                                          .msg_controllen = sizeof ancillaries[i]};
  }
  int count = recvmmsg(udp->descriptor, messages, SV_UDP_BATCH, 0, NULL);
  for (int i = 0; i < count; i++) {
    SvRoute from = origin_of(&messages[i].msg_hdr);
    from.uplink = udp->uplink;
    func(user, &from, buffers[i], messages[i].msg_len);
  }
}
