/* The program's ways with sound devices and files, on virtual time. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <gst/check/gstcheck.h>
#include <gst/check/gsttestclock.h>
#include <math.h>
#include <unistd.h>

#include "elements/call/timing.h"
#include "tool/call/talk_key.h"
#include "tool/sound/echo_path.h"
#include "tool/sound/pace.h"
#include "tool/wav.h"

#define BLOCK (10 * SV_MS)
#define HOUR (3600 * SV_SECOND)
enum { FRAMES = SV_ECHO_RATE / 100 };

GST_START_TEST(a_loudspeakers_drift_is_followed_without_a_jump) {
  const double drift = (double[]){-500e-6, -200e-6, 0, 200e-6, 500e-6}[__i__];
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  SvSteering steering = {0};
  double lead = 0;
  for (SvTime now = 0; now < HOUR; now += BLOCK) {
    lead += (drift - steering.speed) * BLOCK;
    SvTime told = (SvTime)lead + g_rand_int_range(dice, -3000, 3000) * SV_US;
    g_assert_cmpint(sv_steering_note(&steering, told, now), ==, 0);
    g_assert_cmpfloat(fabs(lead), <, (now < 120 * SV_SECOND ? 5 : 1) * SV_MS);
  }
}
GST_END_TEST

GST_START_TEST(a_loudspeakers_stall_is_jumped_over) {
  SvSteering steering = {0};
  SvTime lead = -2 * SV_SECOND;
  for (SvTime now = 0; now < SV_SECOND; now += BLOCK)
    lead -= sv_steering_note(&steering, lead, now);
  fail_unless(lead == 0 && steering.speed == 0);
  /* A lesser one is believed only when it lasts. */
  for (SvTime now = SV_SECOND; now < 5 * SV_SECOND; now += BLOCK)
    fail_if(sv_steering_note(&steering, now / SV_SECOND == 3 ? 15 * SV_MS : 0, now));
  lead = 15 * SV_MS;
  for (SvTime now = 5 * SV_SECOND; now < 9 * SV_SECOND; now += BLOCK)
    lead -= sv_steering_note(&steering, lead, now);
  fail_unless_equals_int64(lead, 0);
}
GST_END_TEST

static void deliver(SvHeadroom *headroom, SvTime *now, SvTime length, SvTime stalls_apart) {
  for (SvTime end = *now + length; *now < end; *now += BLOCK)
    sv_headroom_note(headroom, *now % stalls_apart == 0 ? 25 * SV_MS : -15 * SV_MS, *now);
}

GST_START_TEST(headroom_grows_on_a_busy_machine_and_is_given_back) {
  SvHeadroom headroom = {0};
  SvTime now = BLOCK;
  deliver(&headroom, &now, HOUR, 60 * SV_SECOND);
  fail_unless_equals_int64(headroom.extra, 0);
  deliver(&headroom, &now, HOUR, SV_SECOND);
  fail_unless_equals_int64(headroom.extra, 30 * SV_MS);
  deliver(&headroom, &now, 600 * SV_SECOND, 100 * HOUR);
  fail_unless_equals_int64(headroom.extra, 0);
}
GST_END_TEST

GST_START_TEST(a_microphones_true_time_is_followed) {
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  SvCaptureTime capture = {0};
  for (SvTime now = 0; now < HOUR; now += BLOCK) {
    SvTime behind = (__i__ ? now : -now) / 5000;
    sv_capture_time_note(&capture, behind + g_rand_int_range(dice, 0, 15000) * SV_US, now);
    g_assert_cmpint(ABS(capture.correction - behind), <, 8 * SV_MS);
  }
}
GST_END_TEST

GST_START_TEST(a_microphone_loses_a_burst_and_nothing_to_drift) {
  SvSampleCount count = {0};
  SvTime counted = 0, next = 0;
  for (SvTime now = SV_SECOND; now < HOUR; now += BLOCK - BLOCK / 2000) {
    bool bursts = now / BLOCK == 1000;
    for (int i = 0; i < (bursts ? 200 : 1); i++, counted += BLOCK) {
      SvTime time = counted;
      bool kept = sv_sample_count_place(&count, &time, BLOCK, now);
      g_assert_true(kept || now < 2 * SV_SECOND || ABS(now - 1000 * BLOCK) < 3 * BLOCK);
      g_assert_true(!kept || ((next == 0 || time == next) && time < now + now / 2000 + 2 * BLOCK));
      next = kept ? time + BLOCK : next;
    }
  }
}
GST_END_TEST

GST_START_TEST(a_live_source_with_a_fast_clock_is_not_waited_for) {
  g_autoptr(GstElement) queue = gst_object_ref_sink(gst_element_factory_make("queue", NULL));
  g_autoptr(GstClock) clock = gst_test_clock_new();
  SvInputTiming timing = {0};
  gst_element_set_clock(queue, clock);
  sv_input_timing_init(&timing, queue);
  timing.kind = SV_INPUT_LIVE;
  for (SvTime now = BLOCK; now < 600 * SV_SECOND; now += BLOCK) {
    SvTime stamp = now - BLOCK + now / 2000;
    gst_test_clock_set_time(GST_TEST_CLOCK(clock), now);
    sv_input_timing_note_block(&timing, stamp, BLOCK);
    g_assert_cmpint(ABS(stamp - (SvTime)timing.advance - now), <=, BLOCK);
  }
  sv_input_timing_clear(&timing);
}
GST_END_TEST

/* Coloured noise. The near talker is twice as loud as the echo. */
static bool find_echo(SvTime delay, double coupling, SvTime *found) {
  enum { LENGTH = 4 * SV_ECHO_RATE, MARGIN = SV_ECHO_RATE };
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  g_autofree int16_t *far = g_new0(int16_t, LENGTH + 2 * MARGIN);
  SvEchoPath *path = sv_echo_path_new();
  double near = 0;
  int64_t lag = delay * SV_ECHO_RATE / SV_SECOND;
  for (int i = 1; i < LENGTH + 2 * MARGIN; i++)
    far[i] = (int16_t)(0.95 * far[i - 1] + g_rand_int_range(dice, -1000, 1000));
  for (int at = MARGIN; at < MARGIN + LENGTH; at += FRAMES) {
    int16_t heard[FRAMES];
    SvTime time = at * SV_SECOND / SV_ECHO_RATE;
    for (int i = 0; i < FRAMES; i++) {
      near = 0.95 * near + g_rand_int_range(dice, -1000, 1000);
      heard[i] = (int16_t)(near + coupling * far[at + i - lag]);
    }
    sv_echo_path_play(path, time, far + at, FRAMES, 1);
    sv_echo_path_hear(path, time, heard, FRAMES);
  }
  bool has_echo = sv_echo_path_delay(path, found);
  sv_echo_path_free(path);
  return has_echo;
}

GST_START_TEST(an_echo_is_found_while_both_talk_and_none_is_made_up) {
  SvTime found;
  for (SvTime delay = -60 * SV_MS; delay < SV_LONGEST_ECHO; delay += 137 * SV_MS) {
    fail_unless(find_echo(delay, delay > 0 ? -0.5 : 0.5, &found));
    fail_unless(ABS(found - delay) < SV_MS);
  }
  fail_if(find_echo(0, 0, &found));
}
GST_END_TEST

GST_START_TEST(the_space_bar_is_a_switch_when_tapped_and_a_button_when_held) {
  SvTalkKey key = {.last_press = SV_LONG_AGO};
  fail_unless(sv_talk_key_press(&key, false, 0));
  fail_if(sv_talk_key_was_released(&key, 5 * SV_SECOND));
  fail_if(sv_talk_key_press(&key, true, 5 * SV_SECOND));
  fail_unless(sv_talk_key_press(&key, false, 10 * SV_SECOND));
  for (SvTime now = 10660 * SV_MS; now < 12 * SV_SECOND; now += 40 * SV_MS) {
    fail_if(sv_talk_key_was_released(&key, now));
    fail_unless(sv_talk_key_press(&key, true, now));
  }
  fail_unless(sv_talk_key_was_released(&key, 12300 * SV_MS));
}
GST_END_TEST

/* The file has a hole, and so takes no room. */
GST_START_TEST(a_recording_past_4_gib_has_a_true_header) {
  const uint64_t hole = (uint64_t)13 * 3600 * 48000 * sizeof(int16_t);
  g_autofree char *path = NULL;
  static const int16_t sound[48000];
  int file = g_file_open_tmp(NULL, &path, NULL);
  SvWav wav;
  fail_unless(sv_wav_start(&wav, file, 48000, 1));
  fail_unless(lseek(file, (off_t)hole, SEEK_CUR) > 0);
  wav.saved = wav.bytes = hole;
  fail_unless(sv_wav_write(&wav, sound, 48000) && sv_wav_close(&wav));

  guint8 header[80];
  file = g_open(path, O_RDONLY, 0);
  g_unlink(path);
  fail_unless(read(file, header, sizeof header) == sizeof header);
  guint64 size = lseek(file, 0, SEEK_END);
  close(file);
  /* As EBU Tech 3306 lays it out. */
  fail_unless(memcmp(header, "RF64\xff\xff\xff\xffWAVEds64", 16) == 0);
  fail_unless(memcmp(header + 72, "data\xff\xff\xff\xff", 8) == 0);
  guint64 sizes[3];
  memcpy(sizes, header + 20, sizeof sizes);
  fail_unless_equals_uint64(GUINT64_FROM_LE(sizes[0]), size - 8);
  fail_unless_equals_uint64(GUINT64_FROM_LE(sizes[1]), size - sizeof header);
  fail_unless_equals_uint64(GUINT64_FROM_LE(sizes[2]), (guint64)(13 * 3600 + 1) * 48000);
}
GST_END_TEST

static Suite *sound_suite(void) {
  Suite *suite = suite_create("sound");
  TCase *cases = tcase_create("general");
  suite_add_tcase(suite, cases);
  tcase_add_loop_test(cases, a_loudspeakers_drift_is_followed_without_a_jump, 0, 5);
  tcase_add_test(cases, a_loudspeakers_stall_is_jumped_over);
  tcase_add_test(cases, headroom_grows_on_a_busy_machine_and_is_given_back);
  tcase_add_loop_test(cases, a_microphones_true_time_is_followed, 0, 2);
  tcase_add_test(cases, a_microphone_loses_a_burst_and_nothing_to_drift);
  tcase_add_test(cases, a_live_source_with_a_fast_clock_is_not_waited_for);
  tcase_add_test(cases, an_echo_is_found_while_both_talk_and_none_is_made_up);
  tcase_add_test(cases, the_space_bar_is_a_switch_when_tapped_and_a_button_when_held);
  tcase_add_test(cases, a_recording_past_4_gib_has_a_true_header);
  return suite;
}

GST_CHECK_MAIN(sound)
