/* Beacons and addresses from a peer that has the key, by any route, in a call that has two uplinks
 * and the relay. The real call goes on around them, under the simulation's audit. */
#include "fuzz/fuzz.h"
#include "link/peer/peer-private.h"
#include "sim/world.h"

/* A step's action: these flags, and above them the route. */
enum { TO_CALLER = 1, ADDRESSES = 2, PROVED = 4, ROUTE = 8 };

static SvRoute route_of(const SvSession *session, int number) {
  if (number < session->paths.count)
    return session->paths.all[number].route;
  return (SvRoute){.remote = {.ip = {0x20, 1, 0x0d, 0xb8, 9}, .port = (uint16_t)number},
                   .uplink = number % 3};
}

static void deliver(SimNode *node, const FuzzStep *step) {
  SvSession *session = node->line->session;
  if (!session)
    return;
  SvRoute from = route_of(session, step->action / ROUTE);
  SvReader body = sv_reader(step->data, step->size);
  SvBeacon beacon;
  SvMessage message;
  if (step->action & PROVED && sv_beacon_read(&body, &beacon)) {
    SvWriter *out = sv_message_start(&message, SV_MESSAGE_BEACON, -1);
    beacon.echo = sv_stamp_make(session->beacons.key, &from, sim_clock(node) - SV_SECOND);
    sv_beacon_write(&beacon, out);
    body = sv_reader(out->data + 1, out->size - 1);
  }
  if (step->action & ADDRESSES)
    sv_punching_take(session, &body, sim_clock(node));
  else
    sv_beacons_take(session, &from, &body, sim_clock(node));
  sv_alarm_ring(&node->line->alarm);
  sim_tick(node);
  SvPathStatus list[SV_MOST_LISTED_PATHS];
  for (int i = sv_peer_list_paths(node->line, list); i-- > 0;)
    g_assert_true(list[i].round_trip == 0 || (list[i].loss >= 0 && list[i].loss <= 1));
}

void fuzz_run(SvReader input) {
  g_autoptr(SimWorld) world = sim_world_new(1);
  SimNode *listener = sim_add(world, &sv_key_file_keying, 0, NULL);
  SimNode *caller = sim_add(world, &sv_key_file_keying, 1, NULL);
  uint8_t setup = sv_read8(&input);
  sim_meet_at_relay(listener, caller);
  sim_add_uplink(caller);
  sim_start_relay(world);
  for (int i = 0; i < 2; i++) {
    world->nodes[i].talks = false;
    world->nodes[i].settings.multipath = setup >> i & 1;
    sim_start(&world->nodes[i]);
  }
  sim_run(world, 500 * SV_MS);
  g_assert_true(sv_paths_have_beacons(&listener->line->session->paths));
  g_auto(FuzzStep) step = {0};
  while (world->now < 60 * SV_SECOND && fuzz_next_step(&input, &step)) {
    sim_run(world, fuzz_wait(&step));
    deliver(step.action & TO_CALLER ? caller : listener, &step);
  }
}

void fuzz_make_seeds(void) {
  for (uint8_t setup = 0; setup < 4; setup++) {
    GByteArray *seed = fuzz_seed_new(&setup, 1);
    for (int action = 0; action < 7 * ROUTE; action++) {
      uint8_t beacon[33] = {SV_BEACON_HELD | SV_BEACON_WANTS_REPLY, (uint8_t)action};
      uint8_t addresses[22] = {action % 3, 1, 1, 0x20, 1, 0x0d, 0xb8, [20] = 9};
      fuzz_seed_add(seed, action, 3, action & ADDRESSES ? addresses : beacon,
                    action & ADDRESSES ? sizeof addresses : sizeof beacon);
    }
    fuzz_seed_save(seed);
  }
}
