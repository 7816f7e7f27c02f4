/* Whole calls through bottlenecks, and through what only looks like one. */
#include "unit/link/trial/trial.h"

enum { SEEDS = 2, SETTLED = 10 };

static Outcome outcome;

static Summary run(Trial trial, int from_second) {
  trial_run(&trial, &outcome);
  return trial_summary(&outcome, from_second, trial.seconds - 2);
}

static void repair_does_not_feed_a_queue(void) {
  static const int rates[] = {20000, 32000, 50000, 80000, 200000};
  for (int i = 0; i < 8 * (int)G_N_ELEMENTS(rates); i++) {
    Trial trial = {.path = {.one_way_ms = 20,
                            .rate = rates[i / 8],
                            .buffer_bytes = i & 1 ? 600 : 30000,
                            .loss = i & 2 ? 0.1 : 0},
                   .both_talk = i & 4,
                   .seconds = 40,
                   .seed = i};
    Summary call = run(trial, SETTLED);
    g_test_message("%d: %.3f overflowed, %.3f waited long", i, call.overflowed, call.long_waits);
    g_assert_cmpfloat(call.overflowed, <, 0.02);
    /* At 20 kbit/s, two datagrams ahead are a wait of 100 ms. */
    g_assert_cmpfloat(call.long_waits, <, trial.path.rate> 20000 ? 0.08 : 0.25);
    g_assert_cmpfloat(call.forth_kbps * 1000, >, 0.5 * MIN(trial.path.rate, 58000));
    g_assert_cmpuint(outcome.notices[SV_NOTICE_LOST] + outcome.notices[SV_NOTICE_PATH_TOO_THIN], ==,
                     0);
  }
}

static void frames_grow_and_rounds_thin_on_a_thin_link(void) {
  Trial trial = {.path = {.one_way_ms = 20, .rate = 20000, .buffer_bytes = 30000}, .seconds = 40};
  g_assert_cmpfloat(run(trial, SETTLED).lost, ==, 0);
  g_assert_cmpint(outcome.spoken[39].frame_ms, ==, 60);
  g_assert_cmpuint(outcome.rounds, <, 15);
  trial.frame_ms = 60;
  g_assert_cmpint(run(trial, SETTLED).longest_queue_ms, <, 250);
}

static void the_post_quantum_exchange_leaves_no_queue_on_a_thin_link(void) {
  Trial trial = {.path = {.one_way_ms = 20, .rate = 20000, .buffer_bytes = 30000},
                 .frame_ms = 60,
                 .post_quantum = true,
                 .seconds = 40};
  g_assert_cmpint(run(trial, SETTLED).longest_queue_ms, <, 250);
  g_assert_cmpuint(outcome.spoken[30].heard, >, 0);
}

static void what_cannot_fit_is_named(void) {
  for (int buffer = 600; buffer <= 6000; buffer *= 10) {
    run((Trial){.path = {.one_way_ms = 20, .rate = 20000, .buffer_bytes = buffer},
                .frame_ms = 20,
                .seconds = 20},
        0);
    g_assert_cmpuint(outcome.notices[SV_NOTICE_PATH_TOO_THIN], >, 0);
  }
}

static void follows_a_link_that_narrows_and_widens(void) {
  for (int i = 0; i < 3 * SEEDS; i++) {
    Trial trial = {.path = {.one_way_ms = i % 3 == 1 ? 300 : 30,
                            .rate = 80000,
                            .narrow_rate = 24000,
                            .narrow_from_ms = 10000 + 37 * i,
                            .narrow_until_ms = 40000,
                            .buffer_bytes = 1500},
                   .not_rtp = i % 3 == 2,
                   .seconds = 72,
                   .seed = i};
    trial_run(&trial, &outcome);
    g_assert_cmpfloat(trial_summary(&outcome, 20, 40).overflowed, <, 0.01);
    g_assert_cmpuint(trial_summary(&outcome, 68, 70).least_bitrate, >, 25000);
  }
}

static void a_policer_is_found_by_trial(void) {
  for (int i = 0; i < 2 * SEEDS; i++) {
    Summary call = run(
        (Trial){.path = {.one_way_ms = 20, .rate = 40000, .buffer_bytes = 1500, .polices = true},
                .repair = i % 2 ? SV_REPAIR_OFF : SV_REPAIR_AUTO,
                .seconds = 40,
                .seed = i},
        SETTLED);
    /* At the full rate it drops 30%. */
    g_assert_cmpfloat(call.overflowed, <, 0.15);
    g_assert_cmpfloat(call.bitrate, >, 10000);
  }
}

static void what_is_no_congestion_lowers_nothing(void) {
  const Trial trials[] = {
      {.path = {.one_way_ms = 20, .loss = 0.15}},
      {.path = {.one_way_ms = 20, .loss = 0.2, .burst_ms = 60}},
      {.path = {.one_way_ms = 280, .jitter_ms = 10, .loss = 0.15, .burst_ms = 60}},
      {.path = {.one_way_ms = 20, .loss = 0.05}, .repair = SV_REPAIR_OFF},
      {.path = {.one_way_ms = 20, .jitter_ms = 80}},
      {.path = {.one_way_ms = 20}, .drift_ppm = 900},
  };
  for (size_t i = 0; i < SEEDS * G_N_ELEMENTS(trials); i++) {
    Trial trial = trials[i / SEEDS];
    trial.seconds = 60;
    trial.seed = (guint32)i;
    g_test_message("trial %zu", i);
    g_assert_cmpuint(run(trial, 0).least_bitrate, ==, 32000);
  }
}

static void a_longer_route_is_accepted(void) {
  Trial trial = {.path = {.one_way_ms = 20, .detour_ms = 200, .narrow_from_ms = 10000},
                 .seconds = 40};
  g_assert_cmpuint(run(trial, 20).least_bitrate, ==, 32000);
}

static void a_stall_is_forgiven(void) {
  enum { SLOTS = 1000, STALL_AT = 500, STALL_SLOTS = 60 };
  float delays[SLOTS];
  for (int slot = 0; slot < SLOTS; slot++) {
    int into = slot - STALL_AT;
    /* The delay climbs as through a narrow link, and then all that was held comes at once. */
    delays[slot] = (float)(20 + (into < 0 || into >= STALL_SLOTS
                                     ? 0
                                     : MIN(30 * into, WIRE_SLOT_MS * (STALL_SLOTS - into))));
  }
  trial_run(&(Trial){.path = {.trace = delays, .trace_slots = SLOTS}, .seconds = 20}, &outcome);
  g_assert_cmpuint(trial_summary(&outcome, 10, 12).least_bitrate, <, 32000);
  g_assert_cmpuint(trial_summary(&outcome, 13, 20).least_bitrate, ==, 32000);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/capacity/queue", repair_does_not_feed_a_queue);
  g_test_add_func("/capacity/thin", frames_grow_and_rounds_thin_on_a_thin_link);
  g_test_add_func("/capacity/post-quantum",
                  the_post_quantum_exchange_leaves_no_queue_on_a_thin_link);
  g_test_add_func("/capacity/too-thin", what_cannot_fit_is_named);
  g_test_add_func("/capacity/steps", follows_a_link_that_narrows_and_widens);
  g_test_add_func("/capacity/policer", a_policer_is_found_by_trial);
  g_test_add_func("/capacity/no-congestion", what_is_no_congestion_lowers_nothing);
  g_test_add_func("/capacity/detour", a_longer_route_is_accepted);
  g_test_add_func("/capacity/stall", a_stall_is_forgiven);
  return g_test_run();
}
