/* One endpoint with several peers. */
#include "unit/link/pair.h"

enum { CALLERS = 5 };

static SimWorld *full_hub(void) {
  SimWorld *world = sim_world_new(1);
  SimNode *hub = sim_add(world, KEY_FILE, 0, NULL);
  hub->settings.max_peers = CALLERS;
  sim_start(hub);
  for (int i = 0; i < CALLERS; i++)
    sim_start(sim_add(world, KEY_FILE, 1, hub));
  sim_run(world, 2 * SV_SECOND);
  return world;
}

static void assert_all_talk(const SimWorld *world, int first) {
  const SimNode *hub = world->nodes;
  for (const SimNode *caller = hub + first; caller <= hub + CALLERS; caller++) {
    g_assert_cmpint(world->now - hub->last_heard_from[caller->number], <=, SIM_FRAME + SV_MS);
    g_assert_cmpint(world->now - caller->last_heard_from[hub->number], <=, SIM_FRAME + SV_MS);
    g_assert_cmpuint(sim_counters(caller)->links, ==, 1);
  }
}

static void each_has_its_own_link(void) {
  g_autoptr(SimWorld) world = full_hub();
  sim_run(world, 10 * SV_SECOND);
  assert_all_talk(world, 1);
  g_assert_cmpuint(world->nodes->legs->len, ==, CALLERS);
  unsigned speakers = 0;
  for (guint i = 0; i < CALLERS; i++)
    speakers |= 1u << ((SimLeg *)world->nodes->legs->pdata[i])->node;
  g_assert_cmphex(speakers, ==, (1u << (CALLERS + 1)) - 2);
}

static void two_swap_addresses(void) {
  g_autoptr(SimWorld) world = full_hub();
  SvAddress first = world->nodes[1].address;
  world->nodes[1].address = world->nodes[2].address;
  world->nodes[2].address = first;
  sim_run(world, 1500 * SV_MS);
  for (int caller = 1; caller <= 2; caller++)
    g_assert_cmpint(world->now - world->nodes->last_heard_from[caller], <=, SIM_FRAME + SV_MS);
  assert_all_talk(world, 3);
  g_assert_cmpuint(world->nodes->legs->len, ==, CALLERS);
}

static void a_freed_place_goes_to_the_next(void) {
  g_autoptr(SimWorld) world = full_hub();
  SimNode *hub = world->nodes, *late = sim_add(world, KEY_FILE, 1, hub);
  sim_start(late);
  sim_run(world, 3 * SV_SECOND);
  g_assert_cmpuint(late->heard, ==, 0);
  g_assert_cmpuint(late->notices[SV_NOTICE_FULL], ==, 1);
  sim_stop(&world->nodes[1], true);
  g_assert_cmpint(sim_run_until_heard(late, hub, SV_SECOND), <, SV_NEVER);
  assert_all_talk(world, 2);
  g_assert_cmpuint(hub->peers_left, ==, 1);
  g_assert_cmpuint(hub->legs->len, ==, CALLERS);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/peers/each-has-its-own-link", each_has_its_own_link);
  g_test_add_func("/peers/two-swap-addresses", two_swap_addresses);
  g_test_add_func("/peers/a-freed-place-goes-to-the-next", a_freed_place_goes_to_the_next);
  return g_test_run();
}
