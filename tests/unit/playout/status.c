/* What a status line reads from a voice: it must tell what is heard now. */
#include "playout/level.h"
#include "unit/playout/call.h"

#define S SV_SECOND

static SvTime lose_all(Call *call G_GNUC_UNUSED) {
  return LOST;
}

static SvTime lose_one_in_seven(Call *call) {
  return call->sent % 7 == 0 ? LOST : 0;
}

static void assert_rated(Call *call, double least_loss, double most_loss, double least_mos,
                         double most_mos) {
  double loss, mos;
  g_assert_true(sv_voice_rate_recent(&call->voice, &loss, &mos));
  assert_between(loss, least_loss, most_loss);
  assert_between(mos, least_mos, most_mos);
}

static void loss_and_mos_follow_within_two_seconds(void) {
  g_autoptr(Call) call = call_new(VOICE, PCMU);
  double loss, mos;
  call_wait(call, S);
  g_assert_false(sv_voice_rate_recent(&call->voice, &loss, &mos));
  call_speak(call, 600 * S);
  assert_rated(call, 0, 0, 4.3, 4.5);
  call->path = lose_one_in_seven;
  call_speak(call, 2 * S);
  assert_rated(call, 0.12, 0.16, 2, 3.6);
  call->path = lose_all;
  call_speak(call, 2 * S);
  assert_rated(call, 0.99, 1, 1, 1.3);
  call_speak(call, 4 * S);
  call->path = NULL;
  call_speak(call, 2 * S);
  assert_rated(call, 0, 0.01, 4.2, 4.5);
  call_hang_up(call);
  g_assert_false(sv_voice_rate_recent(&call->voice, &loss, &mos));
}

static void the_senders_own_pause_is_excused(void) {
  g_autoptr(Call) call = call_new(VOICE, PCMU);
  call_speak(call, 2 * S);
  call_suppress(call, S);
  call_hum(call, SOFT, 100 * SV_MS);
  assert_rated(call, 0, 0, 4.3, 4.5);
}

static void only_a_run_of_marks_means_mute(void) {
  g_autoptr(Call) call = call_new(VOICE, PCMU);
  for (int i = 1; i <= 10; i++) {
    call->marker = true;
    call_hum(call, SILENT, FRAME);
    g_assert_cmpint(sv_intake_sender_is_muted(call->intake), ==, i >= 3);
  }
  call_hum(call, SOFT, FRAME);
  g_assert_false(sv_intake_sender_is_muted(call->intake));
}

static void the_meter_rises_and_falls(void) {
  static const int16_t tenth_of_full_scale[] = {3277, -3277};
  SvLevel level = {0};
  for (int i = 0; i < 40; i++)
    sv_level_add(&level, sv_power_of(tenth_of_full_scale, 2), 10 * SV_MS);
  g_assert_cmpfloat_with_epsilon(sv_level_read_db(&level), -20, 0.01);
  for (int i = 0; i < 40; i++)
    sv_level_add(&level, 0, 10 * SV_MS);
  g_assert_cmpfloat(sv_level_read_db(&level), ==, SV_LEVEL_FLOOR_DB);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/status/loss-and-mos-follow", loss_and_mos_follow_within_two_seconds);
  g_test_add_func("/status/the-senders-own-pause-is-excused", the_senders_own_pause_is_excused);
  g_test_add_func("/status/only-a-run-of-marks-means-mute", only_a_run_of_marks_means_mute);
  g_test_add_func("/status/the-meter-rises-and-falls", the_meter_rises_and_falls);
  return g_test_run();
}
