#include "tool/sound/echo_path.h"

#include <gst/fft/gstfftf32.h>
#include <gst/gst.h>
#include <math.h>

/* In samples at RATE. */
enum { RATE = 8000, STEP = SV_ECHO_RATE / RATE, HEARD = RATE * 2 / 5, INTERVAL = RATE / 4 };
enum {
  SHORTEST = SV_SHORTEST_ECHO * RATE / SV_SECOND,
  LONGEST = SV_LONGEST_ECHO * RATE / SV_SECOND
};
enum { LAGS = LONGEST - SHORTEST, SIZE = 8192, BINS = SIZE / 2 + 1, RING = 4 * SIZE };
G_STATIC_ASSERT(HEARD + LAGS <= SIZE);

/* Times the mean. Chance gives about 5 among this many lags. */
#define CLEAR_PEAK 9.0f
#define FRESH (RATE * 5)
enum { SIGHTINGS = 2, SIGHTINGS_FAR_OFF = 4, NEAR = RATE * 25 / 1000 };
#define AGREEMENT (RATE / 1000)
#define LEAST_CHANGE (RATE * 6 / 1000)

typedef struct {
  float samples[RING];
  int64_t end; /* at SV_ECHO_RATE */
} Track;

struct SvEchoPath {
  Track played, heard;
  GstFFTF32 *forward, *backward;
  float sound[SIZE];
  GstFFTF32Complex cause[BINS], echo[BINS];
  int64_t searched_at, confirmed_at;
  int candidate, sightings, lag;
  bool found;
};

SvEchoPath *sv_echo_path_new(void) {
  SvEchoPath *self = g_new0(SvEchoPath, 1);
  self->forward = gst_fft_f32_new(SIZE, FALSE);
  self->backward = gst_fft_f32_new(SIZE, TRUE);
  return self;
}

void sv_echo_path_free(SvEchoPath *self) {
  gst_fft_f32_free(self->forward);
  gst_fft_f32_free(self->backward);
  g_free(self);
}

static void append(Track *track, float sample) {
  float *cell = &track->samples[track->end / STEP % RING];
  *cell = (track->end++ % STEP ? *cell : 0) + sample;
}

static void add(Track *track, SvTime time, const int16_t *samples, size_t frames, size_t channels) {
  int64_t start = (int64_t)gst_util_uint64_scale_round(MAX(time, 0), SV_ECHO_RATE, SV_SECOND);
  track->end = CLAMP(track->end, start - (int64_t)RING * STEP, start);
  while (track->end < start)
    append(track, 0);
  for (size_t i = 0; i < frames; i++)
    append(track, (float)samples[i * channels] + (float)samples[(i + 1) * channels - 1]);
}

void sv_echo_path_play(SvEchoPath *self, SvTime time, const int16_t *samples, size_t frames,
                       size_t channels) {
  add(&self->played, time, samples, frames, channels);
}

/* Of the slope, which leaves little of an edge where the piece is cut out. False for silence. */
static bool transform(SvEchoPath *self, const Track *track, int64_t start, int length,
                      GstFFTF32Complex *spectrum) {
  bool sounds = false;
  int64_t end = track->end / STEP;
  for (int64_t at = start; at < start + SIZE; at++) {
    bool held = at < start + length && at > MAX(end - RING + 1, 0) && at < end;
    float slope = held ? track->samples[at % RING] - track->samples[(at - 1) % RING] : 0;
    self->sound[at - start] = slope;
    sounds |= slope != 0;
  }
  if (sounds)
    gst_fft_f32_fft(self->forward, self->sound, spectrum);
  return sounds;
}

static bool find_peak(SvEchoPath *self, int64_t end, int *lag) {
  if (!transform(self, &self->played, end - HEARD - LONGEST, HEARD + LAGS, self->cause) ||
      !transform(self, &self->heard, end - HEARD, HEARD, self->echo))
    return false;
  for (int i = 0; i < BINS; i++) {
    GstFFTF32Complex a = self->cause[i], b = self->echo[i];
    float real = a.r * b.r + a.i * b.i, imaginary = a.i * b.r - a.r * b.i;
    float size = hypotf(real, imaginary) + 1e-9f;
    self->cause[i] = (GstFFTF32Complex){real / size, imaginary / size};
  }
  gst_fft_f32_inverse_fft(self->backward, self->cause, self->sound);
  int best = 0;
  float sum = 0;
  for (int i = 0; i < LAGS; i++) {
    sum += fabsf(self->sound[i]);
    best = fabsf(self->sound[i]) > fabsf(self->sound[best]) ? i : best;
  }
  *lag = LONGEST - best;
  return fabsf(self->sound[best]) > CLEAR_PEAK * sum / LAGS;
}

void sv_echo_path_hear(SvEchoPath *self, SvTime time, const int16_t *samples, size_t frames) {
  add(&self->heard, time, samples, frames, 1);
  int64_t end = self->heard.end / STEP;
  int lag;
  if (ABS(end - self->searched_at) < INTERVAL)
    return;
  self->searched_at = end;
  if (!find_peak(self, end, &lag))
    return;
  self->sightings = ABS(lag - self->candidate) <= AGREEMENT ? self->sightings + 1 : 1;
  self->candidate = lag;
  /* Two voices at one pitch can look like an echo for a moment. */
  bool is_near = !self->found || ABS(lag - self->lag) < NEAR;
  if (self->sightings < (is_near ? SIGHTINGS : SIGHTINGS_FAR_OFF))
    return;
  self->lag = self->found && ABS(lag - self->lag) <= LEAST_CHANGE ? self->lag : lag;
  self->confirmed_at = end;
  self->found = true;
}

void sv_echo_path_restamp(SvEchoPath *self, SvTime change) {
  if (self->searched_at - self->confirmed_at < FRESH)
    self->lag += (int)(change * RATE / SV_SECOND);
  self->sightings = 0;
}

bool sv_echo_path_delay(const SvEchoPath *self, SvTime *delay) {
  *delay = self->lag * SV_SECOND / RATE;
  return self->found;
}
