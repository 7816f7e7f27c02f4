/* Folding a microphone's channels, and telling a recorder from a file. */
#include <glib.h>
#include <math.h>

#include "codecs/input/flow.h"
#include "codecs/input/fold.h"

enum { BLOCK = 480, CHANNELS = 6, AMPLITUDE = 10000 };

static double folded_db(const double gains[CHANNELS], size_t channels) {
  SvFold fold = {0};
  int16_t in[BLOCK * CHANNELS], out[BLOCK];
  double energy = 0;
  for (int block = 0; block < 10; block++) {
    for (size_t i = 0; i < BLOCK * channels; i++) {
      size_t frame = i / channels;
      in[i] = (int16_t)(gains[i % channels] * AMPLITUDE * sin(2 * G_PI * (double)frame / 48) +
                        g_test_rand_int_range(-20, 21));
    }
    sv_fold_run(&fold, (SvFoldChoice){channels, 0, 1}, in, BLOCK, out, 1);
    for (size_t i = 0; i < BLOCK; i++)
      energy += out[i] * out[i];
  }
  return 10 * log10(2 * energy / (10 * BLOCK) / AMPLITUDE / AMPLITUDE);
}

static void a_voice_keeps_its_level(void) {
  static const struct {
    size_t channels;
    double gains[CHANNELS];
  } microphones[] = {{1, {1}},
                     {2, {1, 1}},
                     {2, {0, 1}},
                     {2, {1, -1}},
                     {6, {0, 0, 0, 0, 1, 0}},
                     {6, {1, 1, 1, 1, 1, 1}},
                     {6, {0.5, -1, 0.3, -0.8, 0, 0.9}}};
  for (size_t i = 0; i < G_N_ELEMENTS(microphones); i++)
    g_assert_cmpfloat_with_epsilon(folded_db(microphones[i].gains, microphones[i].channels), 0, 1);
}

/* When it was first taken for real time, or SV_NEVER. */
static SvTime judged_real_at(SvTime piece, double speed) {
  SvFlow flow = {0};
  for (SvTime sent = 0; sent < 12 * SV_SECOND; sent += piece) {
    SvTime now = (SvTime)((double)sent / speed) + g_test_rand_int_range(0, 3000) * SV_US;
    sv_flow_note(&flow, now, piece, false);
    if (flow.real_time)
      return now;
  }
  return SV_NEVER;
}

static void real_time_is_told_from_a_file(void) {
  static const int pieces_ms[] = {5, 20, 125, 256, 500};
  for (size_t i = 0; i < G_N_ELEMENTS(pieces_ms); i++) {
    SvTime piece = pieces_ms[i] * SV_MS;
    g_assert_cmpint(judged_real_at(piece, 0.99), <, 3100 * SV_MS);
    g_assert_cmpint(judged_real_at(piece, 1.01), <, 3100 * SV_MS);
    g_assert_cmpint(judged_real_at(piece, 1.2), ==, SV_NEVER);
    g_assert_cmpint(judged_real_at(piece, 100), ==, SV_NEVER);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/input/a-voice-keeps-its-level", a_voice_keeps_its_level);
  g_test_add_func("/input/real-time-is-told-from-a-file", real_time_is_told_from_a_file);
  return g_test_run();
}
