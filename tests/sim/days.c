/* Calls under seeded faults: sim-days [--verbose] FIRST_SEED SEEDS MINUTES_EACH
 *
 * A seed chooses the way of keying, the cipher and the settings, and then takes turns between
 * trouble and calm. The audit runs throughout, and in each calm speech must be back within 1 s. */
#include "sim/world.h"

#define HEALING SV_SECOND

typedef struct {
  SimWorld *world;
  SimNetwork *network;
  SimNode *listener, *caller;
  bool broadcast;
  SvTime delay, slowest;
  uint64_t healings;
} Call;

static int pick(SimNetwork *network, int count) {
  return g_rand_int_range(network->dice, 0, count);
}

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
          pick(network, ++seen) == 0)
        chosen = suite;
    } while (sv_suite_next(&suite));
  }
  return chosen;
}

static void set_up(Call *call, guint32 seed) {
  SimNetwork *network = call->network;
  int keyings = 1;
  while (sim_keyings[keyings])
    keyings++;
  const SvKeying *keying = sim_keyings[seed % keyings];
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
    node->sequence = (uint16_t)pick(network, 65536);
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
  int change = pick(call->network, 3);
  if (change == 0)
    node->sequence -= (uint16_t)pick(call->network, 200);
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
  switch (pick(network, 10)) {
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
    call->caller->address.port = (uint16_t)(1024 + pick(network, 60000));
    length = sim_chance(network, 0.5) ? 0 : length;
    break;
  default:
    if (node->talks)
      change_talk(call, node);
    length /= 8;
  }
  sim_run(call->world, length);
}

static bool is_heard(const SimNode *listener, const SimNode *talker, SvTime since) {
  return !talker->talks ||
         (listener->last_heard > since && listener->last_talker == talker->talker);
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
  while (!is_heard(call->listener, call->caller, since) ||
         !is_heard(call->caller, call->listener, since)) {
    if (world->now - start >= HEALING)
      sim_fail(&world->audit, "speech was not back within 1 s of the path healing at %.3f s",
               (double)start / SV_SECOND);
    sim_run(world, 5 * SV_MS);
  }
  call->slowest = MAX(call->slowest, world->now - start);
  call->healings++;
}

static void stay_calm(Call *call) {
  SimWorld *world = call->world;
  sim_run(world, sim_between(call->network, 2 * SV_SECOND, 20 * SV_SECOND));
  for (int i = 0; i < 2; i++)
    if (world->nodes[!i].talks && world->now - world->nodes[i].last_played > 200 * SV_MS)
      sim_fail(&world->audit, "speech was not playing at %.3f s, in a calm",
               (double)world->now / SV_SECOND);
}

int main(int argc, char **argv) {
  bool verbose = argc > 1 && g_str_equal(argv[1], "--verbose");
  guint64 numbers[3];
  for (int i = 0; i < 3; i++)
    if (argc != 4 + verbose ||
        !g_ascii_string_to_unsigned(argv[1 + verbose + i], 10, 0, G_MAXINT, &numbers[i], NULL)) {
      g_printerr("usage: sim-days [--verbose] FIRST_SEED SEEDS MINUTES_EACH\n");
      return 2;
    }
  SvTime total = 0, slowest = 0;
  uint64_t healings = 0, packets = 0;
  for (guint32 seed = numbers[0]; seed < numbers[0] + numbers[1]; seed++) {
    g_autoptr(SimWorld) world = sim_world_new(seed);
    Call call = {.world = world, .network = &world->network};
    world->verbose |= verbose;
    set_up(&call, seed);
    while (world->now < (SvTime)numbers[2] * 60 * SV_SECOND) {
      for (int troubles = pick(call.network, 4); troubles > 0; troubles--)
        cause_trouble(&call);
      heal(&call);
      stay_calm(&call);
    }
    total += world->now;
    slowest = MAX(slowest, call.slowest);
    healings += call.healings;
    packets += call.listener->heard + call.caller->heard;
  }
  g_print("%" G_GUINT64_FORMAT " seeds, %.1f call-hours, %" G_GUINT64_FORMAT
          " packets, %" G_GUINT64_FORMAT " healings, the slowest in %.0f ms, no check broken\n",
          numbers[1], (double)total / SV_SECOND / 3600, packets, healings, (double)slowest / SV_MS);
  return 0;
}
