#include "unit/link/pair.h"

#define BROADCAST (&sv_broadcast_keying)

static void late_joiners_hear_within_half_a_second(void) {
  g_auto(Pair) pair = pair_connected(BROADCAST);
  SimNode *late = sim_add(pair.world, BROADCAST, SIM_SECOND_CALLER, NULL);
  for (int i = 0; i < 50; i++) {
    sim_restart(late);
    g_assert_cmpint(sim_run_until_heard(late, pair.caller, 300 * SV_MS), <, SV_NEVER);
    sim_run(pair.world, i * 17 * SV_MS);
  }
  assert_undisturbed(&pair);
}

static bool is_from_sender(void *sender, const SimDatagram *datagram) {
  g_assert_true(sv_address_equal(&datagram->from, sender));
  return true;
}

static void keys_change_with_no_way_back(void) {
  g_auto(Pair) pair = pair_connected(BROADCAST);
  set_filter(pair.world, is_from_sender, &pair.caller->address);
  sim_run(pair.world, 100 * SV_SECOND);
  g_assert_cmpuint(sv_peer_receiver(pair.listener->line, 0)->stats.keys, >, 90);
  g_assert_cmpuint(sim_refused(pair.listener), ==, 0);
}

/* The audit fails on a packet that is heard twice. */
static void a_recording_does_not_play_again(void) {
  g_auto(Pair) pair = pair_new(BROADCAST);
  g_autoptr(GPtrArray) tape = g_ptr_array_new_with_free_func(g_free);
  set_filter(pair.world, record, tape);
  pair_start(&pair);
  sim_run(pair.world, 3 * SV_SECOND);
  set_filter(pair.world, NULL, NULL);
  for (int restarts = 0; restarts < 2; restarts++) {
    sim_stop(pair.caller, false);
    sim_run(pair.world, 15 * SV_SECOND);
    uint64_t heard = pair.listener->heard;
    replay(pair.world, tape);
    sim_run(pair.world, 4 * SV_SECOND);
    g_assert_cmpuint(pair.listener->heard, ==, heard);
    g_assert_cmpint(sim_state(pair.listener), ==, SV_LINK_LOST);
    sim_start(pair.caller);
    assert_speech_within(&pair, 300 * SV_MS);
  }
}

static void hang_up_reaches_the_listeners_and_the_next_talker_need_not_wait(void) {
  g_auto(Pair) pair = pair_connected(BROADCAST);
  SvSender *sender = sv_peer_sender(pair.caller->line, 0);
  pair.caller->talks = false;
  sv_sender_hang_up(sender, sim_clock(pair.caller));
  sim_tick(pair.caller);
  sim_run(pair.world, 200 * SV_MS);
  g_assert_cmpint(sender->talk, ==, SV_HUNG_UP);
  g_assert_cmpuint(pair.listener->ended, ==, 1);
  g_assert_cmpuint(pair.listener->heard, ==, pair.caller->sealed);
  pair.caller->talks = true;
  sim_restart(pair.caller);
  assert_speech_within(&pair, 100 * SV_MS);
}

static void a_listener_does_not_wait_to_speak_or_hang_up(void) {
  g_auto(Pair) pair = pair_connected(BROADCAST);
  SvSender *sender = sv_peer_sender(pair.listener->line, 0);
  sim_set_caps(pair.listener, SIM_PCMU);
  g_assert_cmpint(sv_sender_seal(sender, &(SvPacket){0}, false, 0), ==, SV_SEAL_NO_LINK);
  sv_sender_hang_up(sender, sim_clock(pair.listener));
  g_assert_cmpint(sender->talk, ==, SV_HUNG_UP);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/broadcast/late-joiners", late_joiners_hear_within_half_a_second);
  g_test_add_func("/broadcast/keys-change-with-no-way-back", keys_change_with_no_way_back);
  g_test_add_func("/broadcast/a-recording-does-not-play-again", a_recording_does_not_play_again);
  g_test_add_func("/broadcast/hang-up",
                  hang_up_reaches_the_listeners_and_the_next_talker_need_not_wait);
  g_test_add_func("/broadcast/listener-does-not-wait",
                  a_listener_does_not_wait_to_speak_or_hang_up);
  return g_test_run();
}
