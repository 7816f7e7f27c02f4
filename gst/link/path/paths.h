/* Where a peer is reached. A route carries media only once the peer has proved that it is there. */
#pragma once

#include "core/secret.h"
#include "core/units.h"
#include "link/path/address.h"

#define SV_NONCE_SIZE 8

typedef struct {
  SvRoute route; /* its port is 0 while there is none */
  uint8_t nonce[SV_NONCE_SIZE];
  SvTime challenged_at;
} SvPath;

typedef struct {
  SvPath in_use, candidate;
  /* Only a responder keeps to the address of its own that the peer wrote to. An initiator may
   * roam, and leaves the choice to its routing table. */
  bool keeps_local_ip;
  SvTime round_trip, least_round_trip; /* 0 until a round has measured one */
  SvTime first_round_trip;             /* the handshake's, which a lost datagram makes too long */
} SvPaths;

void sv_paths_init(SvPaths *paths, const SvRoute *handshake, bool initiator, SvTime round_trip);

/* NULL while there is none. */
const SvRoute *sv_paths_route(const SvPaths *paths);
void sv_paths_measure(SvPaths *paths, SvTime round_trip);
/* The best figure there is, for timers. */
SvTime sv_paths_round_trip(const SvPaths *paths);

/* The peer's newest message came by `from`. False if that is no path of its. */
bool sv_paths_hear(SvPaths *paths, const SvRoute *from);
/* The nonce to send by `route`, or NULL if one was sent a moment ago. */
const uint8_t *sv_paths_challenge(SvPaths *paths, const SvRoute *route, const SvRandom *random,
                                  SvTime now);
/* True if this proof has made `from` a path. */
bool sv_paths_take_proof(SvPaths *paths, const SvRoute *from, const uint8_t *nonce);
