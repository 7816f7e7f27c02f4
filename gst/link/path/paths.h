/* Where a peer is reached. A route carries media only once the peer has proved that it is there.
 * A link starts with one path, which a challenge may move and which costs no traffic. If either end
 * has more ways, beacons take over, and the initiator decides which routes are paths. */
#pragma once

#include "link/path/copies.h"
#include "link/path/path.h"
#include "link/path/slot.h"

#define SV_NONCE_SIZE 8

typedef struct {
  SvPath all[SV_MAX_PATHS];
  int count;
  int main; /* the one that names the peer; under failover, the chosen one */
  bool initiator;
  SvTime round_trip, least_round_trip; /* 0 until a round has measured one */
  SvTime first_round_trip;             /* the handshake's, which a lost datagram makes too long */

  /* Without beacons */
  struct {
    SvRoute route;
    uint8_t nonce[SV_NONCE_SIZE];
    SvTime challenged_at;
  } candidate;

  /* With them */
  SvCopies *copies;
  SvTime beat, began;
  unsigned beacons_taken;
  bool fails_over, peer_leads;
} SvPaths;

#define SV_FOR_EACH_PATH(path, paths)                                                              \
  for (typeof (&(paths)->all[0])(path) = (paths)->all; (path) < (paths)->all + (paths)->count;     \
       (path)++)

void sv_paths_init(SvPaths *paths, const SvRoute *handshake, bool initiator, SvTime round_trip);
void sv_paths_clear(SvPaths *paths);

/* That of the main path, or NULL while there is none. */
const SvRoute *sv_paths_route(const SvPaths *paths);
/* The position of the path with that route, or -1. */
int sv_paths_find(const SvPaths *paths, const SvRoute *route);
void sv_paths_measure(SvPaths *paths, SvTime round_trip);
/* The best figure there is, for timers. */
SvTime sv_paths_round_trip(const SvPaths *paths);

/* Without beacons */

/* The peer's newest message came by `from`. False if that is no path of its. */
bool sv_paths_hear(SvPaths *paths, const SvRoute *from);
/* The nonce to send by `route`, or NULL if one was sent a moment ago. */
const uint8_t *sv_paths_challenge(SvPaths *paths, const SvRoute *route, const SvRandom *random,
                                  SvTime now);
/* True if this proof has made `from` the path. */
bool sv_paths_take_proof(SvPaths *paths, const SvRoute *from, const uint8_t *nonce);

/* With them */

void sv_paths_begin_beacons(SvPaths *paths, SvTime beat, bool fails_over, const SvRandom *random,
                            SvTime now);
static inline bool sv_paths_have_beacons(const SvPaths *paths) {
  return paths->copies;
}

SvPath *sv_paths_in_slot(SvPaths *paths, uint8_t slot);
bool sv_paths_have_room(const SvPaths *paths, uint8_t slot);
/* Makes a path of a proved route, in the place of its slot's, or else of the longest silent. */
SvPath *sv_paths_adopt(SvPaths *paths, const SvRoute *route, SvTime now);
/* The initiator has put `path` in that slot. Returns where the path is afterwards. */
SvPath *sv_paths_move_to_slot(SvPaths *paths, SvPath *path, uint8_t slot);

/* A sealed datagram on its way in. */
typedef struct {
  uint64_t digest;
  int path; /* -1 for none */
  unsigned beacons_before;
  bool is_copy, is_beacon;
  bool revives; /* it came by a path that was in doubt */
} SvSighting;

SvSighting sv_paths_sight(SvPaths *paths, const SvRoute *from, const uint8_t *data, size_t size,
                          SvTime now);
/* It was no copy, and has proved to be the peer's. */
void sv_paths_vouch(SvPaths *paths, SvSighting *sighting, SvTime now);

/* choice.c */

/* This end chooses one path for both. */
bool sv_paths_lead(const SvPaths *paths);
/* Decides which paths carry. Returns when a path's state may change next. */
SvTime sv_paths_choose(SvPaths *paths, SvTime now);
