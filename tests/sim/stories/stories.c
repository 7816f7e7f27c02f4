#include "sim/stories/stories.h"

const SvKeying *sim_closed_keying(const SimWorld *world) {
  const SvKeying *closed[8];
  guint count = 0;
  for (const SvKeying *const *keying = sim_keyings; *keying; keying++)
    if (*keying != &sv_spoken_code_keying && *keying != &sv_broadcast_keying)
      closed[count++] = *keying;
  g_assert(count > 0);
  return closed[world->audit.seed % count];
}

void sim_pass_time(SimWorld *world, SvTime least, SvTime most) {
  sim_run(world, sim_between(&world->network, least, most));
}

static bool is_heard(const SimNode *listener, const SimNode *talker, SvTime since) {
  return !talker->talks || listener->last_heard_from[talker->number] > since;
}

void sim_expect_speech(SimNode *one, SimNode *other, SvTime limit, const char *cause) {
  SimWorld *world = one->world;
  SvTime start = world->now, since = start + world->network.faults.delay;
  while (!is_heard(one, other, since) || !is_heard(other, one, since)) {
    if (world->now - start >= limit)
      sim_fail(&world->audit, "speech was not back within %g s of %s at %.3f s",
               (double)limit / SV_SECOND, cause, (double)start / SV_SECOND);
    sim_run(world, 5 * SV_MS);
  }
  world->slowest_healing = MAX(world->slowest_healing, world->now - start);
  world->healings++;
}

void sim_authorize(SimNode *host, unsigned parties) {
  host->credentials.authorized = sim_authorized(host->credentials.keying, parties);
  sv_endpoint_review(host->endpoint, sim_clock(host));
  sim_tick(host);
}
