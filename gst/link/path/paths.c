#include "link/path/paths.h"

#include <string.h>

#define CHALLENGE_INTERVAL (50 * SV_MS)

static void use(SvPaths *paths, const SvRoute *route) {
  paths->in_use.route = *route;
  if (!paths->keeps_local_ip)
    memset(paths->in_use.route.local_ip, 0, sizeof route->local_ip);
}

void sv_paths_init(SvPaths *paths, const SvRoute *handshake, bool initiator, SvTime round_trip) {
  *paths = (SvPaths){.candidate.challenged_at = SV_LONG_AGO,
                     .keeps_local_ip = !initiator,
                     .first_round_trip = round_trip};
  /* After TCP the responder has no UDP address for its peer until one is proved. */
  if (handshake->transport == SV_TCP && !initiator)
    return;
  use(paths, handshake);
  paths->in_use.route.transport = SV_UDP;
}

const SvRoute *sv_paths_route(const SvPaths *paths) {
  return paths->in_use.route.remote.port != 0 ? &paths->in_use.route : NULL;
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
  if (!sv_route_equal(from, &paths->in_use.route))
    return false;
  use(paths, from);
  return true;
}

const uint8_t *sv_paths_challenge(SvPaths *paths, const SvRoute *route, const SvRandom *random,
                                  SvTime now) {
  SvPath *candidate = &paths->candidate;
  if (now - candidate->challenged_at < CHALLENGE_INTERVAL)
    return NULL;
  if (!sv_route_equal(&candidate->route, route))
    sv_random_fill(random, candidate->nonce, SV_NONCE_SIZE);
  candidate->route = *route;
  candidate->challenged_at = now;
  return candidate->nonce;
}

bool sv_paths_take_proof(SvPaths *paths, const SvRoute *from, const uint8_t *nonce) {
  if (!sv_route_equal(from, &paths->candidate.route) ||
      !sv_same_secret(nonce, paths->candidate.nonce, SV_NONCE_SIZE))
    return false;
  use(paths, from);
  paths->candidate.route = (SvRoute){0};
  return true;
}
