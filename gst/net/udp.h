/* An endpoint's UDP socket. */
#pragma once

#include "link/events.h"
#include "net/settings.h"
#include "net/sockaddr.h"

#define SV_UDP_BATCH 32

typedef struct {
  int descriptor; /* -1 when closed */
  int family;
  SvAddress bound;
} SvUdp;

typedef void SvDatagramFunc(void *user, const SvRoute *from, const uint8_t *data, size_t size);

gboolean sv_udp_open(SvUdp *udp, const SvNetSettings *options, GError **error);
void sv_udp_close(SvUdp *udp);

/* Sends up to SV_UDP_BATCH, and never blocks. Returns how many have left; `*number` is the errno
 * of one that has not. */
int sv_udp_send(const SvUdp *udp, const SvDatagram *const *datagrams, int count, int *number);
/* Reads a few of the datagrams that wait. Only for the I/O thread. */
void sv_udp_receive(const SvUdp *udp, SvDatagramFunc *func, void *user);

/* The sentence for a bind that failed with `number`. */
gboolean sv_fail_to_bind(GError **error, const char *protocol, const SvAddress *address,
                         int number);
