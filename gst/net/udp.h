/* The channel's UDP socket. */
#pragma once

#include "elements/station/options.h"
#include "net/sockaddr.h"

typedef struct {
  int descriptor; /* -1 when closed */
  int family;
  SvAddress bound;
} SvUdp;

typedef void SvDatagramFunc(void *user, const SvAddress *from, const uint8_t *data, size_t size);

gboolean sv_udp_open(SvUdp *udp, const SvChannelOptions *options, GError **error);
void sv_udp_close(SvUdp *udp);

/* Returns 0 or an errno. `traffic_class` is -1 for the socket's own. It never blocks. */
int sv_udp_send(const SvUdp *udp, const SvAddress *to, const uint8_t *data, size_t size,
                int traffic_class);
/* Reads a few of the datagrams that wait. Only for the I/O thread. */
void sv_udp_receive(const SvUdp *udp, SvDatagramFunc *func, void *user);

/* The sentence for a bind that failed with `number`. */
gboolean sv_fail_to_bind(GError **error, const char *protocol, const SvAddress *address,
                         int number);
