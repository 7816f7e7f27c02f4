#include "link/path/paths.h"

#include <glib.h>

#define CHALLENGE_INTERVAL (50 * SV_MS)

/* Only a responder keeps to the address of its own that the peer wrote to. An initiator may roam,
 * and leaves the choice to its routing table. */
static SvRoute as_kept(const SvPaths *paths, const SvRoute *route) {
  SvRoute kept = *route;
  if (paths->initiator)
    memset(kept.local_ip, 0, sizeof kept.local_ip);
  return kept;
}

static void use_only(SvPaths *paths, const SvRoute *route) {
  paths->all[0] = (SvPath){.route = as_kept(paths, route), .carries = true};
  paths->all[0].route.transport = SV_UDP;
  paths->count = 1;
}

void sv_paths_init(SvPaths *paths, const SvRoute *handshake, bool initiator, SvTime round_trip) {
  *paths = (SvPaths){.candidate.challenged_at = SV_LONG_AGO,
                     .initiator = initiator,
                     .first_round_trip = round_trip};
  /* After TCP the responder has no UDP address for its peer until one is proved. */
  if (handshake->transport != SV_TCP || initiator)
    use_only(paths, handshake);
}

void sv_paths_clear(SvPaths *paths) {
  g_clear_pointer(&paths->copies, sv_copies_free);
}

const SvRoute *sv_paths_route(const SvPaths *paths) {
  return paths->count > 0 ? &paths->all[paths->main].route : NULL;
}

/* A caller with one address has two paths to a responder with two. */
static bool is_same_way(const SvRoute *one, const SvRoute *other) {
  static const uint8_t any[sizeof one->local_ip];
  return sv_route_equal(one, other) && (memcmp(one->local_ip, other->local_ip, sizeof any) == 0 ||
                                        memcmp(one->local_ip, any, sizeof any) == 0 ||
                                        memcmp(other->local_ip, any, sizeof any) == 0);
}

int sv_paths_find(const SvPaths *paths, const SvRoute *route) {
  for (int i = 0; i < paths->count; i++)
    if (is_same_way(&paths->all[i].route, route))
      return i;
  return -1;
}

void sv_paths_measure(SvPaths *paths, SvTime round_trip) {
  paths->round_trip = round_trip;
  if (paths->least_round_trip == 0 || round_trip < paths->least_round_trip)
    paths->least_round_trip = round_trip;
}

SvTime sv_paths_round_trip(const SvPaths *paths) {
  return paths->round_trip > 0 ? paths->round_trip : paths->first_round_trip;
}

bool sv_paths_hear(SvPaths *paths, const SvRoute *from) {
  if (paths->count == 0 || !sv_route_equal(from, &paths->all[0].route))
    return false;
  paths->all[0].route = as_kept(paths, from);
  return true;
}

const uint8_t *sv_paths_challenge(SvPaths *paths, const SvRoute *route, const SvRandom *random,
                                  SvTime now) {
  if (now - paths->candidate.challenged_at < CHALLENGE_INTERVAL)
    return NULL;
  if (!sv_route_equal(&paths->candidate.route, route))
    sv_random_fill(random, paths->candidate.nonce, SV_NONCE_SIZE);
  paths->candidate.route = *route;
  paths->candidate.challenged_at = now;
  return paths->candidate.nonce;
}

bool sv_paths_take_proof(SvPaths *paths, const SvRoute *from, const uint8_t *nonce) {
  if (sv_paths_have_beacons(paths) || !sv_route_equal(from, &paths->candidate.route) ||
      !sv_same_secret(nonce, paths->candidate.nonce, SV_NONCE_SIZE))
    return false;
  use_only(paths, from);
  paths->candidate.route = (SvRoute){0};
  return true;
}

void sv_paths_begin_beacons(SvPaths *paths, SvTime beat, bool fails_over, const SvRandom *random,
                            SvTime now) {
  paths->copies = sv_copies_new(random);
  paths->beat = beat;
  paths->began = now;
  paths->fails_over = fails_over;
  if (paths->count == 0)
    return;
  SvPath *first = &paths->all[0];
  SvRoute route = first->route;
  sv_path_init(first, &route, now);
  first->confirmed = first->wanted = first->carries = first->announced = true;
  first->peer_flags = SV_BEACON_HELD | SV_BEACON_CARRIES;
  /* The peer may only just be learning of the link. */
  first->heard = now + MIN(paths->first_round_trip, SV_MAX_ROUND_TRIP);
  if (!paths->initiator)
    first->route.slot = SV_NO_SLOT;
}

SvPath *sv_paths_in_slot(SvPaths *paths, uint8_t slot) {
  SV_FOR_EACH_PATH (path, paths)
    if (path->route.slot == slot)
      return path;
  return NULL;
}

bool sv_paths_have_room(const SvPaths *paths, uint8_t slot) {
  bool room = paths->count < SV_MAX_PATHS;
  SV_FOR_EACH_PATH (path, paths) {
    if (path->route.slot == slot)
      return path->doubted;
    room |= path->down;
  }
  return room;
}

static SvPath *longest_silent(SvPaths *paths) {
  SvPath *chosen = paths->all;
  SV_FOR_EACH_PATH (path, paths)
    if (path->down != chosen->down ? path->down : path->heard < chosen->heard)
      chosen = path;
  return chosen;
}

SvPath *sv_paths_adopt(SvPaths *paths, const SvRoute *route, SvTime now) {
  SvPath *place = sv_paths_in_slot(paths, route->slot);
  SvPath before = place ? *place : (SvPath){0};
  if (!place)
    place = paths->count < SV_MAX_PATHS ? &paths->all[paths->count++] : longest_silent(paths);
  SvRoute kept = as_kept(paths, route);
  sv_path_init(place, &kept, now);
  place->announced = before.announced;
  place->mourned = before.mourned;
  place->deaths = before.deaths;
  return place;
}

SvPath *sv_paths_move_to_slot(SvPaths *paths, SvPath *path, uint8_t slot) {
  SvPath *holder = sv_paths_in_slot(paths, slot);
  path->route.slot = slot;
  if (!holder || holder == path)
    return path;
  SvPath *last = &paths->all[--paths->count];
  *holder = *last;
  paths->main = 0;
  return path == last ? holder : path;
}

static void hear_by(SvPaths *paths, SvSighting *sighting, SvTime now) {
  if (sighting->path < 0 || sighting->path >= paths->count)
    return;
  SvPath *path = &paths->all[sighting->path];
  sighting->revives = path->doubted;
  path->heard = MAX(path->heard, now);
  path->span.got += !sighting->is_beacon;
}

static uint8_t bit_of(const SvSighting *sighting) {
  return sighting->path < 0 ? 0 : 1u << sighting->path;
}

SvSighting sv_paths_sight(SvPaths *paths, const SvRoute *from, const uint8_t *data, size_t size,
                          SvTime now) {
  SvSighting sighting = {.digest = sv_copies_digest(paths->copies, data, size),
                         .path = sv_paths_find(paths, from),
                         .beacons_before = paths->beacons_taken};
  uint8_t *came_by = sv_copies_find(paths->copies, sighting.digest);
  if (sighting.path >= 0)
    paths->all[sighting.path].received++;
  sighting.is_copy = came_by;
  if (came_by && !(*came_by & bit_of(&sighting))) {
    *came_by |= bit_of(&sighting);
    hear_by(paths, &sighting, now);
  }
  return sighting;
}

void sv_paths_vouch(SvPaths *paths, SvSighting *sighting, SvTime now) {
  sighting->is_beacon = paths->beacons_taken != sighting->beacons_before;
  sv_copies_add(paths->copies, sighting->digest, bit_of(sighting));
  SV_FOR_EACH_PATH (path, paths)
    path->span.expected += !sighting->is_beacon;
  hear_by(paths, sighting, now);
}
