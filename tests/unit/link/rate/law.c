#include <glib.h>

#include "link/rate/law.h"

static unsigned after_boat_period(uint32_t lost, SvTime jitter) {
  SvRateSettings settings = sv_rate_defaults;
  settings.mode = SV_RATE_BOAT;
  SvRateLaw law = {0};
  sv_rate_law_adopt(&law, &settings, 0, 32000);
  SvReport report = {.expected = 100, .lost = lost, .jitter = jitter};
  for (int i = 1; i < 10; i++)
    g_assert_cmpuint(sv_rate_law_report(&law, &settings, i * 500 * SV_MS, &report), ==, 32000);
  return sv_rate_law_report(&law, &settings, 5 * SV_SECOND, &report);
}

static void test_the_papers_law(void) {
  g_assert_cmpuint(after_boat_period(1, 0), ==, 36000);
  g_assert_cmpuint(after_boat_period(3, 0), ==, 32000);
  g_assert_cmpuint(after_boat_period(6, 0), ==, 24000);
  g_assert_cmpuint(after_boat_period(6, 25 * SV_MS), ==, 20000);
  g_assert_cmpuint(after_boat_period(6, SV_SECOND), ==, 16000);
}

static void test_fills_the_room_and_nears_a_new_rate_in_steps(void) {
  static const struct {
    double room;
    unsigned least, most;
  } steps[] = {{0, 33000, 38000}, {40000, 16000, 16000}, {20000, 5600, 5600}, {0, 33000, 38000}};
  SvRateLaw law = {0};
  sv_rate_law_adopt(&law, &sv_rate_defaults, 0, 32000);
  for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
    SvReport report = {.expected = 25, .lost = 10, .room = steps[i].room, .packet_rate = 50};
    unsigned bitrate =
        sv_rate_law_report(&law, &sv_rate_defaults, (SvTime)i * 500 * SV_MS, &report);
    g_assert_cmpuint(bitrate, >=, steps[i].least);
    g_assert_cmpuint(bitrate, <=, steps[i].most);
  }
}

static void test_any_reports_keep_the_rate_in_bounds(void) {
  static const SvTime times[] = {INT64_MIN, -1,           0,       SV_MS, 90 * SV_MS,
                                 SV_SECOND, SV_NEVER - 1, SV_NEVER};
  static const uint32_t counts[] = {0, 1, 12, UINT32_MAX};
  SvRateSettings settings = sv_rate_defaults;
  SvRateLaw law = {0};
  SvTime now = 0;
  sv_rate_law_adopt(&law, &settings, now, 0);
  for (int i = 0; i < 100000; i++) {
    uint32_t dice = g_test_rand_int();
    SvReport report = {.expected = counts[dice & 3],
                       .lost = counts[dice >> 2 & 3],
                       .repaired = counts[dice >> 4 & 3],
                       .jitter = times[dice >> 7 & 7],
                       .room = counts[dice >> 10 & 3],
                       .packet_rate = counts[dice >> 15 & 3]};
    settings.mode = i / 1000 % 2;
    now += (dice >> 13 & 3) * 400 * SV_MS;
    unsigned bitrate = sv_rate_law_report(&law, &settings, now, &report);
    g_assert_true(bitrate >= settings.min_bitrate && bitrate <= settings.max_bitrate);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/rate/boat", test_the_papers_law);
  g_test_add_func("/rate/room", test_fills_the_room_and_nears_a_new_rate_in_steps);
  g_test_add_func("/rate/any-reports", test_any_reports_keep_the_rate_in_bounds);
  return g_test_run();
}
