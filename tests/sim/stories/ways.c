/* A call that has several ways: uplinks, addresses, routers and the relay, as the seed chooses.
 * While one way is left speech goes on, and after any trouble it is back within 2 s. */
#include "sim/stories/stories.h"

typedef struct {
  SimWorld *world;
  SimNetwork *network;
  SimNode *listener, *caller;
  bool relayed;
} Ways;

static void put_behind_routers(SimNode *node) {
  for (int i = 0; i < MAX(node->settings.uplink_count, 1); i++) {
    int kind = sim_pick(&node->world->network, 3);
    node->uplinks[i].router = kind < 2 ? sim_add_router(node->world, kind) : NULL;
  }
}

static void set_up(Ways *ways) {
  SimWorld *world = ways->world;
  SimNetwork *network = ways->network;
  const SvKeying *keying = sim_closed_keying(world);
  ways->listener = sim_add(world, keying, 0, NULL);
  ways->caller = sim_add(world, keying, 1, ways->listener);
  ways->relayed = sim_chance(network, 0.6);
  sim_add_uplink(ways->caller);
  put_behind_routers(ways->caller);
  if (ways->relayed) {
    sim_meet_at_relay(ways->listener, ways->caller);
    if (sim_chance(network, 0.3))
      sim_add_uplink(ways->listener);
    put_behind_routers(ways->listener);
    sim_start_relay(world);
  } else if (sim_chance(network, 0.4)) {
    ways->caller->second_peer = sim_add_address(ways->listener);
  }
  ways->listener->settings.max_peers = sim_chance(network, 0.3) ? 8 : 0;
  network->faults.delay = sim_between(network, SV_MS, 20 * SV_MS);
  for (SimNode *node = ways->listener; node <= ways->caller; node++) {
    for (int i = 0; i < SIM_UPLINKS; i++)
      node->uplinks[i].delay = sim_between(network, 0, 10 * SV_MS);
    node->settings.multipath = sim_chance(network, 0.25) ? SV_FAILOVER : SV_DUPLICATE;
    node->settings.masquerade = sim_chance(network, 0.1);
    node->settings.persistent = true;
    sim_start(node);
  }
}

static void lose_an_uplink(Ways *ways) {
  SimUplink *uplink = &ways->caller->uplinks[sim_pick(ways->network, SIM_UPLINKS)];
  int how = sim_pick(ways->network, 3);
  ways->listener->longest_gap = ways->caller->longest_gap = 0;
  uplink->mute = how != 1;
  uplink->deaf = how != 2;
  sim_pass_time(ways->world, SV_SECOND, 15 * SV_SECOND);
  uplink->mute = uplink->deaf = false;
  if (MAX(ways->listener->longest_gap, ways->caller->longest_gap) > 500 * SV_MS ||
      ways->world->now - MIN(ways->listener->last_heard, ways->caller->last_heard) > 500 * SV_MS)
    sim_fail(&ways->world->audit, "speech stopped before %.3f s, though a path was left",
             (double)ways->world->now / SV_SECOND);
}

static void cause_trouble(Ways *ways) {
  SimWorld *world = ways->world;
  SimNetwork *network = ways->network;
  SimNode *node = sim_chance(network, 0.5) ? ways->listener : ways->caller;
  SimRouter *router = node->uplinks[sim_pick(network, SIM_UPLINKS)].router;
  SvTime delay = network->faults.delay, length = sim_between(network, 0, 5 * SV_SECOND);
  int trouble = sim_pick(network, 6);
  if (trouble == 0)
    network->faults = (SimFaults){delay, sim_between(network, 0, 200 * SV_MS), 0.2, 0.2, 0.1, 0.1};
  else if (trouble == 1)
    node->unplugged = true;
  else if (trouble == 2)
    sim_stop(node, sim_chance(network, 0.5));
  else if (trouble == 3)
    sim_stop_relay(world);
  else if (trouble == 4 && router)
    sim_router_forget(router);
  else
    ways->caller->second_address.port++;
  sim_run(world, sim_chance(network, 0.1) ? 4 * length : length);
  network->faults = (SimFaults){.delay = delay};
  sim_network_drain(network, world->now + delay);
  node->unplugged = false;
  if (!node->endpoint)
    sim_start(node);
  if (ways->relayed && !world->relay)
    sim_start_relay(world);
}

void sim_tell_ways(SimWorld *world, SvTime length) {
  Ways ways = {.world = world, .network = &world->network};
  set_up(&ways);
  while (world->now < length) {
    sim_expect_speech(ways.listener, ways.caller, 2 * SV_SECOND, "the network healing");
    sim_pass_time(world, 4 * SV_SECOND, 8 * SV_SECOND);
    if (sim_chance(ways.network, 0.4))
      lose_an_uplink(&ways);
    else
      cause_trouble(&ways);
  }
}
