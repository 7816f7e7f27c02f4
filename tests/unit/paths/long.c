/* Timers follow the path, so that every keying works over a very long one. */
#include "unit/link/pair.h"

static void connects_and_stays(const SvKeying *keying, SvTime round_trip, double loss) {
  g_auto(Pair) pair = pair_new(keying);
  pair.world->network.faults = (SimFaults){.delay = round_trip / 2, .loss = loss};
  sim_start(pair.listener);
  sim_start(pair.caller);
  assert_speech_within(&pair, (loss > 0 ? 8 : 6) * round_trip);
  sim_run(pair.world, 2 * round_trip);
  uint64_t heard = pair.listener->heard, links = sim_counters(pair.caller)->links;
  sim_run(pair.world, 60 * SV_SECOND);
  g_assert_cmpfloat(pair.listener->heard - heard, >=, 60 * 50 * (1 - 1.5 * loss) - 1);
  g_assert_cmpuint(sim_counters(pair.caller)->links, ==, links);
  g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 1);
  for (const SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(node->notices[SV_NOTICE_LOST] + node->notices[SV_NOTICE_THROTTLED], ==, 0);
    g_assert_cmpuint(node->notices[SV_NOTICE_REKEY_STALLED], ==, 0);
    g_assert_cmpuint(node->notices[SV_NOTICE_INTERRUPTED], ==, 0);
    g_assert_cmpuint(sv_peer_sender(node->line, 0)->epoch, >=, 3);
  }
  sim_restart(pair.caller);
  assert_speech_within(&pair, 8 * round_trip);
}

static void every_length_up_to_the_limit(gconstpointer keying) {
  for (SvTime round_trip = SV_SECOND; round_trip <= SV_MAX_ROUND_TRIP; round_trip += SV_SECOND)
    connects_and_stays(keying, round_trip, 0);
}

static void four_seconds_with_loss(gconstpointer keying) {
  connects_and_stays(keying, 4 * SV_SECOND, 0.1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (const SvKeying *const *keying = sim_keyings; *keying != &sv_broadcast_keying; keying++) {
    g_autofree char *clean = g_strdup_printf("/long/%s/up-to-the-limit", (*keying)->name);
    g_autofree char *lossy = g_strdup_printf("/long/%s/with-loss", (*keying)->name);
    g_test_add_data_func(g_strdelimit(clean, " ", '-'), *keying, every_length_up_to_the_limit);
    g_test_add_data_func(g_strdelimit(lossy, " ", '-'), *keying, four_seconds_with_loss);
  }
  return g_test_run();
}
