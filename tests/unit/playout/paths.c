/* What paths and clocks do to a stream. */
#include "unit/playout/call.h"

#define S SV_SECOND

static SvTime heavy_jitter(Call *call) {
  return g_rand_int_range(call->random, 50, 500) * SV_MS;
}

static SvTime light_jitter(Call *call) {
  return g_rand_int_range(call->random, 0, 30) * SV_MS;
}

static SvTime steady_50_ms(Call *call G_GNUC_UNUSED) {
  return 50 * SV_MS;
}

static SvTime steady_300_ms(Call *call G_GNUC_UNUSED) {
  return 300 * SV_MS;
}

static SvTime five_percent_loss(Call *call) {
  return call->sent > 0 && g_rand_int_range(call->random, 0, 20) == 0 ? LOST : 0;
}

static SvTime outage(Call *call G_GNUC_UNUSED) {
  return LOST;
}

static double base_ms(Player player) {
  return player == VOICE ? 10 : 20;
}

static void clean_path_is_left_alone(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call_speak(call, 60 * S);
  assert_between(call_measure_delay(call), 2, base_ms(call->player));
  SvPlayoutStats stats = call_hang_up(call);
  g_assert_cmpint(stats.concealed + stats.stretched + stats.shortened, ==, 0);
  g_assert_cmpuint(stats.late + stats.lost + stats.dropped, ==, 0);
  g_assert_cmpint(stats.played, ==, (SvTime)call->sent * FRAME);
  assert_between(stats.mos, 4.3, 4.5);
}

static void delay_returns_after_heavy_jitter(gconstpointer data) {
  for (int has_pauses = 0; has_pauses <= 1; has_pauses++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    call->path = heavy_jitter;
    has_pauses ? call_speak(call, 600 * S) : call_hum(call, SOFT, 600 * S);
    SvPlayoutStats stats = sv_intake_stats(call->intake);
    assert_between(sv_in_ms(stats.delay), 400, 520);
    g_assert_cmpuint(stats.late, <, call->sent / 100);
    call->path = steady_50_ms;
    has_pauses ? call_speak(call, 30 * S) : call_hum(call, SOFT, 30 * S);
    assert_between(call_measure_delay(call) - 50, 2, base_ms(call->player) + 30);
  }
}

static void one_stall_is_one_interruption(gconstpointer data) {
  for (int has_pauses = 0; has_pauses <= 1; has_pauses++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    has_pauses ? call_speak(call, 10 * S) : call_hum(call, SOFT, 10 * S);
    call->blocked_until = call->now + S;
    call_hum(call, SOFT, S);
    unsigned pauses = call->pauses;
    has_pauses ? call_speak(call, 3 * S) : call_hum(call, SOFT, 3 * S);
    assert_between(call_measure_delay(call), 2, base_ms(call->player) + 30);
    SvPlayoutStats stats = call_hang_up(call);
    g_assert_cmpuint(stats.interruptions, ==, 1);
    g_assert_cmpuint(stats.lost, ==, 0);
    g_assert_cmpuint(call->pauses - pauses, ==, has_pauses ? 4 : 1);
    if (call->player == VOICE)
      g_assert_cmpuint(stats.dropped, ==, 0);
  }
}

static void regular_stalls_are_covered(gconstpointer data) {
  for (int every_s = 2; every_s <= 8; every_s++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    while (call->now < 60 * S) {
      call_speak(call, every_s * S);
      call->blocked_until = call->now + 150 * SV_MS;
      call_hum(call, SOFT, 200 * SV_MS);
    }
    SvPlayoutStats stats = call_hang_up(call);
    g_assert_cmpfloat(sv_in_ms(stats.concealed), <, call_heard_ms(call) / 100);
    assert_between(sv_in_ms(stats.mean_delay), 50, 200);
  }
}

static void loss_adds_no_delay(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call->path = five_percent_loss;
  call_speak(call, 120 * S);
  call->path = NULL;
  assert_between(call_measure_delay(call), 2, base_ms(call->player));
  SvPlayoutStats stats = call_hang_up(call);
  g_assert_cmpuint(stats.lost, ==, call->lost);
  g_assert_cmpint(stats.concealed, ==, (SvTime)call->lost * FRAME);
  g_assert_cmpuint(stats.late, ==, 0);
  assert_between(stats.mos, 3.7, 4.1);
  if (call->player == SCHEDULER)
    g_assert_cmpuint(call->reported_lost, ==, call->lost);
  else
    g_assert_cmpuint(call->pauses, ==, 119);
}

static void fec_costs_one_packet_of_delay(void) {
  g_autoptr(Call) call = call_new(VOICE, OPUS);
  opus_encoder_ctl(call->opus, OPUS_SET_INBAND_FEC(1));
  opus_encoder_ctl(call->opus, OPUS_SET_PACKET_LOSS_PERC(20));
  call->path = five_percent_loss;
  call_speak(call, 30 * S);
  SvPlayoutStats stats = call_hang_up(call);
  g_assert_cmpuint(stats.recovered, >, call->lost / 2);
  assert_between(sv_in_ms(stats.delay), 20, 32);
}

static void follows_drift_for_eight_hours(gconstpointer data) {
  for (int ppm = -200; ppm <= 200; ppm += 400) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    call->drift_ppm = ppm;
    for (int hour = 0; hour < 8; hour++) {
      hour % 2 ? call_speak(call, 3600 * S) : call_hum(call, SOFT, 3600 * S);
      assert_between(call_measure_delay(call), 0, base_ms(call->player) + 35);
    }
    SvPlayoutStats stats = call_hang_up(call);
    g_assert_cmpuint(stats.interruptions + stats.late, ==, 0);
    g_assert_cmpuint(call->pauses, ==, 4 * 3600);
  }
}

static void speech_resumes_after_an_outage(gconstpointer data) {
  static const int seconds[] = {1, 5, 60};
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
    call_speak(call, 2 * S);
    call->path = outage;
    call_speak(call, seconds[i] * S);
    call->path = NULL;
    assert_between(call_measure_delay(call), 2, base_ms(call->player));
  }
  g_assert_cmpuint(call_hang_up(call).lost, ==, call->lost);
}

static void follows_a_change_of_route(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call_speak(call, 5 * S);
  call->path = steady_300_ms;
  call_speak(call, 3 * S);
  assert_between(call_measure_delay(call) - 300, 0, base_ms(call->player) + 10);
  call->path = steady_50_ms;
  call_speak(call, 20 * S);
  assert_between(call_measure_delay(call) - 50, 0, base_ms(call->player) + 30);
}

static void pauses_are_shortened_but_kept(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call_configure(call, "auto", 280, 2000);
  call_speak(call, 3 * S);
  call_configure(call, "auto", 0, 2000);
  call_speak(call, 7 * S);
  call_hang_up(call);
  assert_between(sv_in_ms(call->shortest_pause), 70, 200);
  g_assert_cmpuint(call->pauses, ==, 9);
  assert_between(call_heard_ms(call), 7000 - 20, 7000 + 40);
}

static void smoothness_trades_delay_for_interruptions(gconstpointer data) {
  SvPlayoutStats stats[2];
  for (int smooth = 0; smooth <= 1; smooth++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    call->intake->settings.smoothness = smooth;
    for (int i = 0; i < 40; i++) {
      call->blocked_until = call->now + g_rand_int_range(call->random, 0, 400) * SV_MS;
      call_speak(call, 4 * S);
    }
    stats[smooth] = call_hang_up(call);
  }
  g_assert_cmpint(stats[0].mean_delay * 2, <, stats[1].mean_delay);
  g_assert_cmpuint(stats[0].interruptions, >, stats[1].interruptions * 3);
}

static void every_algorithm_covers_light_jitter(gconstpointer data) {
  for (const SvEstimator *const *estimator = sv_estimators; *estimator; estimator++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    call_configure(call, (*estimator)->name, 0, 2000);
    call->path = light_jitter;
    call_speak(call, 60 * S);
    SvPlayoutStats stats = call_hang_up(call);
    g_test_message("%s", (*estimator)->name);
    g_assert_cmpuint(stats.late, <, call->sent / 50);
    assert_between(sv_in_ms(stats.mean_delay), 25, 115);
  }
}

static void delay_stays_within_its_limits(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call_configure(call, "auto", 80, 120);
  call_speak(call, 3 * S);
  assert_between(call_measure_delay(call), 78, 85);
  call_hum(call, SOFT, 200 * SV_MS);
  call->blocked_until = call->now + S;
  call_hum(call, SOFT, 1100 * SV_MS);
  assert_between(call_measure_delay(call), 78, 120 + 20);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  add_for_both("clean-path-is-left-alone", clean_path_is_left_alone);
  add_for_both("delay-returns-after-heavy-jitter", delay_returns_after_heavy_jitter);
  add_for_both("one-stall-is-one-interruption", one_stall_is_one_interruption);
  add_for_both("regular-stalls-are-covered", regular_stalls_are_covered);
  add_for_both("loss-adds-no-delay", loss_adds_no_delay);
  g_test_add_func("/voice/fec-costs-one-packet-of-delay", fec_costs_one_packet_of_delay);
  add_for_both("follows-drift-for-eight-hours", follows_drift_for_eight_hours);
  add_for_both("speech-resumes-after-an-outage", speech_resumes_after_an_outage);
  add_for_both("follows-a-change-of-route", follows_a_change_of_route);
  add_for_both("pauses-are-shortened-but-kept", pauses_are_shortened_but_kept);
  add_for_both("smoothness-trades-delay-for-interruptions",
               smoothness_trades_delay_for_interruptions);
  add_for_both("every-algorithm-covers-light-jitter", every_algorithm_covers_light_jitter);
  add_for_both("delay-stays-within-its-limits", delay_stays_within_its_limits);
  return g_test_run();
}
