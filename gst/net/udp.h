/* An endpoint's UDP socket. */
#pragma once

#include <net/if.h>

#include "link/events.h"
#include "net/settings.h"
#include "net/sockaddr.h"

#define SV_UDP_BATCH 32

typedef struct {
  int descriptor; /* -1 when closed */
  int family;
  SvAddress bound;
  uint8_t uplink;              /* of the routes that it serves */
  char interface[IF_NAMESIZE]; /* the one that it depends on, if any */
  unsigned index;              /* which that had when it was opened */
  gboolean lost_group;         /* it may be a member no more */
} SvUdp;

typedef void SvDatagramFunc(void *user, const SvRoute *from, const uint8_t *data, size_t size);

/* With an `uplink` it uses only that `interface`. If the network that it needs is not there yet, it
 * succeeds and stays closed. */
gboolean sv_udp_open(SvUdp *udp, const SvNetSettings *options, int uplink, const char *interface,
                     GError **error);
/* Whether it depends on an interface or a group, and so needs sv_udp_follow now and then. */
gboolean sv_udp_may_change(const SvUdp *udp);
/* Opens it anew if its network has changed, and then returns TRUE. `error` says what is missing. */
gboolean sv_udp_follow(SvUdp *udp, const SvNetSettings *options, GError **error);
void sv_udp_close(SvUdp *udp);

/* Sends up to SV_UDP_BATCH, and never blocks. Returns how many have left; `*number` is the errno
 * of one that has not. */
int sv_udp_send(const SvUdp *udp, const SvDatagram *const *datagrams, int count, int *number);
/* Reads a few of the datagrams that wait. Only for the I/O thread. */
void sv_udp_receive(const SvUdp *udp, SvDatagramFunc *func, void *user);

/* The sentence for a bind that failed with `number`. */
gboolean sv_fail_to_bind(GError **error, const char *protocol, const SvAddress *address,
                         int number);
