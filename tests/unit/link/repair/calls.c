/* Whole calls through loss: what is heard, how late, and at what cost. */
#include "unit/link/trial/trial.h"

static const Path BURSTY = {.one_way_ms = 15, .jitter_ms = 6, .loss = 0.15, .burst_ms = 100};
static const Path LONG = {.one_way_ms = 280, .jitter_ms = 10, .loss = 0.15, .burst_ms = 60};
enum { SECONDS = 30, SETTLED = 5 };

static Outcome outcome;

static Summary run(Trial trial) {
  trial.seconds = trial.seconds ? trial.seconds : SECONDS;
  trial_run(&trial, &outcome);
  Summary summary = trial_summary(&outcome, SETTLED, trial.seconds - 2);
  g_assert_cmpint(summary.heard_twice, ==, 0);
  return summary;
}

static void a_clean_path_costs_nothing(void) {
  Trial trial = {.path = {.one_way_ms = 20, .jitter_ms = 10}, .both_talk = true, .plays = true};
  Summary with = run(trial);
  SvTime delay = outcome.playout.mean_delay;
  trial.repair = SV_REPAIR_OFF;
  Summary without = run(trial);
  g_assert_cmpfloat(with.forth_kbps, ==, without.forth_kbps);
  g_assert_cmpfloat(with.back_kbps, ==, without.back_kbps);
  g_assert_cmpint(delay, ==, outcome.playout.mean_delay);
}

static void bursts_are_made_whole(void) {
  for (int i = 0; i < 8; i++) {
    Trial trial = {.path = BURSTY, .seed = i, .both_talk = i & 1, .by_other_port = i & 2};
    Summary call = run(trial);
    g_assert_cmpfloat(call.repaired, >, 0.05);
    g_assert_cmpfloat(call.lost, ==, 0);
    g_assert_cmpfloat(call.forth_kbps, <, trial.both_talk ? 105 : 84);
  }
  g_assert_cmpfloat(run((Trial){.path = BURSTY, .repair = SV_REPAIR_OFF}).lost, >, 0.05);
}

/* Without a guess, the first packet of a gap would come a round trip after the gap's end. */
static void a_gap_is_mended_as_it_ends(void) {
  enum { SLOTS = 1000, ONE_WAY = 60, GAP_SLOTS = 10, EVERY = 100 };
  float delays[SLOTS];
  for (int slot = 0; slot < SLOTS; slot++)
    delays[slot] = slot > EVERY && slot % EVERY < GAP_SLOTS ? -1 : ONE_WAY;
  run((Trial){.path = {.trace = delays, .trace_slots = SLOTS}, .seconds = 20, .plays = true});
  int gap_ms = GAP_SLOTS * WIRE_SLOT_MS;
  g_assert_cmpint(outcome.spoken[16].first_repair_ms, <=, 20 + gap_ms + ONE_WAY + 20);
  g_assert_cmpint(outcome.spoken[16].heard, ==, outcome.spoken[16].packets);
}

static void every_cipher_with_a_tag_is_repaired(void) {
  for (const SvCipher *const *cipher = sv_ciphers; *cipher; cipher++) {
    SvSuite suite = sv_suite_default(*cipher);
    /* E2VoIP2 opens nothing of a group without its first packet, so parity has little to go on. */
    int ways = g_str_equal(suite.cipher->name, "e2voip") ? 1 : 2;
    for (int ahead = 0; ahead < ways && !suite.cipher->missing; ahead++) {
      Summary call = run((Trial){.path = {.one_way_ms = 15, .loss = 0.1},
                                 .repair = ahead ? SV_REPAIR_AHEAD : SV_REPAIR_AUTO,
                                 .suite = &suite,
                                 .seconds = 15});
      g_test_message("%s: %.3f lost", suite.cipher->name, call.lost);
      if (sv_suite_authenticates(&suite))
        g_assert_cmpfloat(call.lost, <, 0.01);
      else
        g_assert_cmpfloat(call.repaired, ==, 0);
    }
  }
}

static void a_long_path_gets_parity(void) {
  for (int i = 0; i < 4; i++) {
    Summary call = run((Trial){.path = LONG, .seed = i, .by_other_port = i & 1, .seconds = 60});
    g_assert_cmpfloat(call.lost, <, 0.05);
    g_assert_cmpfloat(call.forth_kbps, <, i & 1 ? 125 : 116);
    g_assert_cmpfloat(call.back_kbps, <, 8);
  }
  Summary light = run((Trial){.path = {.one_way_ms = 280, .loss = 0.02}, .seconds = 60});
  g_assert_cmpfloat(light.lost, <, 0.003);
  g_assert_cmpfloat(light.forth_kbps, <, 100);
}

static void a_broadcast_can_send_ahead(void) {
  Trial trial = {.path = {.one_way_ms = 5, .loss = 0.1}, .broadcast = true};
  g_assert_cmpfloat(run(trial).lost, >, 0.07);
  trial.repair = SV_REPAIR_AHEAD;
  Summary call = run(trial);
  g_assert_cmpfloat(call.lost, <, 0.003);
  g_assert_cmpfloat(call.back_kbps, ==, 0);
}

static void a_masquerade_keeps_its_pattern(void) {
  /* In a silence of 400 ms the caller would dial, which no cell hides. */
  Path path = {.one_way_ms = 15, .loss = 0.15, .burst_ms = 30};
  Summary call = run((Trial){.path = path, .masquerade = true, .both_talk = true});
  g_assert_cmpfloat(call.lost, <, 0.01);
  for (int second = SETTLED; second < SECONDS; second++) {
    g_assert_cmpint(outcome.forth[second].datagrams, ==, 1000 / SV_USUAL_CELL_MS);
    g_assert_cmpint(outcome.forth[second].bytes, ==,
                    outcome.forth[second].datagrams * (SV_USUAL_CELL + SV_UDP_OVERHEAD));
  }
}

static void delay_and_rate_return_when_the_loss_ends(void) {
  for (int i = 0; i < 4; i++) {
    Trial trial = {
        .path = i & 1 ? LONG : BURSTY, .seed = i, .seconds = 65, .both_talk = true, .plays = true};
    trial.path.loss_from_ms = 10000;
    trial.path.loss_until_ms = 40000;
    run(trial);
    g_assert_cmpint(outcome.spoken[38].playout_ms, >, outcome.spoken[8].playout_ms + 60);
    g_assert_cmpint(outcome.spoken[59].playout_ms, <, outcome.spoken[8].playout_ms + 15);
    g_assert_cmpfloat(trial_summary(&outcome, 59, 64).forth_kbps, <,
                      trial_summary(&outcome, 4, 9).forth_kbps + 1);
  }
}

static void short_gaps_that_recur_are_soon_covered(void) {
  enum { SLOTS = 1500, ONE_WAY = 15, FIRST = 400, GAP_SLOTS = 2 };
  float delays[SLOTS];
  for (int every = 50; every <= 200; every += 50) {
    for (int slot = 0; slot < SLOTS; slot++)
      delays[slot] = slot >= FIRST && (slot - FIRST) % every < GAP_SLOTS ? -1 : ONE_WAY;
    run((Trial){.path = {.trace = delays, .trace_slots = SLOTS}, .plays = true});
    g_assert_cmpuint(outcome.playout.interruptions, <=, 2);
  }
}

/* The far parity comes 160 ms after its packet. Less misses it, and more gains next to nothing. */
static void delay_on_a_long_path_is_what_parity_needs(void) {
  for (int seed = 0; seed < 8; seed++) {
    run((Trial){.path = LONG, .seed = seed, .seconds = 60, .plays = true});
    int fitting = 0;
    for (int second = 15; second < 55; second++)
      fitting +=
          outcome.spoken[second].playout_ms >= 160 && outcome.spoken[second].playout_ms < 200;
    g_assert_cmpint(fitting, >=, 36);
  }
}

static void a_fade_is_heard_whole_and_its_delay_is_given_back(void) {
  Trial trial = {.path = {.one_way_ms = 15, .loss = 1, .loss_from_ms = 8000, .loss_until_ms = 9700},
                 .seconds = 30,
                 .plays = true};
  g_assert_cmpfloat(run(trial).lost, ==, 0);
  g_assert_cmpuint(outcome.playout.dropped, ==, 0);
  g_assert_cmpint(outcome.spoken[13].playout_ms, <, 50);
  g_assert_cmpint(outcome.spoken[29].playout_ms, <, 50);
}

static void a_long_outage_is_not_played_late(void) {
  Trial trial = {
      .path = {.one_way_ms = 15, .loss = 1, .loss_from_ms = 8000, .loss_until_ms = 11000},
      .seconds = 15,
      .plays = true};
  run(trial);
  g_assert_cmpint(trial_summary(&outcome, 8, 13).slowest_ms, <, 100);
  g_assert_cmpint(outcome.spoken[11].playout_ms, <, 50);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/repair/clean", a_clean_path_costs_nothing);
  g_test_add_func("/repair/bursts", bursts_are_made_whole);
  g_test_add_func("/repair/guess", a_gap_is_mended_as_it_ends);
  g_test_add_func("/repair/ciphers", every_cipher_with_a_tag_is_repaired);
  g_test_add_func("/repair/long-path", a_long_path_gets_parity);
  g_test_add_func("/repair/broadcast", a_broadcast_can_send_ahead);
  g_test_add_func("/repair/masquerade", a_masquerade_keeps_its_pattern);
  g_test_add_func("/repair/loss-ends", delay_and_rate_return_when_the_loss_ends);
  g_test_add_func("/repair/recurring-gaps", short_gaps_that_recur_are_soon_covered);
  g_test_add_func("/repair/parity-reach", delay_on_a_long_path_is_what_parity_needs);
  g_test_add_func("/repair/fade", a_fade_is_heard_whole_and_its_delay_is_given_back);
  g_test_add_func("/repair/outage", a_long_outage_is_not_played_late);
  return g_test_run();
}
