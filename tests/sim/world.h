/* Real links, ciphers and playout on virtual time. Each node has its own clock, speaks a packet
 * every 20 ms on its link's socket, and plays what it opens. The audit watches all of it. */
#pragma once

#include "link/endpoint/endpoint.h"
#include "link/relay/server.h"
#include "sim/access.h"
#include "sim/audit.h"
#include "sim/keys.h"
#include "sim/network.h"
#include "sim/player.h"

#define SIM_UPLINKS 2
#define SIM_GROUP ((SvAddress){.ip = {0xff, 2, [15] = 1}, .port = 5004})
#define SIM_FRAME (20 * SV_MS)
#define SIM_PCMU "application/x-rtp, clock-rate=(int)8000, encoding-name=(string)PCMU"

typedef struct SimWorld SimWorld;

/* What a node keeps for each of its peers. Only a hub has more than one. */
typedef struct {
  SvPeer *peer;
  SimPlayer *player;
  SimLedger ledger;
  uint64_t link; /* of the packet last heard */
  int node;      /* who spoke it, or -1 */
} SimLeg;

static inline SimLeg *sim_leg(const SvPeer *peer) {
  return sv_peer_user(peer);
}

typedef struct {
  /* Set these before sim_start. */
  SvCredentials credentials;
  SvLinkSettings settings;
  SvAddress address, peer;
  SvAddress second_address, second_peer;
  const char *listens_as, *calls; /* at the relay */
  uint8_t relay_key[SV_KEY_SIZE];
  SvSuite suite;
  bool talks;
  SvTime clock_offset;
  double clock_drift;

  /* These may change at any time. */
  uint16_t sequence;
  SimUplink uplinks[SIM_UPLINKS]; /* one for each address */
  bool cut_off;                   /* nothing reaches it */
  bool unplugged;                 /* nor does anything leave it */
  bool stalled;                   /* it does not run either */

  /* What it has seen, over all its restarts. */
  uint64_t sealed, heard, ended, peers_left;
  uint64_t notices[SV_NOTICE_KINDS];
  uint64_t reports, reported_packets, reported_losses;
  SvReport report; /* the latest */
  uint32_t last_talker;
  SvTime last_delay; /* of the packet last heard */
  SvTime last_heard_from[SIM_MOST_NODES];
  SvTime last_heard, last_played, longest_gap;
  char last_text[400];

  SimWorld *world;
  int number;
  SvEndpoint *endpoint; /* NULL while it is down */
  SvPeer *line;         /* NULL at a hub too */
  SvTime deadline, next_packet;
  uint32_t talker, timestamp;
  GPtrArray *legs;
} SimNode;

struct SimWorld {
  SvTime now;
  SimNetwork network;
  SimAudit audit;
  SimNode nodes[SIM_MOST_NODES];
  int node_count;
  SimRouter routers[SIM_MOST_NODES];
  int router_count;
  SvRelay *relay; /* NULL while it is down; its key is all zeros */
  SvAddress relay_address;
  SimUplink relay_uplink;
  uint64_t healings;
  SvTime slowest_healing;
  bool verbose; /* or set SIM_VERBOSE */
};

SimWorld *sim_world_new(guint32 seed);
void sim_world_free(SimWorld *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimWorld, sim_world_free)

/* With a `peer` it dials that node; with a broadcast key it sends to a group that all hear. */
SimNode *sim_add(SimWorld *world, const SvKeying *keying, int party, const SimNode *peer);
void sim_start(SimNode *node);
/* Without a word to the peer, unless `politely`. */
void sim_stop(SimNode *node, bool politely);
void sim_restart(SimNode *node);

/* wiring.c */

/* Its second uplink gets an address, which is returned; or also a name, in `interfaces`. */
SvAddress sim_add_address(SimNode *node);
void sim_add_uplink(SimNode *node);
SimRouter *sim_add_router(SimWorld *world, SimRouterKind kind);
void sim_meet_at_relay(SimNode *listener, SimNode *caller);
void sim_start_relay(SimWorld *world);
void sim_stop_relay(SimWorld *world);
/* For world.c: a new endpoint learns its ways, and datagrams take them. */
void sim_wire_up(SimNode *node);
void sim_wire_send(SimNode *node, const SvDatagram *datagram);
void sim_wire_deliver(SimWorld *world, SimDatagram *datagram);
void sim_receive(SimNode *node, const SvRoute *from, const SimDatagram *datagram);

/* The node's own clock, and a tick after a test has called its link. */
SvTime sim_clock(const SimNode *node);
void sim_tick(SimNode *node);
void sim_set_caps(SimNode *node, const char *caps);
SvLinkState sim_state(const SimNode *node);
const SvLinkCounters *sim_counters(const SimNode *node);
/* Packets that its opener has refused since it started. */
uint64_t sim_refused(const SimNode *node);

void sim_run(SimWorld *world, SvTime duration);
/* How long it took until `listener` heard `talker` as it now runs, or SV_NEVER after `limit`. */
SvTime sim_run_until_heard(SimNode *listener, const SimNode *talker, SvTime limit);
