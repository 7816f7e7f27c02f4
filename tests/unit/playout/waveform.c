/* What concealment and stretching do to the waveform itself. */
#include <math.h>

#include "core/bytes.h"
#include "playout/emodel.h"
#include "unit/playout/call.h"

enum { PAYLOAD_TYPE = 96, MOST_LENGTH = 960, PITCH = 137 };

typedef struct {
  SvVoice voice;
  uint32_t rate, channels, sent;
  SvTime played;
  GArray *heard;
} Listener;

/* A steady vowel on the left, and half of it upside down on the right. */
static double vowel(const Listener *listener, size_t at, uint32_t channel) {
  double angle = 2 * G_PI * PITCH * (double)at / listener->rate;
  return (channel ? -0.5 : 1) *
         (6000 * sin(angle) + 4000 * sin(3 * angle + 1) + 2000 * sin(5 * angle));
}

static void start(Listener *listener, uint32_t rate, uint32_t channels) {
  SvAudioFormat format;
  *listener = (Listener){.rate = rate, .channels = channels, .heard = g_array_new(FALSE, FALSE, 2)};
  sv_voice_init(&listener->voice);
  sv_audio_format_init(&format, &sv_l16_decoder, rate, channels);
  sv_payloads_name(&listener->voice.intake.payloads, &format, PAYLOAD_TYPE);
}

static void stop(Listener *listener) {
  sv_voice_clear(&listener->voice);
  g_array_unref(listener->heard);
}

static void deliver(Listener *listener, uint32_t index, SvTime arrival) {
  uint8_t packet[SV_RTP_FIXED_HEADER + 4 * MOST_LENGTH] = {0x80, PAYLOAD_TYPE};
  size_t length = sv_length_of(FRAME, listener->rate), channels = listener->channels;
  sv_put16(packet + 2, index);
  sv_put32(packet + 4, index * length);
  for (size_t i = 0; i < length * channels; i++)
    sv_put16(packet + SV_RTP_FIXED_HEADER + 2 * i,
             (uint16_t)(int16_t)vowel(listener, index * length + i / channels, i % channels));
  sv_intake_push(&listener->voice.intake, packet, SV_RTP_FIXED_HEADER + 2 * length * channels,
                 (SvArrival){.time = arrival}, NULL);
}

static void run(Listener *listener, int packets, bool lost) {
  for (int i = 0; i < packets; i++) {
    if (!lost)
      deliver(listener, listener->sent, listener->sent * FRAME);
    for (listener->sent++; listener->played < listener->sent * FRAME;) {
      SvBlock block = sv_voice_render(&listener->voice, listener->played);
      g_array_append_vals(listener->heard, block.samples, block.length * block.channels);
      listener->played += block.duration;
    }
  }
}

/* The worst ratio of a pitch period to its difference from the one before, in dB. A click, a hole
 * or a slip of phase all bring it down. */
static double worst_regularity_db(const Listener *listener) {
  const int16_t *heard = (const int16_t *)(gconstpointer)listener->heard->data;
  size_t period = lround((double)listener->rate / PITCH) * listener->channels;
  double worst = INFINITY;
  for (size_t at = period; at + period <= listener->heard->len; at += period) {
    double signal = 1, error = 1;
    for (size_t i = at; i < at + period; i++) {
      signal += pow(heard[i], 2);
      error += pow(heard[i] - heard[i - period], 2);
    }
    worst = fmin(worst, 10 * log10(signal / error));
  }
  return worst;
}

static void for_each_format(void (*check)(Listener *listener)) {
  static const uint32_t formats[][2] = {{8000, 1}, {16000, 2}, {44100, 1}, {48000, 2}};
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
    Listener listener;
    start(&listener, formats[i][0], formats[i][1]);
    run(&listener, 20, false);
    check(&listener);
    g_assert_cmpfloat(worst_regularity_db(&listener), >, 10);
    stop(&listener);
  }
}

static void lose_packets(Listener *listener) {
  for (int i = 0; i < 5; i++) {
    run(listener, 1, true);
    run(listener, 5, false);
  }
  assert_between(sv_in_ms(listener->voice.intake.stats.concealed), 99, 101);
}

static void concealment_continues_a_vowel(void) {
  for_each_format(lose_packets);
}

static void change_the_delay(Listener *listener) {
  SvIntake *intake = &listener->voice.intake;
  intake->settings.min_delay = 500 * SV_MS;
  run(listener, 500, false);
  assert_between(sv_in_ms(intake->stats.delay), 495, 515);
  intake->settings.min_delay = 0;
  run(listener, 250, false);
  assert_between(sv_in_ms(intake->stats.delay), 2, 20);
  g_assert_cmpint(intake->stats.concealed, ==, 0);
}

static void stretching_keeps_the_pitch(void) {
  for_each_format(change_the_delay);
}

static void concealment_dies_away(void) {
  Listener listener;
  start(&listener, 8000, 1);
  run(&listener, 20, false);
  run(&listener, 10, true);
  g_array_set_size(listener.heard, 0);
  run(&listener, 1, true);
  g_assert_cmpfloat(sv_level_db((const int16_t *)(gconstpointer)listener.heard->data, 160), <, -90);
  stop(&listener);
}

static void g711_decodes_its_corner_codes(void) {
  int16_t out[4];
  sv_pcmu_decoder.decode(NULL, (uint8_t[]){0xff, 0xfe, 0x80, 0x00}, 4, out, 4);
  g_assert_cmpmem(out, sizeof out, ((int16_t[]){0, 8, 32124, -32124}), sizeof out);
  sv_pcma_decoder.decode(NULL, (uint8_t[]){0xd5, 0x55, 0xaa, 0x2a}, 4, out, 4);
  g_assert_cmpmem(out, sizeof out, ((int16_t[]){8, -8, 32256, -32256}), sizeof out);
}

static void emodel_matches_g107(void) {
  assert_between(sv_emodel_mos(sv_emodel_rating(0, 0)), 4.40, 4.42);
  assert_between(sv_emodel_mos(70), 3.59, 3.61);
  assert_between(sv_emodel_rating(300 * SV_MS, 0), 72, 73);
  assert_between(sv_emodel_mos(sv_emodel_rating(5 * SV_SECOND, 1)), 1, 1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/waveform/concealment-continues-a-vowel", concealment_continues_a_vowel);
  g_test_add_func("/waveform/stretching-keeps-the-pitch", stretching_keeps_the_pitch);
  g_test_add_func("/waveform/concealment-dies-away", concealment_dies_away);
  g_test_add_func("/waveform/g711-decodes-its-corner-codes", g711_decodes_its_corner_codes);
  g_test_add_func("/emodel/matches-g107", emodel_matches_g107);
  return g_test_run();
}
