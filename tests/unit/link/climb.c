/* The early report that a narrowed path brings, and what must not bring one. */
#include "unit/link/pair.h"

static void await_report(Pair *pair) {
  for (uint64_t before = pair->caller->reports; pair->caller->reports == before;)
    sim_run(pair->world, SV_MS);
}

static void a_climb_is_reported_at_once(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  await_report(&pair);
  SvTime start = pair.world->now, transit = pair.caller->report.transit;
  for (int i = 0; i < 5; i++) {
    pair.world->network.faults.delay += SIM_FRAME;
    sim_run(pair.world, SIM_FRAME);
  }
  await_report(&pair);
  g_assert_cmpint(pair.world->now - start, <, SV_REPORT_INTERVAL * 3 / 4);
  g_assert_cmpfloat_with_epsilon(pair.caller->report.excess, 0.5, 0.01);
  g_assert_cmpint(ABS(pair.caller->report.transit - transit - 4 * SIM_FRAME), <, SV_MS);
  await_report(&pair);
  g_assert_cmpfloat(pair.caller->report.excess, ==, 0);
}

static void early_reports_keep_to_their_limit(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  SvReceiver *receiver = sv_peer_receiver(pair.listener->line, 0);
  uint64_t before = pair.caller->reports;
  for (SvTime end = pair.world->now + 10 * SV_SECOND; pair.world->now < end;) {
    receiver->meter.alarmed = true;
    sv_alarm_ring(receiver->streams->alarm);
    sim_tick(pair.listener);
    sim_run(pair.world, SIM_FRAME);
  }
  int reports = (int)(pair.caller->reports - before);
  g_assert_cmpint(reports, >=, 10 * SV_EARLY_REPORTS_PER_SECOND - 1);
  g_assert_cmpint(reports, <=, 10 * (SV_EARLY_REPORTS_PER_SECOND + SV_SECOND / SV_REPORT_INTERVAL));
}

static void only_a_steady_rise_is_a_climb(void) {
  static const struct {
    int sent_after, jitter, arrived_after[4]; /* ms */
    bool climbs;
  } cases[] = {
      {20, 0, {20, 60, 60, 60}, true},
      {20, 0, {25, 900, 22, 0}, false},  /* a stall, and the rush after it */
      {20, 0, {60, 60, 20, 60}, false},  /* two rises apart */
      {20, 20, {20, 60, 60, 60}, false}, /* no more than this path's jitter */
      {0, 0, {50, 50, 50, 50}, false},   /* a telephone event, whose timestamp stands */
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    SvClimb climb = {0};
    int alarms = 0;
    for (int packet = 0; packet < 4; packet++)
      alarms += sv_climb_follow(&climb, cases[i].sent_after * SV_MS,
                                cases[i].arrived_after[packet] * SV_MS, cases[i].jitter * SV_MS);
    g_assert_cmpint(alarms, ==, cases[i].climbs);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/climb/reported-at-once", a_climb_is_reported_at_once);
  g_test_add_func("/climb/early-reports-are-limited", early_reports_keep_to_their_limit);
  g_test_add_func("/climb/only-a-steady-rise", only_a_steady_rise_is_a_climb);
  return g_test_run();
}
