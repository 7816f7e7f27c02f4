/* Callers come to a hub, roam, leave, and are sent away, while an intruder keeps dialling. Nobody
 * who is not admitted hears or is heard, and nobody's trouble disturbs another. */
#include "sim/stories/stories.h"

#define REVOCATION (2 * SV_SECOND)

enum { CALLERS = 2 };

typedef struct {
  SimWorld *world;
  SimNode *hub, *callers[CALLERS], *surplus;
} Party;

static void forbid(Party *party, const SimNode *guest, SvTime wait, const char *why) {
  sim_audit_forbid(&party->world->audit, party->hub->number, guest->number,
                   party->world->now + wait, why);
}

static SvPeer *peer_of(const Party *party, const SimNode *caller) {
  const GPtrArray *legs = party->hub->legs;
  for (guint i = legs->len; i-- > 0;) {
    const SimLeg *leg = legs->pdata[i];
    if (leg->node == caller->number)
      return leg->peer;
  }
  sim_fail(&party->world->audit, "the hub has no peer for node %d", caller->number);
}

static void kick(Party *party, SimNode *caller) {
  forbid(party, caller, 1, "it was kicked");
  sv_endpoint_kick(party->hub->endpoint, peer_of(party, caller), sim_clock(party->hub));
  sim_tick(party->hub);
  sim_pass_time(party->world, SV_SECOND, 15 * SV_SECOND);
  forbid(party, caller, 0, NULL);
  sim_restart(caller);
}

static void revoke_caller(Party *party, SimNode *caller) {
  forbid(party, caller, REVOCATION, "its key was revoked");
  sim_authorize(party->hub, SIM_TRUSTED & ~(1u << caller->number));
  sim_pass_time(party->world, REVOCATION + SV_SECOND, 3 * REVOCATION);
  forbid(party, caller, 0, NULL);
  sim_authorize(party->hub, SIM_TRUSTED);
}

static void knock_when_full(Party *party) {
  sim_start(party->surplus);
  sim_pass_time(party->world, 2 * SV_SECOND, 4 * SV_SECOND);
  sim_stop(party->surplus, true);
}

static void cause_trouble(Party *party, SimNode *caller) {
  SimWorld *world = party->world;
  switch (sim_pick(&world->network, 7)) {
  case 0:
    caller->unplugged = true;
    sim_pass_time(world, 0, 15 * SV_SECOND);
    caller->unplugged = false;
    break;
  case 1:
    caller->address.port = (uint16_t)(1024 + sim_pick(&world->network, 60000));
    break;
  case 2:
    sim_stop(caller, true);
    sim_pass_time(world, 0, 3 * SV_SECOND);
    sim_start(caller);
    break;
  case 3:
    sim_restart(caller);
    break;
  case 4:
    kick(party, caller);
    break;
  case 5:
    knock_when_full(party);
    break;
  default:
    if (party->hub->credentials.keying->lists_peers)
      revoke_caller(party, caller);
  }
}

void sim_tell_hub(SimWorld *world, SvTime length) {
  const SvKeying *keying = sim_closed_keying(world);
  Party party = {.world = world, .hub = sim_add(world, keying, 0, NULL)};
  party.hub->settings.max_peers = CALLERS;
  for (int i = 0; i < CALLERS; i++)
    party.callers[i] = sim_add(world, keying, 1 + i, party.hub);
  SimNode *intruder = sim_add(world, keying, SIM_INTRUDER, party.hub);
  /* It has a good key, the hub's own. */
  party.surplus = sim_add(world, keying, 0, party.hub);
  g_strlcpy(party.surplus->credentials.callee, "party 0", sizeof party.surplus->credentials.callee);
  forbid(&party, intruder, 0, "it has no good key");
  forbid(&party, party.surplus, 0, "the hub was full");
  world->network.faults.delay = sim_between(&world->network, SV_MS / 10, 40 * SV_MS);
  for (SimNode *node = party.hub; node <= intruder; node++)
    sim_start(node);
  sim_run(world, SV_SECOND);
  while (world->now < length) {
    int troubled = sim_pick(&world->network, CALLERS);
    SimNode *bystander = party.callers[!troubled];
    bystander->longest_gap = 0;
    cause_trouble(&party, party.callers[troubled]);
    sim_expect_speech(party.hub, party.callers[troubled], SV_SECOND, "a caller's return");
    sim_pass_time(world, SV_SECOND, 3 * SV_SECOND);
    if (bystander->longest_gap > SIM_FRAME + SV_MS)
      sim_fail(&world->audit, "one caller's trouble disturbed another");
  }
}
