/* A studio is in a call while a rival with a good key keeps dialling. The line belongs to its peer
 * through outages, stalls and restarts, and passes only by a goodbye, a lost link or a revocation.
 */
#include "sim/stories/stories.h"

#define LONGEST_OUTAGE (SV_LEAST_TIME_TO_LOSE - 2 * SV_SECOND)
#define REVOCATION (2 * SV_SECOND)
#define TAKEN "the line was another's"

typedef struct {
  SimWorld *world;
  SimNode *studio, *peer, *rival;
} Line;

static void forbid(Line *line, const SimNode *guest, SvTime wait, const char *why) {
  sim_audit_forbid(&line->world->audit, line->studio->number, guest->number,
                   line->world->now + wait, why);
}

static void interrupt(Line *line, bool *trouble) {
  *trouble = true;
  sim_pass_time(line->world, 0, LONGEST_OUTAGE);
  *trouble = false;
  sim_expect_speech(line->studio, line->peer, SV_SECOND, "an outage or a stall");
}

/* The peer, which is gone or refused, comes back as the rival. */
static void pass_on(Line *line, SvTime limit, const char *cause) {
  forbid(line, line->rival, 0, NULL);
  sim_expect_speech(line->studio, line->rival, limit, cause);
  *line = (Line){line->world, line->studio, .peer = line->rival, .rival = line->peer};
  forbid(line, line->rival, 0, TAKEN);
  if (!line->rival->endpoint)
    sim_start(line->rival);
}

static void revoke_peer(Line *line) {
  SimNode *revoked = line->peer;
  uint64_t told = revoked->notices[SV_NOTICE_REVOKED];
  forbid(line, line->rival, 0, NULL);
  forbid(line, revoked, REVOCATION, "its key was revoked");
  sim_authorize(line->studio, SIM_TRUSTED & ~(1u << revoked->number));
  sim_pass_time(line->world, REVOCATION + SV_SECOND, 3 * REVOCATION);
  if (revoked->notices[SV_NOTICE_REVOKED] == told)
    sim_fail(&line->world->audit, "a revoked peer was not told why its call ended");
  pass_on(line, SV_SECOND, "a revocation");
  sim_authorize(line->studio, SIM_TRUSTED);
}

static void cause_trouble(Line *line) {
  SimNetwork *network = &line->world->network;
  switch (sim_pick(network, 8)) {
  case 0:
    interrupt(line, &line->peer->unplugged);
    break;
  case 1:
    interrupt(line, &line->peer->stalled);
    break;
  case 2:
    interrupt(line, &line->studio->stalled);
    break;
  case 3:
    sim_restart(line->peer);
    sim_expect_speech(line->studio, line->peer, SV_SECOND, "the peer's restart");
    break;
  case 4:
    sim_restart(line->rival);
    break;
  case 5:
    sim_stop(line->peer, true);
    pass_on(line, 5 * SV_SECOND, "a goodbye");
    break;
  case 6:
    sim_stop(line->peer, false);
    sim_run(line->world, SV_LEAST_TIME_TO_LOSE - SV_SECOND);
    pass_on(line, 6 * SV_SECOND, "the link being lost");
    break;
  default:
    if (line->studio->credentials.keying->lists_peers)
      revoke_peer(line);
  }
}

void sim_tell_line(SimWorld *world, SvTime length) {
  const SvKeying *keying = sim_closed_keying(world);
  Line line = {.world = world, .studio = sim_add(world, keying, 0, NULL)};
  line.peer = sim_add(world, keying, 1, line.studio);
  line.rival = sim_add(world, keying, SIM_SECOND_CALLER, line.studio);
  world->network.faults.delay = sim_between(&world->network, SV_MS / 10, 40 * SV_MS);
  sim_start(line.studio);
  sim_start(line.peer);
  sim_expect_speech(line.studio, line.peer, SV_SECOND, "the start");
  forbid(&line, line.rival, 0, TAKEN);
  sim_start(line.rival);
  while (world->now < length) {
    /* Long enough for the rival to be refused while the peer is heard. */
    sim_pass_time(world, 2 * SV_SECOND, 6 * SV_SECOND);
    cause_trouble(&line);
  }
}
