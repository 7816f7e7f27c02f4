/* How a node is wired to the network: by one uplink or two, each with its own troubles, and perhaps
 * behind a router. */
#pragma once

#include "sim/network.h"

typedef enum {
  SIM_KEEPS_PORTS,  /* as nftables' masquerade does */
  SIM_RANDOM_PORTS, /* a new one for each far address */
} SimRouterKind;

/* It lets in only replies, and forgets a mapping that is idle for 30 s. */
typedef struct {
  SimRouterKind kind;
  SvAddress address; /* on the outside */
  GArray *mappings;
} SimRouter;

/* All zeros for a perfect one. */
typedef struct {
  SimRouter *router;
  SvTime delay; /* in each direction, beside the network's */
  double loss;
  bool mute, deaf;
  int64_t bitrate; /* of what leaves, or 0 for any */
  SvTime buffer;   /* the longest queue before that */

  SvTime busy_until;
  uint64_t bytes_out, bytes_in; /* with IPv6 and UDP headers */
  uint64_t overflows;
} SimUplink;

/* Counts a datagram that is sent, and adds its delay. False if it is lost. */
bool sim_uplink_send(SimUplink *uplink, SimNetwork *network, size_t size, SvTime *time);
bool sim_uplink_receive(SimUplink *uplink, SimNetwork *network, size_t size);

/* The address that the outside sees. */
SvAddress sim_router_send(SimRouter *router, SimNetwork *network, const SvAddress *from,
                          const SvAddress *to, SvTime now);
/* Rewrites `to`, or returns false. */
bool sim_router_receive(SimRouter *router, const SvAddress *from, SvAddress *to, SvTime now);
void sim_router_forget(SimRouter *router);
