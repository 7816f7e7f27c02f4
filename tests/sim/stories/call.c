/* One call under faults. A seed chooses the way of keying, the cipher and the settings, and then
 * takes turns between trouble and calm. The audit runs throughout, and in each calm speech must be
 * back within 1 s. */
#include "sim/stories/stories.h"

typedef struct {
  SimWorld *world;
  SimNetwork *network;
  SimNode *listener, *caller;
  bool broadcast;
  SvTime delay;
} Call;

/* Half of the calls use the default, and the rest any suite that encrypts and authenticates. */
static SvSuite pick_suite(SimNetwork *network) {
  SvSuite chosen = sv_suite_default(sv_ciphers[0]);
  int seen = 0;
  if (sim_chance(network, 0.5))
    return chosen;
  for (const SvCipher *const *cipher = sv_ciphers; *cipher; cipher++) {
    SvSuite suite = sv_suite_default(*cipher);
    do {
      char name[SV_MAX_SUITE + 1];
      sv_suite_name(&suite, name);
      if (!(*cipher)->missing && sv_suite_authenticates(&suite) && !strstr(name, "null") &&
          sim_pick(network, ++seen) == 0)
        chosen = suite;
    } while (sv_suite_next(&suite));
  }
  return chosen;
}

static void set_up(Call *call) {
  SimNetwork *network = call->network;
  int keyings = 1;
  while (sim_keyings[keyings])
    keyings++;
  const SvKeying *keying = sim_keyings[call->world->audit.seed % keyings];
  call->broadcast = keying == &sv_broadcast_keying;
  call->listener = sim_add(call->world, keying, 0, NULL);
  call->caller = sim_add(call->world, keying, 1, call->listener);
  call->delay = sim_between(network, SV_MS / 10, 40 * SV_MS);
  SvSuite suite = pick_suite(network);
  SvControlCipher control = sim_chance(network, 0.1) ? SV_CONTROL_BLOWFISH : 0;
  if (!call->broadcast && sim_chance(network, 0.3))
    call->listener->peer = call->caller->address;
  if (!call->broadcast && sim_chance(network, 0.5))
    (sim_chance(network, 0.5) ? call->listener : call->caller)->talks = false;
  for (int i = 0; i < 2; i++) {
    SimNode *node = &call->world->nodes[i];
    node->suite = suite;
    node->sequence = (uint16_t)sim_pick(network, 65536);
    node->clock_drift = g_rand_double_range(network->dice, -200e-6, 200e-6);
    node->settings.control_cipher = control;
    node->settings.persistent = true;
    node->settings.masquerade = !call->broadcast && sim_chance(network, 0.1);
    if (sim_chance(network, 0.1))
      node->settings.rekey_interval = sim_between(network, 100 * SV_MS, 5 * SV_SECOND);
    sim_start(node);
  }
}

static void change_talk(Call *call, SimNode *node) {
  int change = sim_pick(call->network, 3);
  if (change == 0)
    node->sequence -= (uint16_t)sim_pick(call->network, 200);
  else if (change == 1)
    sim_set_caps(node, sim_chance(call->network, 0.5) ? SIM_PCMU : SIM_PCMU ", ptime=(int)20");
  else
    sv_sender_hang_up(sv_peer_sender(node->line, 0), sim_clock(node));
  sim_tick(node);
}

static void cause_trouble(Call *call) {
  SimNetwork *network = call->network;
  SimNode *node = sim_chance(network, 0.5) ? call->listener : call->caller;
  SimFaults *faults = &network->faults;
  SvTime length = sim_between(network, 0, (sim_chance(network, 0.1) ? 30 : 4) * SV_SECOND);
  switch (sim_pick(network, 10)) {
  case 0:
    faults->loss = g_rand_double_range(network->dice, 0, 0.6);
    break;
  case 1:
    faults->jitter = sim_between(network, 0, 500 * SV_MS);
    break;
  case 2:
    faults->repeats = faults->bounces = g_rand_double_range(network->dice, 0, 0.5);
    break;
  case 3:
    faults->alters = g_rand_double_range(network->dice, 0, 0.5);
    break;
  case 4:
    faults->loss = 1;
    break;
  case 5:
    node->cut_off = true;
    break;
  case 6:
    sim_stop(node, sim_chance(network, 0.3));
    sim_run(call->world, sim_chance(network, 0.5) ? 0 : length);
    node->clock_offset = sim_between(network, 0, 1000000 * SV_SECOND);
    sim_start(node);
    length = sim_chance(network, 0.5) ? 0 : length;
    break;
  case 7:
    call->caller->address.port = (uint16_t)(1024 + sim_pick(network, 60000));
    length = sim_chance(network, 0.5) ? 0 : length;
    break;
  default:
    if (node->talks)
      change_talk(call, node);
    length /= 8;
  }
  sim_run(call->world, length);
}

/* A healed path holds nothing back. Speech that set out before does not count. */
static void heal(Call *call) {
  SimWorld *world = call->world;
  SvTime start = world->now, since = start + call->delay;
  sim_network_drain(call->network, since);
  call->network->faults = (SimFaults){.delay = call->delay};
  call->listener->cut_off = call->caller->cut_off = false;
  if (world->verbose)
    g_print("%9.3f the path heals\n", (double)start / SV_SECOND);
  sim_expect_speech(call->listener, call->caller, SV_SECOND, "the path healing");
}

static void stay_calm(Call *call) {
  SimWorld *world = call->world;
  sim_run(world, sim_between(call->network, 2 * SV_SECOND, 20 * SV_SECOND));
  for (int i = 0; i < 2; i++)
    if (world->nodes[!i].talks && world->now - world->nodes[i].last_played > 200 * SV_MS)
      sim_fail(&world->audit, "speech was not playing at %.3f s, in a calm",
               (double)world->now / SV_SECOND);
}

void sim_tell_call(SimWorld *world, SvTime length) {
  Call call = {.world = world, .network = &world->network};
  set_up(&call);
  while (world->now < length) {
    for (int troubles = sim_pick(call.network, 4); troubles > 0; troubles--)
      cause_trouble(&call);
    heal(&call);
    stay_calm(&call);
  }
}
