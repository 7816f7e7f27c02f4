/* Epochs, formats, reports and hang-up. */
#include "unit/link/pair.h"

#define PCMA "application/x-rtp, clock-rate=(int)8000, encoding-name=(string)PCMA"

static SvSealResult seal_one(SimNode *node, SvLabel *label) {
  uint8_t room[64] = {0};
  SvPacket packet = {room + 4, 1};
  SvSealResult result =
      sv_sender_seal(sv_peer_sender(node->line, 0), &packet, false, sim_clock(node));
  if (result == SV_SEALED)
    g_assert_true(node->suite.cipher->read_label(&node->suite, packet.data, packet.size, label));
  return result;
}

static void half_used_counter_forces_a_round(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.caller->settings.rekey_interval = 3600 * SV_SECOND;
  pair_start(&pair);
  SvSender *sender = sv_peer_sender(pair.caller->line, 0);
  sender->counter += SV_MAX_EPOCH_PACKETS / 2 - 200;
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_cmpuint(sender->epoch, ==, 0);
  sim_run(pair.world, 3 * SV_SECOND);
  g_assert_cmpuint(sender->epoch, ==, 1);
  assert_undisturbed(&pair);
}

static void spent_counter_stops_media(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  SvSender *sender = sv_peer_sender(pair.caller->line, 0);
  SvLabel label = {0};
  sender->counter = sender->base + SV_MAX_EPOCH_PACKETS - 1;
  g_assert_cmpint(seal_one(pair.caller, &label), ==, SV_SEALED);
  g_assert_cmpuint(label.index, ==, SV_MAX_EPOCH_PACKETS - 1);
  g_assert_cmpint(seal_one(pair.caller, &label), ==, SV_SEAL_KEY_COMING);
  sim_run(pair.world, 300 * SV_MS);
  assert_speech_within(&pair, 2 * SIM_FRAME);
}

static void keys_outlive_their_use_by_five_seconds(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  SvReceiver *receiver = sv_peer_receiver(pair.listener->line, 0);
  uint64_t epoch = receiver->playing_epoch;
  while (receiver->playing_epoch == epoch)
    sim_run(pair.world, SV_MS);
  sim_run(pair.world, 4990 * SV_MS);
  g_assert_true(sv_receiver_holds(receiver, epoch));
  sim_run(pair.world, 20 * SV_MS);
  g_assert_false(sv_receiver_holds(receiver, epoch));
}

static void rekeying_goes_on_in_silence(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  pair.caller->talks = pair.listener->talks = false;
  sim_run(pair.world, 100 * SV_SECOND);
  const SvLinkCounters *counters = sim_counters(pair.listener);
  g_assert_cmpuint(counters->rounds, >, 90);
  g_assert_cmpuint(counters->keys_made - counters->keys_wiped, <=, 10);
  assert_undisturbed(&pair);
}

static void new_caps_force_a_round(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.caller->settings.rekey_interval = 3600 * SV_SECOND;
  pair_start(&pair);
  SvReceiver *receiver = sv_peer_receiver(pair.listener->line, 0);
  g_assert_cmpstr(receiver->format->caps, ==, SIM_PCMU);
  sim_set_caps(pair.caller, PCMA);
  sim_run(pair.world, 100 * SV_MS);
  g_assert_cmpstr(receiver->format->caps, ==, PCMA);
  g_assert_cmpuint(receiver->playing_epoch, ==, 1);
}

static void other_cipher_is_named_and_never_used(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.listener->talks = false;
  g_assert_true(sv_suite_parse("boat suite=chacha20-poly1305", &pair.caller->suite));
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 4 * SV_SECOND);
  g_assert_cmpuint(pair.listener->heard + sim_counters(pair.listener)->keys_made, ==, 0);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(node->notices[SV_NOTICE_OTHER_CIPHER], ==, 1);
    g_assert_nonnull(strstr(node->last_text, "chacha20"));
  }
}

static bool drop_media(void *user G_GNUC_UNUSED, const SimDatagram *datagram) {
  return !is_media(datagram);
}

static void missing_media_is_named(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  pair.listener->talks = false;
  sim_run(pair.world, 10 * SV_SECOND);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_NO_MEDIA], ==, 0);
  set_filter(pair.world, drop_media, NULL);
  sim_run(pair.world, 6 * SV_SECOND);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(node->notices[SV_NOTICE_NO_MEDIA], ==, 1);
    g_assert_cmpuint(node->notices[SV_NOTICE_INTERRUPTED], ==, 0);
  }
}

static void a_peer_leaves_by_a_goodbye_or_a_restart(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  sim_restart(pair.listener);
  assert_speech_within(&pair, SV_SECOND);
  g_assert_cmpuint(pair.caller->peers_left, ==, 1);
  g_assert_cmpuint(pair.listener->peers_left, ==, 0);
  sim_stop(pair.caller, true);
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpuint(pair.listener->peers_left, ==, 1);
}

static bool pass_media_to(void *address, const SimDatagram *datagram) {
  return is_media(datagram) && sv_address_equal(&datagram->to, address);
}

static void packets_without_a_tag_prove_nothing(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  g_assert_true(sv_suite_parse("tea auth=none", &pair.caller->suite));
  pair.listener->suite = pair.caller->suite;
  pair_start(&pair);
  set_filter(pair.world, pass_media_to, &pair.listener->address);
  sim_run(pair.world, 2 * SV_SECOND);
  g_assert_cmpint(pair.world->now - pair.listener->last_heard, <=, SIM_FRAME);
  g_assert_cmpint(sim_state(pair.listener), ==, SV_LINK_INTERRUPTED);
}

static void rounds_measure_the_path(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  SvSender *sender = sv_peer_sender(pair.caller->line, 0);
  SvReceiver *receiver = sv_peer_receiver(pair.listener->line, 0);
  pair.world->network.faults = (SimFaults){.delay = 35 * SV_MS};
  SvTime arrival = sim_clock(pair.listener) + 35 * SV_MS;
  sender->mark = (SvMark){true, 7, 1234, sim_clock(pair.caller)};
  sim_run(pair.world, 3 * SV_SECOND);
  g_assert_cmpuint(receiver->sync.rtp_timestamp, ==, 1234);
  g_assert_cmpint(receiver->sync.round_trip, ==, 70 * SV_MS);
  g_assert_cmpint(receiver->sync.arrival, ==, arrival);

  pair.world->network.faults = (SimFaults){.delay = 35 * SV_MS, .jitter = 15 * SV_MS, .loss = 0.1};
  pair.caller->reported_packets = 0;
  sim_run(pair.world, 200 * SV_SECOND);
  double expected = (double)pair.caller->reported_packets;
  g_assert_cmpfloat_with_epsilon(expected, 10000, 100);
  g_assert_cmpfloat_with_epsilon(pair.caller->reported_losses / expected, 0.1, 0.015);
  /* The mean distance of two even draws from 15 ms is 5 ms. */
  g_assert_cmpfloat_with_epsilon((double)pair.caller->report.jitter, 5 * SV_MS, 2.5 * SV_MS);
}

static void loss_is_seen_without_an_index(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  g_assert_true(sv_suite_parse("boatsrtp", &pair.caller->suite));
  if (pair.caller->suite.cipher->missing) {
    g_test_skip(pair.caller->suite.cipher->missing);
    return;
  }
  pair.listener->suite = pair.caller->suite;
  pair_start(&pair);
  pair.world->network.faults.loss = 0.1;
  sim_run(pair.world, 200 * SV_SECOND);
  const SvMeter *meter = &sv_peer_receiver(pair.listener->line, 0)->meter;
  g_assert_cmpfloat_with_epsilon((double)(meter->received - meter->repaired) / meter->expected, 0.9,
                                 0.015);
  g_assert_cmpfloat_with_epsilon((double)meter->received / meter->expected, 1, 0.002);
}

static void hang_up(SimNode *node) {
  node->talks = false;
  sv_sender_hang_up(sv_peer_sender(node->line, 0), sim_clock(node));
  sim_tick(node);
}

static void hang_up_waits_for_the_last_packets(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  pair.world->network.faults.delay = 200 * SV_MS;
  sim_run(pair.world, 100 * SV_MS);
  pair.world->network.faults.delay = SV_MS;
  hang_up(pair.caller);
  sim_run(pair.world, 5 * SV_MS);
  g_assert_cmpint(sv_peer_sender(pair.caller->line, 0)->talk, ==, SV_HUNG_UP);
  sim_stop(pair.caller, true);
  while (pair.listener->ended == 0)
    sim_run(pair.world, SV_MS);
  g_assert_cmpuint(pair.listener->heard, ==, pair.caller->sealed);
  g_assert_cmpint(pair.world->now - pair.listener->last_heard, <=, SV_MS);
  sim_run(pair.world, 20 * SV_SECOND);
  g_assert_cmpuint(pair.listener->ended, ==, 1);
  g_assert_cmpint(sim_state(pair.listener), ==, SV_LINK_WAITING);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_LOST], ==, 0);
}

static void hang_up_is_repeated_for_a_second(void) {
  for (int heals = 0; heals < 2; heals++) {
    g_auto(Pair) pair = pair_connected(KEY_FILE);
    const SvSender *sender = sv_peer_sender(pair.caller->line, 0);
    pair.world->network.faults.loss = 1;
    sim_run(pair.world, 100 * SV_MS);
    hang_up(pair.caller);
    sim_run(pair.world, 750 * SV_MS);
    g_assert_cmpint(sender->talk, ==, SV_HANGING_UP);
    pair.world->network.faults.loss = !heals;
    sim_run(pair.world, 251 * SV_MS);
    g_assert_cmpint(sender->talk, ==, SV_HUNG_UP);
    sim_run(pair.world, SV_SECOND);
    g_assert_cmpuint(pair.listener->ended, ==, heals);
  }
}

static void a_slow_heartbeat_at_one_end_is_no_silence(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  pair.listener->talks = false;
  pair.listener->settings.heartbeat_interval = 5 * SV_SECOND;
  pair.caller->settings.rekey_interval = 60 * SV_SECOND;
  pair_start(&pair);
  pair.caller->talks = false;
  sim_run(pair.world, 100 * SV_SECOND);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_INTERRUPTED], ==, 0);
  assert_undisturbed(&pair);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/streams/half-used-counter-forces-a-round", half_used_counter_forces_a_round);
  g_test_add_func("/streams/spent-counter-stops-media", spent_counter_stops_media);
  g_test_add_func("/streams/keys-outlive-their-use-by-5s", keys_outlive_their_use_by_five_seconds);
  g_test_add_func("/streams/rekeying-goes-on-in-silence", rekeying_goes_on_in_silence);
  g_test_add_func("/streams/new-caps-force-a-round", new_caps_force_a_round);
  g_test_add_func("/streams/other-cipher-is-never-used", other_cipher_is_named_and_never_used);
  g_test_add_func("/streams/missing-media-is-named", missing_media_is_named);
  g_test_add_func("/streams/a-peer-leaves", a_peer_leaves_by_a_goodbye_or_a_restart);
  g_test_add_func("/streams/no-tag-proves-nothing", packets_without_a_tag_prove_nothing);
  g_test_add_func("/streams/rounds-measure-the-path", rounds_measure_the_path);
  g_test_add_func("/streams/loss-is-seen-without-an-index", loss_is_seen_without_an_index);
  g_test_add_func("/streams/hang-up-waits-for-the-last-packets",
                  hang_up_waits_for_the_last_packets);
  g_test_add_func("/streams/hang-up-is-repeated-for-a-second", hang_up_is_repeated_for_a_second);
  g_test_add_func("/streams/slow-heartbeat-at-one-end", a_slow_heartbeat_at_one_end_is_no_silence);
  return g_test_run();
}
