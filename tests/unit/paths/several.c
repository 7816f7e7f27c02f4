/* A caller with two uplinks, and a listener with two addresses. */
#include "unit/paths/ways.h"

static Pair two_uplinks(SvMultipath multipath) {
  Pair pair = pair_new(KEY_FILE);
  sim_add_uplink(pair.caller);
  pair.caller->settings.multipath = multipath;
  pair.caller->uplinks[1].delay = 15 * SV_MS;
  return pair;
}

static void assert_paths(const SimNode *node, SvPathState first, SvPathState second) {
  g_assert_cmpint(count_paths(node, first), ==, 1 + (first == second));
  g_assert_cmpint(count_paths(node, second), ==, 1 + (first == second));
}

static void one_way_costs_nothing(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  SvPathStatus list[SV_MOST_LISTED_PATHS];
  pair_settle(&pair);
  g_assert_cmpint(sv_peer_list_paths(pair.caller->line, list), ==, 0);
  g_assert_false(sv_paths_have_beacons(&pair.listener->line->session->paths));
}

static void a_death_loses_no_packet(void) {
  for (int run = 0; run < 6; run++) {
    g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
    SimUplink *uplink = &pair.caller->uplinks[run % 2];
    pair_settle(&pair);
    Tally tally = start_tally(&pair);
    uplink->mute = run / 2 != 1;
    uplink->deaf = run / 2 != 2;
    sim_run(pair.world, 60 * SV_SECOND);
    for (const SimNode *node = pair.listener; node <= pair.caller; node++) {
      assert_paths(node, SV_PATH_ACTIVE, SV_PATH_DOWN);
      g_assert_cmpuint(node->notices[SV_NOTICE_PATH_DOWN], ==, 1);
    }
    g_assert_cmpfloat(kbps_of(&pair, uplink, 10 * SV_SECOND), <, 2);
    uplink->mute = uplink->deaf = false;
    sim_run(pair.world, 1500 * SV_MS);
    pair.caller->uplinks[!(run % 2)].mute = pair.caller->uplinks[!(run % 2)].deaf = true;
    sim_run(pair.world, 5 * SV_SECOND);
    assert_nothing_lost(&pair, tally);
    g_assert_cmpuint(sim_refused(pair.listener) + sim_refused(pair.caller), ==, 0);
  }
}

static void a_slow_path_adds_no_delay(void) {
  g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
  SvPathStatus list[SV_MOST_LISTED_PATHS];
  pair.caller->uplinks[0].delay = 400 * SV_MS;
  pair.caller->uplinks[1].delay = 0;
  pair_settle(&pair);
  for (int i = 0; i < 100; i++) {
    sim_run(pair.world, 53 * SV_MS);
    g_assert_cmpint(MAX(pair.listener->last_delay, pair.caller->last_delay), ==, 10 * SV_MS);
  }
  g_assert_cmpint(sv_peer_list_paths(pair.caller->line, list), ==, 2);
  for (int i = 0; i < 2; i++)
    g_assert_cmpfloat_with_epsilon(sv_in_ms(list[i].round_trip),
                                   g_str_equal(list[i].interface, "eth0") ? 820 : 20, 1);
  assert_paths(pair.listener, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
}

static void each_shows_its_own_loss(void) {
  g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
  SvPathStatus list[SV_MOST_LISTED_PATHS];
  pair.caller->uplinks[0].loss = 0.05;
  pair.caller->uplinks[1].loss = 0.25;
  pair_settle(&pair);
  sim_run(pair.world, 30 * SV_SECOND);
  g_assert_cmpint(sv_peer_list_paths(pair.caller->line, list), ==, 2);
  for (int i = 0; i < 2; i++)
    g_assert_cmpfloat_with_epsilon(list[i].loss,
                                   g_str_equal(list[i].interface, "eth0") ? 0.05 : 0.25, 0.045);
  assert_paths(pair.caller, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
  g_assert_cmpfloat(pair.caller->reported_losses, <, 0.025 * pair.caller->reported_packets);
}

static void starts_on_any_and_takes_up_the_rest(void) {
  for (int late = 0; late < 2; late++) {
    g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
    pair.caller->uplinks[late].mute = true;
    pair_start(&pair);
    sim_run(pair.world, 60 * SV_SECOND);
    assert_paths(pair.caller, SV_PATH_ACTIVE, SV_PATH_TRYING);
    g_assert_cmpuint(pair.caller->notices[SV_NOTICE_PATH_DOWN], ==, 1);
    pair.caller->uplinks[late].mute = false;
    sim_run(pair.world, 1200 * SV_MS);
    assert_paths(pair.caller, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
    assert_paths(pair.listener, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
  }
}

static bool lose_verdicts(void *unused G_GNUC_UNUSED, const SimDatagram *datagram) {
  return datagram->data[0] != SV_DATAGRAM_VERDICT;
}

static void either_may_answer_first_and_lose_its_verdict(void) {
  for (int slow = 0; slow < 2; slow++) {
    g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
    pair.caller->uplinks[slow].delay = 30 * SV_MS;
    set_filter(pair.world, lose_verdicts, NULL);
    pair.caller->second_peer = sim_add_address(pair.listener);
    pair.listener->uplinks[slow].delay = 5 * SV_MS;
    pair_settle(&pair);
    g_assert_cmpint(count_paths(pair.listener, SV_PATH_ACTIVE), ==, 4);
    SV_FOR_EACH_PATH (path, &pair.caller->line->session->paths)
      g_assert_cmpint(sv_slot_near(path->route.slot), ==, path->route.uplink);
  }
}

static void two_addresses_of_the_listener(void) {
  for (int dying = 0; dying < 2; dying++) {
    g_auto(Pair) pair = pair_new(KEY_FILE);
    pair.caller->second_peer = sim_add_address(pair.listener);
    pair_settle(&pair);
    assert_paths(pair.listener, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
    Tally tally = start_tally(&pair);
    pair.listener->uplinks[dying].mute = pair.listener->uplinks[dying].deaf = true;
    sim_run(pair.world, 5 * SV_SECOND);
    assert_nothing_lost(&pair, tally);
  }
}

static void a_path_that_moves_keeps_its_place(void) {
  g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
  pair_settle(&pair);
  Tally tally = start_tally(&pair);
  for (int move = 0; move < 10; move++) {
    (move % 2 ? &pair.caller->address : &pair.caller->second_address)->port++;
    sim_run(pair.world, SV_SECOND);
    assert_paths(pair.listener, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
  }
  assert_nothing_lost(&pair, tally);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_PATH_DOWN], ==, 0);
}

static void an_outage_of_all_is_no_path_s_fault(void) {
  for (SvMultipath multipath = SV_DUPLICATE; multipath <= SV_FAILOVER; multipath++) {
    g_auto(Pair) pair = two_uplinks(multipath);
    pair_settle(&pair);
    pair.caller->unplugged = true;
    sim_run(pair.world, 7 * SV_SECOND);
    pair.caller->unplugged = false;
    assert_speech_within(&pair, 100 * SV_MS);
    sim_run(pair.world, 5 * SV_SECOND);
    g_assert_cmpuint(pair.caller->notices[SV_NOTICE_PATH_DOWN], ==, 0);
    g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 1);
  }
}

static void failover_spares_the_second_and_moves_in_time(void) {
  for (int run = 0; run < 24; run++) {
    g_auto(Pair) pair = two_uplinks(SV_FAILOVER);
    SimUplink *first = &pair.caller->uplinks[0], *second = &pair.caller->uplinks[1];
    /* The second may well answer first. */
    first->delay = run % 2 * 25 * SV_MS;
    pair_settle(&pair);
    g_assert_cmpfloat(kbps_of(&pair, second, 20 * SV_SECOND + run * 43 * SV_MS), <, 2);
    assert_paths(pair.listener, SV_PATH_ACTIVE, SV_PATH_STANDBY);
    pair.listener->longest_gap = pair.caller->longest_gap = 0;
    first->mute = run % 3 != 1;
    first->deaf = run % 3 != 2;
    sim_run(pair.world, 10 * SV_SECOND);
    g_assert_cmpint(MAX(pair.listener->longest_gap, pair.caller->longest_gap), <, 400 * SV_MS);
    first->mute = first->deaf = false;
    Tally tally = start_tally(&pair);
    sim_run(pair.world, 10 * SV_SECOND);
    g_assert_cmpfloat(kbps_of(&pair, second, 10 * SV_SECOND), <, 2);
    assert_nothing_lost(&pair, tally);
  }
}

static void failover_does_not_flap(void) {
  g_auto(Pair) pair = two_uplinks(SV_FAILOVER);
  SimUplink *first = &pair.caller->uplinks[0];
  int gaps = 0;
  pair_settle(&pair);
  for (int cycle = 0; cycle < 20; cycle++) {
    pair.listener->longest_gap = 0;
    first->mute = first->deaf = true;
    sim_run(pair.world, 6 * SV_SECOND);
    first->mute = first->deaf = false;
    sim_run(pair.world, 8 * SV_SECOND);
    gaps += pair.listener->longest_gap > 3 * SIM_FRAME;
  }
  g_assert_cmpint(gaps, <=, 2);
}

static void failover_leaves_a_bad_path(void) {
  for (int slow = 0; slow < 2; slow++) {
    g_auto(Pair) pair = two_uplinks(SV_FAILOVER);
    pair_settle(&pair);
    pair.caller->uplinks[0].loss = slow ? 0 : 0.25;
    pair.caller->uplinks[0].delay = slow ? 100 * SV_MS : 0;
    sim_run(pair.world, 20 * SV_SECOND);
    g_assert_cmpfloat(kbps_of(&pair, &pair.caller->uplinks[1], 10 * SV_SECOND), >, 80);
    g_assert_cmpfloat(kbps_of(&pair, &pair.caller->uplinks[0], 10 * SV_SECOND), <, 10);
  }
}

static void either_end_may_ask_for_failover(void) {
  for (int both = 0; both < 2; both++) {
    g_auto(Pair) pair = two_uplinks(both ? SV_FAILOVER : SV_DUPLICATE);
    pair.listener->settings.multipath = SV_FAILOVER;
    pair_settle(&pair);
    g_assert_cmpfloat(kbps_of(&pair, &pair.caller->uplinks[1], 10 * SV_SECOND), <, 2);
  }
}

static void a_congested_path_is_not_flooded(void) {
  const SvTime buffers[] = {50 * SV_MS, 10 * SV_SECOND};
  for (gsize i = 0; i < 8 * G_N_ELEMENTS(buffers); i++) {
    g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
    g_rand_set_seed(pair.world->network.dice, i);
    SimUplink *thin = &pair.caller->uplinks[1];
    pair_settle(&pair);
    Tally tally = start_tally(&pair);
    thin->bitrate = 20000 + 1000 * (int64_t)i;
    thin->buffer = buffers[i % G_N_ELEMENTS(buffers)];
    sim_run(pair.world, 40 * SV_SECOND);
    uint64_t before = thin->bytes_out;
    sim_run(pair.world, 100 * SV_SECOND);
    g_assert_cmpfloat((double)(thin->bytes_out - before) * 8 / 100, <, 5000);
    if (count_paths(pair.caller, SV_PATH_CONGESTED) == 0)
      sim_run(pair.world, 4 * SV_SECOND);
    assert_paths(pair.caller, SV_PATH_ACTIVE, SV_PATH_CONGESTED);
    assert_nothing_lost(&pair, tally);
    g_assert_cmpuint(pair.caller->reported_losses, ==, 0);
    g_assert_cmpfloat(pair.caller->report.excess, ==, 0);
    /* It is better than none. */
    pair.caller->uplinks[0].mute = pair.caller->uplinks[0].deaf = true;
    sim_run(pair.world, 20 * SV_MS);
    assert_speech_within(&pair, 500 * SV_MS);
  }
}

static void a_hub_tells_the_paths_of_its_callers_apart(void) {
  g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
  SimNode *other = sim_add(pair.world, KEY_FILE, SIM_SECOND_CALLER, pair.listener);
  pair.listener->settings.max_peers = 2;
  pair.caller->uplinks[1].delay = 300 * SV_MS;
  sim_add_uplink(other);
  sim_start(other);
  pair_settle(&pair);
  uint64_t missing = pair.caller->sealed + other->sealed - pair.listener->heard;
  other->uplinks[0].mute = other->uplinks[0].deaf = true;
  sim_run(pair.world, 5 * SV_SECOND);
  assert_paths(pair.caller, SV_PATH_ACTIVE, SV_PATH_ACTIVE);
  g_assert_cmpuint(pair.caller->sealed + other->sealed - pair.listener->heard, ==, missing);
  g_assert_cmpuint(pair.listener->legs->len, ==, 2);
}

static void many_paths_spend_no_guesses(void) {
  g_auto(Pair) pair = pair_new(&sv_passphrase_keying);
  sim_add_uplink(pair.caller);
  pair.caller->second_peer = sim_add_address(pair.listener);
  pair_start(&pair);
  for (int restart = 0; restart < 30; restart++) {
    sim_stop(pair.caller, true);
    sim_start(pair.caller);
    assert_speech_within(&pair, SV_SECOND);
  }
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_THROTTLED], ==, 0);
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpint(count_paths(pair.listener, SV_PATH_ACTIVE), ==, 4);
}

static const SvAddress victim = {.ip = {0x20, 1, 0x0d, 0xb8, [14] = 9}, .port = 9};

typedef struct {
  Pair *pair;
  size_t sent, received;
} Forgery;

/* All that the caller sends by its second uplink seems to come from the victim. */
static bool forge_source(void *user, const SimDatagram *datagram) {
  Forgery *forgery = user;
  if (sv_address_equal(&datagram->to, &victim))
    forgery->received += datagram->size;
  if (!sv_address_equal(&datagram->from, &forgery->pair->caller->second_address))
    return true;
  forgery->sent += datagram->size;
  inject(forgery->pair->world, &victim, &datagram->to, datagram->data, datagram->size, 0);
  return false;
}

static void an_unproved_address_gets_no_media(void) {
  g_auto(Pair) pair = two_uplinks(SV_DUPLICATE);
  Forgery forgery = {.pair = &pair};
  set_filter(pair.world, forge_source, &forgery);
  pair_settle(&pair);
  sim_run(pair.world, 20 * SV_SECOND);
  g_assert_cmpuint(forgery.received, >, 0);
  g_assert_cmpuint(forgery.received, <=, forgery.sent);
  g_assert_cmpint(pair.listener->line->session->paths.count, ==, 1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD(one_way_costs_nothing);
  ADD(a_death_loses_no_packet);
  ADD(a_slow_path_adds_no_delay);
  ADD(each_shows_its_own_loss);
  ADD(starts_on_any_and_takes_up_the_rest);
  ADD(either_may_answer_first_and_lose_its_verdict);
  ADD(two_addresses_of_the_listener);
  ADD(a_path_that_moves_keeps_its_place);
  ADD(an_outage_of_all_is_no_path_s_fault);
  ADD(failover_spares_the_second_and_moves_in_time);
  ADD(failover_does_not_flap);
  ADD(failover_leaves_a_bad_path);
  ADD(either_end_may_ask_for_failover);
  ADD(a_congested_path_is_not_flooded);
  ADD(a_hub_tells_the_paths_of_its_callers_apart);
  ADD(many_paths_spend_no_guesses);
  ADD(an_unproved_address_gets_no_media);
  return g_test_run();
}
