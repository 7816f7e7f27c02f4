/* What has gone wrong for users of similar products, on virtual time. */
#include "unit/link/pair.h"

static void late_receiver_after_three_wraps(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.listener->talks = false;
  sim_start(pair.caller);
  sim_run(pair.world, (3 * 65536 + 100) * SIM_FRAME);
  g_assert_cmpuint(pair.caller->sealed, ==, 0);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_NO_ANSWER], <, 20);
  sim_start(pair.listener);
  assert_speech_within(&pair, SV_SECOND);
}

static bool drop_first_media(void *left, const SimDatagram *datagram) {
  return !is_media(datagram) || (*(int *)left)-- <= 0;
}

static void wrap_among_lost_first_packets(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  pair.listener->talks = pair.caller->talks = false;
  sim_restart(pair.caller);
  sim_run(pair.world, SV_SECOND);
  int left = 5;
  pair.listener->heard = pair.caller->sealed = 0;
  set_filter(pair.world, drop_first_media, &left);
  sim_set_caps(pair.caller, SIM_PCMU);
  sim_run(pair.world, 100 * SV_MS);
  pair.caller->sequence = 65533;
  pair.caller->talks = true;
  sim_run(pair.world, 3 * SV_SECOND);
  pair.caller->talks = false;
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpuint(pair.caller->sealed, >, 140);
  g_assert_cmpuint(pair.listener->heard, ==, pair.caller->sealed - 5);
}

/* The audit fails on a nonce that repeats. */
static void sequence_going_backwards(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  for (int i = 0; i < 20; i++) {
    pair.caller->sequence -= 30;
    sim_run(pair.world, 300 * SV_MS);
  }
  assert_undisturbed(&pair);
}

static void restart_with_the_clock_at_1970(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  for (int i = 0; i < 16; i++) {
    SimNode *node = i % 2 ? pair.caller : pair.listener;
    sim_stop(node, false);
    node->clock_offset = -pair.world->now;
    sim_start(node);
    assert_speech_within(&pair, SV_SECOND);
    sim_run(pair.world, i * 137 * SV_MS);
  }
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_BUSY], ==, 0);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_SECOND_CALLER], ==, 0);
}

static void outage(gconstpointer data) {
  int seconds = GPOINTER_TO_INT(data);
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  pair.world->network.faults.loss = 1;
  sim_run(pair.world, seconds * SV_SECOND + 50 * SV_MS);
  bool lost = seconds >= 10;
  uint64_t sealed = pair.caller->sealed;
  sim_run(pair.world, 50 * SV_MS);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    const SvLinkCounters *counters = sim_counters(node);
    g_assert_cmpint(sim_state(node), ==, lost ? SV_LINK_LOST : SV_LINK_INTERRUPTED);
    g_assert_cmpuint(node->notices[SV_NOTICE_LOST], ==, lost);
    g_assert_cmpint(counters->keys_made == counters->keys_wiped, ==, lost);
    g_assert_cmpuint(node->ended, ==, 0);
  }
  g_assert_cmpint(pair.caller->sealed == sealed, ==, lost);
  pair.world->network.faults.loss = 0;
  assert_speech_within(&pair, lost ? SV_SECOND : 10 * SV_MS + 2 * SIM_FRAME);
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpint(sim_state(pair.caller), ==, SV_LINK_SECURED);
  g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 1 + lost);
  g_assert_cmpuint(pair.listener->peers_left + pair.caller->peers_left, ==, lost ? 2 : 0);
}

static GPtrArray *record_a_call(Pair *pair) {
  GPtrArray *tape = g_ptr_array_new_with_free_func(g_free);
  set_filter(pair->world, record, tape);
  pair_start(pair);
  sim_run(pair->world, 3 * SV_SECOND);
  set_filter(pair->world, NULL, NULL);
  sim_stop(pair->caller, false);
  sim_run(pair->world, 100 * SV_MS);
  sim_restart(pair->listener);
  return tape;
}

/* The audit fails on a packet that is heard twice. */
static void earlier_call_arrives_first(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  g_autoptr(GPtrArray) tape = record_a_call(&pair);
  replay(pair.world, tape);
  sim_run(pair.world, 200 * SV_MS);
  sim_start(pair.caller);
  assert_speech_within(&pair, 100 * SV_MS);
  pair.listener->longest_gap = pair.caller->longest_gap = 0;
  sim_run(pair.world, 4 * SV_SECOND);
  assert_undisturbed(&pair);
  g_assert_cmpuint(sim_refused(pair.listener), >, 140);
}

static void whole_call_replayed(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  g_autoptr(GPtrArray) tape = record_a_call(&pair);
  uint64_t heard = pair.listener->heard;
  replay(pair.world, tape);
  sim_run(pair.world, 5 * SV_SECOND);
  g_assert_cmpuint(pair.listener->heard, ==, heard);
  g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 0);
  g_assert_cmpuint(sim_refused(pair.listener), >, 140);
}

static bool pass_only_media(void *user G_GNUC_UNUSED, const SimDatagram *datagram) {
  return is_media(datagram);
}

static void control_lost_for_five_rounds(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  SvSender *sender = sv_peer_sender(pair.caller->line, 0);
  set_filter(pair.world, pass_only_media, NULL);
  sim_run(pair.world, 100 * SV_MS);
  uint64_t epoch = sender->epoch;
  sim_run(pair.world, 6 * SV_SECOND);
  g_assert_cmpuint(sender->epoch, ==, epoch);
  g_assert_cmpuint(sim_counters(pair.caller)->failed_rounds, >=, 4);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_REKEY_STALLED], ==, 1);
  set_filter(pair.world, NULL, NULL);
  sim_run(pair.world, 500 * SV_MS);
  g_assert_cmpuint(sender->epoch, >, epoch);
  assert_undisturbed(&pair);
}

static void control_lost_for_good(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  set_filter(pair.world, pass_only_media, NULL);
  sim_run(pair.world, 9900 * SV_MS);
  assert_undisturbed(&pair);
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_cmpint(sim_state(pair.caller), ==, SV_LINK_LOST);
  g_assert_nonnull(strstr(pair.caller->last_text, "does not answer"));
}

static bool count_delivered_media(void *user, const SimDatagram *datagram) {
  Pair *pair = user;
  if (sim_chance(&pair->world->network, 0.01))
    return false;
  pair->caller->heard += is_media(datagram);
  return true;
}

static void thousand_rekeys(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.caller->settings.repair = SV_REPAIR_OFF;
  pair.listener->talks = false;
  pair.world->network.faults = (SimFaults){.delay = 20 * SV_MS, .jitter = 10 * SV_MS};
  pair_start(&pair);
  pair.caller->talks = false;
  sim_run(pair.world, 100 * SV_MS);
  /* The caller hears nothing, so its count serves for the media that the path delivers. */
  pair.listener->heard = 0;
  pair.caller->talks = true;
  set_filter(pair.world, count_delivered_media, &pair);
  while (sim_counters(pair.caller)->rounds < 1000)
    sim_run(pair.world, SV_SECOND);
  pair.caller->talks = false;
  sim_run(pair.world, 100 * SV_MS);
  g_assert_cmpuint(pair.listener->heard, ==, pair.caller->heard);
  g_assert_cmpuint(sim_refused(pair.listener), ==, 0);
  g_assert_cmpint(pair.world->now, <, 1030 * SV_SECOND);
  g_assert_cmpint(pair.world->now, >, 970 * SV_SECOND);
}

static void plain_rtp_and_empty_datagrams(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  uint8_t plain[172] = {0x80};
  uint64_t dropped = sim_counters(pair.listener)->datagrams_dropped;
  for (int i = 0; i < 100; i++)
    inject(pair.world, &pair.caller->address, &pair.listener->address, plain, i % 2 * sizeof plain,
           i * 10 * SV_MS);
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_cmpuint(sim_counters(pair.listener)->datagrams_dropped, ==, dropped + 100);
  assert_undisturbed(&pair);
}

static void every_cut_and_flip_changes_nothing(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  g_autoptr(GPtrArray) tape = g_ptr_array_new_with_free_func(g_free);
  set_filter(pair.world, record, tape);
  pair_start(&pair);
  sim_run(pair.world, 1300 * SV_MS);
  set_filter(pair.world, NULL, NULL);
  for (guint i = 0; i < tape->len; i++) {
    SimDatagram *old = tape->pdata[i];
    for (size_t at = 0; at < old->size; at++) {
      inject(pair.world, &old->from, &old->to, old->data, at, 0);
      old->data[at] ^= 1 << at % 8;
      inject(pair.world, &old->from, &old->to, old->data, old->size, 0);
      old->data[at] ^= 1 << at % 8;
      sim_run(pair.world, 100 * SV_US);
    }
  }
  assert_undisturbed(&pair);
}

static void everything_bounces_back(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.world->network.faults.bounces = 1;
  sim_start(pair.caller);
  sim_run(pair.world, 5 * SV_SECOND);
  g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 0);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_OWN_MESSAGE], >, 0);
  sim_start(pair.listener);
  assert_speech_within(&pair, SV_SECOND);
  sim_run(pair.world, 5 * SV_SECOND);
  assert_undisturbed(&pair);
  g_assert_cmpuint(pair.caller->last_talker, ==, pair.listener->talker);
}

static void caller_changes_address(void) {
  for (int way = 0; way < 3; way++) {
    g_auto(Pair) pair = pair_new(KEY_FILE);
    pair.listener->talks = way != 1;
    pair.caller->talks = way != 2;
    pair_start(&pair);
    for (int move = 0; move < 20; move++) {
      sim_run(pair.world, 2 * SV_SECOND + move * 31 * SV_MS);
      pair.caller->address.port++;
      pair.caller->address.ip[14] += move % 2;
    }
    sim_run(pair.world, SV_SECOND);
    assert_speech_within(&pair, 2 * SIM_FRAME);
    g_assert_cmpint(pair.caller->longest_gap, <, 401 * SV_MS);
    g_assert_cmpint(pair.listener->longest_gap, <=, SIM_FRAME + SV_MS);
    g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 1);
  }
}

static const SvAddress elsewhere = {.ip = {0x20, 1, 0x0d, 0xb8, 9}, .port = 9};

/* Delivers a copy of the caller's control messages first, from another address. */
static bool race_from_elsewhere(void *user, const SimDatagram *datagram) {
  Pair *pair = user;
  if (datagram->data[0] == SV_CONTROL_BYTE &&
      sv_address_equal(&datagram->from, &pair->caller->address))
    inject(pair->world, &elsewhere, &datagram->to, datagram->data, datagram->size, 0);
  g_assert_false(is_media(datagram) && sv_address_equal(&datagram->to, &elsewhere));
  return true;
}

static void raced_copies_do_not_move_the_call(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  set_filter(pair.world, race_from_elsewhere, &pair);
  sim_run(pair.world, 5 * SV_SECOND);
  assert_undisturbed(&pair);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/faults/late-receiver-after-three-wraps", late_receiver_after_three_wraps);
  g_test_add_func("/faults/wrap-among-lost-first-packets", wrap_among_lost_first_packets);
  g_test_add_func("/faults/sequence-going-backwards", sequence_going_backwards);
  g_test_add_func("/faults/restart-with-the-clock-at-1970", restart_with_the_clock_at_1970);
  g_test_add_data_func("/faults/outage/1s", GINT_TO_POINTER(1), outage);
  g_test_add_data_func("/faults/outage/5s", GINT_TO_POINTER(5), outage);
  g_test_add_data_func("/faults/outage/60s", GINT_TO_POINTER(60), outage);
  g_test_add_func("/faults/earlier-call-arrives-first", earlier_call_arrives_first);
  g_test_add_func("/faults/whole-call-replayed", whole_call_replayed);
  g_test_add_func("/faults/control-lost-for-five-rounds", control_lost_for_five_rounds);
  g_test_add_func("/faults/control-lost-for-good", control_lost_for_good);
  g_test_add_func("/faults/thousand-rekeys", thousand_rekeys);
  g_test_add_func("/faults/plain-rtp-and-empty-datagrams", plain_rtp_and_empty_datagrams);
  g_test_add_func("/faults/every-cut-and-flip", every_cut_and_flip_changes_nothing);
  g_test_add_func("/faults/everything-bounces-back", everything_bounces_back);
  g_test_add_func("/faults/caller-changes-address", caller_changes_address);
  g_test_add_func("/faults/raced-copies-do-not-move-the-call", raced_copies_do_not_move_the_call);
  return g_test_run();
}
