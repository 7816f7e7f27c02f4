#include "playout/voice/glide.h"

#include <math.h>

enum { TAPS = SV_GLIDE_TAPS, PHASES = 128 };
/* 3.5 cents, which is less than listeners notice. */
static const double MOST_SPEED = 0.002;
static const double SPEED_PER_MS = 0.00005;
static const double SETTLING_MS = 1000;

/* A sinc under a Blackman window, for each place between two samples. */
static float kernels[PHASES + 1][TAPS];

static void make_kernels(void) {
  static gsize made;
  if (!g_once_init_enter(&made))
    return;
  for (int phase = 0; phase <= PHASES; phase++)
    for (int tap = 0; tap < TAPS; tap++) {
      double x = G_PI * (tap + 1 - TAPS / 2.0 - (double)phase / PHASES);
      double window = 0.42 + 0.5 * cos(2 * x / TAPS) + 0.08 * cos(4 * x / TAPS);
      kernels[phase][tap] = (float)(window * (x == 0 ? 1 : sin(x) / x));
    }
  g_once_init_leave(&made, 1);
}

void sv_glide_clear(SvGlide *glide) {
  g_free(glide->out);
  *glide = (SvGlide){0};
}

void sv_glide_steer(SvGlide *glide, SvTime surplus, SvTime elapsed) {
  double wanted = CLAMP(sv_in_ms(surplus) * SPEED_PER_MS, -MOST_SPEED, MOST_SPEED);
  glide->speed += (wanted - glide->speed) * fmin(sv_in_ms(elapsed) / SETTLING_MS, 1);
}

static void interpolate(const int16_t *in, double position, uint32_t channels, int16_t *out) {
  ptrdiff_t whole = (ptrdiff_t)position;
  double place = (position - (double)whole) * PHASES;
  size_t phase = (size_t)place;
  float kernel[TAPS], share = (float)(place - (double)phase);
  for (int tap = 0; tap < TAPS; tap++)
    kernel[tap] = kernels[phase][tap] + share * (kernels[phase + 1][tap] - kernels[phase][tap]);
  const int16_t *first = in + (whole + 1 - TAPS) * (ptrdiff_t)channels;
  for (uint32_t channel = 0; channel < channels; channel++) {
    float sum = 0;
    for (size_t tap = 0; tap < TAPS; tap++)
      sum += kernel[tap] * (float)first[tap * channels + channel];
    out[channel] = (int16_t)lrintf(CLAMP(sum, INT16_MIN, INT16_MAX));
  }
}

size_t sv_glide_run(SvGlide *glide, const int16_t *in, size_t length, uint32_t channels) {
  size_t most = ((size_t)((double)length / (1 + glide->speed)) + 2) * channels, made = 0;
  make_kernels();
  if (most > glide->capacity) {
    glide->out = g_renew(int16_t, glide->out, most);
    glide->capacity = most;
  }
  while (glide->position < (double)length) {
    interpolate(in, glide->position, channels, glide->out + made++ * channels);
    glide->position += 1 + glide->speed;
  }
  glide->position -= (double)length;
  return made;
}
