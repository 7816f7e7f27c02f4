/* Calls between ends that meet at the relay. */
#include "unit/paths/ways.h"

static Pair behind(const SvKeying *keying, SimRouterKind listener_s, SimRouterKind caller_s) {
  Pair pair = pair_new(keying);
  sim_meet_at_relay(pair.listener, pair.caller);
  pair.listener->uplinks[0].router = sim_add_router(pair.world, listener_s);
  pair.caller->uplinks[0].router = sim_add_router(pair.world, caller_s);
  sim_start_relay(pair.world);
  return pair;
}

static Pair punchable(void) {
  return behind(KEY_FILE, SIM_KEEPS_PORTS, SIM_KEEPS_PORTS);
}

static Pair unpunchable(const SvKeying *keying) {
  return behind(keying, SIM_RANDOM_PORTS, SIM_RANDOM_PORTS);
}

static bool is_direct(const SimNode *node) {
  return !sv_address_is_relayed(&sv_peer_status(node->line)->address);
}

static void serves_every_keying(void) {
  for (const SvKeying *const *keying = sim_keyings; *keying != &sv_broadcast_keying; keying++) {
    g_auto(Pair) pair = unpunchable(*keying);
    pair_settle(&pair);
    Tally tally = start_tally(&pair);
    sim_run(pair.world, 120 * SV_SECOND);
    assert_nothing_lost(&pair, tally);
    g_assert_false(is_direct(pair.caller));
  }
}

static void goes_direct_where_the_routers_allow(void) {
  for (int run = 0; run < 9; run++) {
    int kinds[] = {run / 3, run % 3}; /* the third is none */
    g_auto(Pair) pair = behind(KEY_FILE, kinds[0] % 2, kinds[1] % 2);
    for (int i = 0; i < 2; i++) {
      pair.world->nodes[i].settings.repair = SV_REPAIR_OFF;
      if (kinds[i] == 2)
        pair.world->nodes[i].uplinks[0].router = NULL;
    }
    pair.world->network.faults.delay = 40 * SV_MS;
    sim_start(pair.listener);
    sim_run(pair.world, SV_SECOND);
    sim_start(pair.caller);
    assert_speech_within(&pair, SV_SECOND);
    Tally tally = start_tally(&pair);
    sim_run(pair.world, 2 * SV_SECOND);
    bool possible = kinds[0] == 2 || kinds[1] == 2 || run == 0;
    g_assert_cmpint(is_direct(pair.caller), ==, possible);
    g_assert_cmpint(is_direct(pair.listener), ==, possible);
    g_assert_cmpint(pair.caller->last_delay, ==, (possible ? 40 : 80) * SV_MS);
    assert_nothing_lost(&pair, tally);
  }
}

static void two_behind_one_router_meet_on_their_lan(void) {
  g_auto(Pair) pair = unpunchable(KEY_FILE);
  pair.caller->uplinks[0].router = pair.listener->uplinks[0].router;
  pair_settle(&pair);
  g_assert_true(
      sv_address_equal(&sv_peer_status(pair.caller->line)->address, &pair.listener->address));
}

static void stands_by_and_may_die(void) {
  g_auto(Pair) pair = punchable();
  pair_settle(&pair);
  Tally tally = start_tally(&pair);
  g_assert_cmpfloat(kbps_of(&pair, &pair.world->relay_uplink, 30 * SV_SECOND), <, 2 * 2.1);
  sim_stop_relay(pair.world);
  sim_run(pair.world, 60 * SV_SECOND);
  assert_nothing_lost(&pair, tally);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_RELAY_DOWN], >, 0);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_PATH_DOWN], ==, 0);
  sim_start_relay(pair.world);
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_cmpint(count_paths(pair.caller, SV_PATH_STANDBY), ==, 1);
}

static bool only_by_relay(void *world, const SimDatagram *datagram) {
  const SvAddress *relay = &((SimWorld *)world)->relay_address;
  return sv_address_equal(&datagram->from, relay) || sv_address_equal(&datagram->to, relay);
}

static void takes_the_call_back_and_gives_it_up_again(void) {
  g_auto(Pair) pair = punchable();
  pair_settle(&pair);
  for (int round = 0; round < 3; round++) {
    g_assert_true(is_direct(pair.caller));
    pair.listener->longest_gap = pair.caller->longest_gap = 0;
    set_filter(pair.world, only_by_relay, pair.world);
    sim_run(pair.world, (5 + 40 * round) * SV_SECOND);
    g_assert_false(is_direct(pair.caller));
    set_filter(pair.world, NULL, NULL);
    sim_run(pair.world, 70 * SV_SECOND);
    g_assert_cmpint(MAX(pair.listener->longest_gap, pair.caller->longest_gap), <, 400 * SV_MS);
  }
  g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 1);
}

static void every_restart_heals(void) {
  for (int direct = 0; direct < 2; direct++) {
    g_auto(Pair) pair = direct ? punchable() : unpunchable(KEY_FILE);
    pair_settle(&pair);
    for (int i = 0; i < 45; i++) {
      SimNode *node = i % 3 == 0 ? NULL : i % 3 == 1 ? pair.listener : pair.caller;
      node ? sim_stop(node, i % 2) : sim_stop_relay(pair.world);
      sim_run(pair.world, i % 5 * i * 100 * SV_MS + 30 * SV_MS);
      node ? sim_start(node) : sim_start_relay(pair.world);
      assert_speech_within(&pair, 1500 * SV_MS);
      sim_run(pair.world, i * 71 * SV_MS);
    }
  }
}

static void an_idle_listener_stays_reachable(void) {
  for (int restart = 0; restart < 12; restart++) {
    g_auto(Pair) pair = unpunchable(KEY_FILE);
    sim_start(pair.listener);
    g_assert_cmpfloat(
        kbps_of(&pair, pair.listener->uplinks, 300 * SV_SECOND + restart * 100 * SV_MS), <, 2.5);
    if (restart > 0) {
      sim_stop_relay(pair.world);
      sim_start_relay(pair.world);
    }
    sim_start(pair.caller);
    assert_speech_within(&pair, restart > 0 ? 1700 * SV_MS : 200 * SV_MS);
  }
}

static void a_router_that_forgets_costs_a_moment(void) {
  g_auto(Pair) pair = unpunchable(KEY_FILE);
  pair_settle(&pair);
  for (const SimNode *node = pair.listener; node <= pair.caller; node++) {
    sim_router_forget(node->uplinks[0].router);
    sim_run(pair.world, SV_SECOND);
  }
  g_assert_cmpint(MAX(pair.listener->longest_gap, pair.caller->longest_gap), <, 200 * SV_MS);
  g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 1);
}

static void each_trouble_has_its_message(void) {
  const SvNoticeKind kinds[] = {SV_NOTICE_RELAY_DOWN, SV_NOTICE_WRONG_RELAY_KEY,
                                SV_NOTICE_UNKNOWN_NAME, SV_NOTICE_NO_ANSWER};
  for (gsize trouble = 0; trouble < G_N_ELEMENTS(kinds); trouble++) {
    g_auto(Pair) pair = unpunchable(KEY_FILE);
    if (kinds[trouble] == SV_NOTICE_RELAY_DOWN)
      sim_stop_relay(pair.world);
    pair.caller->relay_key[0] = kinds[trouble] == SV_NOTICE_WRONG_RELAY_KEY;
    pair.caller->calls = kinds[trouble] == SV_NOTICE_UNKNOWN_NAME ? "nobody" : "STUDIO";
    pair.caller->credentials.secret[0] ^= 1;
    sim_start(pair.listener);
    sim_start(pair.caller);
    sim_run(pair.world, 4 * SV_SECOND);
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
      g_assert_cmpuint(pair.caller->notices[kinds[i]], ==, i == trouble);
  }
}

static void the_handshake_picks_among_a_name_s_holders(void) {
  g_auto(Pair) pair = unpunchable(KEY_FILE);
  sim_start(pair.listener);
  for (int i = 0; i < SV_MAX_NAME_HOLDERS; i++) {
    SimNode *impostor = sim_add(pair.world, KEY_FILE, SIM_INTRUDER, NULL);
    impostor->listens_as = pair.listener->listens_as;
    sim_run(pair.world, SV_SECOND);
    sim_start(impostor);
  }
  sim_start(pair.caller);
  assert_speech_within(&pair, 200 * SV_MS);
  sim_run(pair.world, 3 * SV_SECOND);
  for (int i = 2; i < pair.world->node_count; i++) {
    g_assert_cmpuint(pair.world->nodes[i].heard, ==, 0);
    g_assert_cmpuint(pair.world->nodes[i].notices[SV_NOTICE_RELAY_FULL], ==,
                     i == pair.world->node_count - 1);
  }
}

static void serves_a_hub_with_all_its_callers(void) {
  g_auto(Pair) pair = punchable();
  SimWorld *world = pair.world;
  pair.listener->settings.max_peers = 4;
  for (int i = 0; i < 3; i++) {
    SimNode *caller = sim_add(world, KEY_FILE, 1, NULL);
    sim_meet_at_relay(pair.listener, caller);
    caller->uplinks[0].router = sim_add_router(world, i % 2 ? SIM_KEEPS_PORTS : SIM_RANDOM_PORTS);
  }
  for (int i = 0; i < world->node_count; i++)
    sim_start(&world->nodes[i]);
  sim_run(world, 30 * SV_SECOND);
  for (int i = 1; i < world->node_count; i++) {
    g_assert_cmpint(is_direct(&world->nodes[i]), ==, i % 2);
    g_assert_cmpuint(world->nodes[i].heard, >, 29 * 50);
    g_assert_cmpuint(world->nodes[i].reported_packets, >, 28 * 50);
    g_assert_cmpuint(world->nodes[i].reported_losses, ==, 0);
  }
}

static void two_uplinks_lose_no_packet(void) {
  for (int run = 0; run < 8; run++) {
    g_auto(Pair) pair = run < 6 ? punchable() : unpunchable(KEY_FILE);
    SimNode *node = run / 2 == 1 ? pair.listener : pair.caller;
    sim_add_uplink(node);
    node->uplinks[1].router =
        sim_add_router(pair.world, run < 4 ? SIM_KEEPS_PORTS : SIM_RANDOM_PORTS);
    pair_settle(&pair);
    Tally tally = start_tally(&pair);
    node->uplinks[run % 2].mute = node->uplinks[run % 2].deaf = true;
    sim_run(pair.world, 20 * SV_SECOND);
    assert_nothing_lost(&pair, tally);
  }
}

static bool count_victim_s_bytes(void *bytes, const SimDatagram *datagram) {
  if (datagram->to.ip[14] == 9)
    *(size_t *)bytes += datagram->size;
  g_assert_false(sv_address_is_multicast(&datagram->to) || sv_address_is_loopback(&datagram->to));
  return true;
}

static void a_peer_cannot_aim_this_end_at_others(void) {
  g_auto(Pair) pair = unpunchable(KEY_FILE);
  size_t bytes = 0;
  pair_settle(&pair);
  set_filter(pair.world, count_victim_s_bytes, &bytes);
  for (int i = 0; i < 6000; i++) {
    SvMessage message;
    SvWriter *out = sv_message_start(&message, SV_MESSAGE_ADDRESSES, -1);
    sv_write_bytes(out, (uint8_t[]){i % 2 * 2, (uint8_t)i, 60}, 3);
    for (uint8_t n = 0; n < 60; n++) {
      SvAddress victim = {.ip = {0x20, 1, 0x0d, 0xb8, [14] = 9, n}, .port = 9},
                group = {.ip = {0xff, 5}, .port = 9};
      sv_address_write(n == 0   ? &group
                       : n == 1 ? &(SvAddress){.ip = {[15] = 1}, .port = 9}
                                : &victim,
                       out);
      sv_write8(out, n);
    }
    sv_session_send(pair.caller->line->session, &message, sim_clock(pair.caller));
    sim_run(pair.world, 10 * SV_MS);
  }
  size_t volleys = SV_VOLLEY_BURST + 60 * SV_SECOND / SV_VOLLEY_INTERVAL + 1;
  g_assert_cmpuint(bytes, >, 0);
  g_assert_cmpuint(bytes, <=, volleys * SV_MAX_OFFERED_ADDRESSES * 60);
}

static void a_caller_that_rings_learns_no_address(void) {
  g_auto(Pair) pair = behind(&sv_spoken_code_keying, SIM_KEEPS_PORTS, SIM_KEEPS_PORTS);
  pair.listener->settings.auto_answer = false;
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 5 * SV_SECOND);
  g_assert_cmpint(pair.caller->line->session->punching.theirs.count, ==, 0);
  g_assert_true(sv_peer_answer(pair.listener->line, sim_clock(pair.listener)));
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_true(is_direct(pair.caller));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD(serves_every_keying);
  ADD(goes_direct_where_the_routers_allow);
  ADD(two_behind_one_router_meet_on_their_lan);
  ADD(stands_by_and_may_die);
  ADD(takes_the_call_back_and_gives_it_up_again);
  ADD(every_restart_heals);
  ADD(an_idle_listener_stays_reachable);
  ADD(a_router_that_forgets_costs_a_moment);
  ADD(each_trouble_has_its_message);
  ADD(the_handshake_picks_among_a_name_s_holders);
  ADD(serves_a_hub_with_all_its_callers);
  ADD(two_uplinks_lose_no_packet);
  ADD(a_peer_cannot_aim_this_end_at_others);
  ADD(a_caller_that_rings_learns_no_address);
  return g_test_run();
}
