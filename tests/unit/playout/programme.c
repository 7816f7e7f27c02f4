/* Programme sound from a sender whose clock drifts. The left channel is a steady tone, and the
 * right one is music. Neither has anything in the top of the band, so whatever is there is a click.
 */
#include <math.h>

#include "core/bytes.h"
#include "unit/playout/call.h"

enum { RATE = 8000, LENGTH = RATE / 50, BAR = RATE / 2, LOOP = 8 * BAR, ORDER = 6, TYPE = 96 };
/* The filter below amplifies the rounding of samples to about 60. */
enum { CLICK = 150 };

static uint8_t loop[LOOP * 4];

static double chord(int at) {
  static const int roots[LOOP / BAR] = {0, 5, 7, 0, 9, 5, 2, 7}, notes[] = {0, 4, 7, 12};
  int bar = at / BAR;
  double sum = 0, into = (double)(at % BAR) / BAR;
  for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
    sum += sin(2 * G_PI * 131 * exp2((roots[bar] + notes[i]) / 12.0) * at / RATE);
  return 20000 * sum * pow(sin(G_PI * into), 2) * exp(-3 * into);
}

static void compose(void) {
  for (int at = 0; at < LOOP; at++) {
    sv_put16(loop + 4 * at, (uint16_t)lrint(16000 * sin(2 * G_PI * 441 * at / RATE)));
    sv_put16(loop + 4 * at + 2, (uint16_t)lrint(chord(at)));
  }
}

typedef struct {
  int differences[2][ORDER], worst[2];
  double energy[2];
  uint64_t length;
  SvPlayoutStats stats;
  SvTime least_delay, most_delay;
} Ear;

static void hear(Ear *ear, SvBlock block, bool settled) {
  for (size_t i = 0; block.samples && i < 2 * block.length; i++) {
    int value = block.samples[i], *differences = ear->differences[i % 2];
    ear->energy[i % 2] += (double)value * value;
    for (int order = 0; order < ORDER; order++) {
      int before = differences[order];
      differences[order] = value;
      value -= before;
    }
    ear->worst[i % 2] = settled ? MAX(ear->worst[i % 2], ABS(value)) : 0;
  }
  ear->length += block.length;
}

static Ear listen_for(SvTime duration, double ppm, bool as_music) {
  Ear ear = {.least_delay = SV_NEVER};
  SvVoice voice;
  SvAudioFormat format;
  SvTime played = 0;
  uint8_t packet[SV_RTP_FIXED_HEADER + 4 * LENGTH] = {0x80, TYPE};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  sv_voice_init(&voice);
  sv_audio_format_init(&format, &sv_l16_decoder, RATE, 2);
  sv_payloads_name(&voice.intake.payloads, &format, TYPE);
  voice.intake.sender_wants_music = as_music;
  for (uint32_t index = 0; played < duration; index++) {
    SvTime arrival = (SvTime)((double)(index * FRAME) * (1 - ppm / 1e6)) +
                     g_rand_int_range(random, 0, 5000) * SV_US;
    while (played < arrival) {
      SvBlock block = sv_voice_render(&voice, played);
      hear(&ear, block, played > SV_SECOND);
      played += block.duration;
    }
    sv_put16(packet + 2, index);
    sv_put32(packet + 4, index * LENGTH);
    memcpy(packet + SV_RTP_FIXED_HEADER, loop + (size_t)index * LENGTH % LOOP * 4,
           sizeof packet - SV_RTP_FIXED_HEADER);
    sv_intake_push(&voice.intake, packet, sizeof packet, (SvArrival){.time = arrival}, NULL);
    if (played > SV_SECOND) {
      ear.least_delay = MIN(ear.least_delay, voice.intake.stats.delay);
      ear.most_delay = MAX(ear.most_delay, voice.intake.stats.delay);
    }
  }
  ear.stats = sv_intake_stats(&voice.intake);
  sv_voice_clear(&voice);
  return ear;
}

static void an_hour_of_drift_makes_no_click(gconstpointer ppm) {
  Ear ear = listen_for(3600 * SV_SECOND, GPOINTER_TO_INT(ppm), true);
  g_test_message("worst %d and %d; delay from %.1f to %.1f ms", ear.worst[0], ear.worst[1],
                 sv_in_ms(ear.least_delay), sv_in_ms(ear.most_delay));
  g_assert_cmpint(MAX(ear.worst[0], ear.worst[1]), <, CLICK);
  g_assert_cmpint(ear.stats.concealed + ear.stats.shortened + ear.stats.stretched, ==, 0);
  assert_between(sqrt(2 * ear.energy[0] / (double)ear.length), 15950, 16050);
  assert_between(sqrt(ear.energy[1] / (double)ear.length), 3000, 10000);
  /* The drift adds up to 720 ms. */
  assert_between(sv_in_ms(ear.most_delay - ear.least_delay), 0, 20);
}

static void as_speech_it_would_be_cut(void) {
  Ear ear = listen_for(300 * SV_SECOND, 200, false);
  g_assert_cmpint(ear.stats.shortened, >, 30 * SV_MS);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  compose();
  g_test_add_data_func("/programme/fast-sender", GINT_TO_POINTER(200),
                       an_hour_of_drift_makes_no_click);
  g_test_add_data_func("/programme/slow-sender", GINT_TO_POINTER(-200),
                       an_hour_of_drift_makes_no_click);
  g_test_add_func("/programme/as-speech-it-would-be-cut", as_speech_it_would_be_cut);
  return g_test_run();
}
