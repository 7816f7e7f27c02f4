#include "codecs/input/fold.h"

#include <glib.h>
#include <math.h>

static const double MEMORY = 0.98; /* for each block: about half a second */
static const double TURN_BELOW = -0.6;

static void remember(double *mean, double sum) {
  /* The 1 keeps long silence from ending in denormal numbers, which are slow. */
  *mean = MEMORY * *mean + sum + 1;
}

static double product_of(const int16_t *a, const int16_t *b, size_t length, size_t stride) {
  int64_t sum = 0;
  for (size_t i = 0; i < length * stride; i += stride)
    sum += a[i] * b[i];
  return (double)sum;
}

/* Returns the power of the loudest. */
static double turn_inputs(SvFold *fold, SvFoldChoice choice, const int16_t *in, size_t length) {
  size_t loudest = choice.first;
  for (size_t c = choice.first; c < choice.channels; c += choice.step) {
    remember(&fold->inputs[c].power, product_of(in + c, in + c, length, choice.channels));
    loudest = fold->inputs[c].power > fold->inputs[loudest].power ? c : loudest;
  }
  const SvFoldInput *leader = &fold->inputs[loudest];
  for (size_t c = choice.first; c < choice.channels; c += choice.step) {
    SvFoldInput *input = &fold->inputs[c];
    double product = product_of(in + c, in + loudest, length, choice.channels);
    remember(&input->agreement, input->turned == leader->turned ? product : -product);
    if (c != loudest && input->agreement < TURN_BELOW * sqrt(input->power * leader->power)) {
      input->turned = !input->turned;
      input->agreement = -input->agreement;
    }
  }
  return leader->power;
}

static double choose_gain(SvFold *fold, SvFoldChoice choice, const int16_t *in, size_t length) {
  double loudest = turn_inputs(fold, choice, in, length), energy = 0;
  for (size_t i = 0; i < length; i++) {
    double sum = 0;
    for (size_t c = choice.first; c < choice.channels; c += choice.step)
      sum += (fold->inputs[c].turned ? -1 : 1) * in[i * choice.channels + c];
    energy += sum * sum;
  }
  remember(&fold->sum_power, energy);
  return fmin(sqrt(loudest / fold->sum_power), 1);
}

void sv_fold_run(SvFold *fold, SvFoldChoice choice, const int16_t *in, size_t length, int16_t *out,
                 size_t out_step) {
  if (choice.first + choice.step >= choice.channels) {
    for (size_t i = 0; i < length; i++)
      out[i * out_step] = in[i * choice.channels + choice.first];
    return;
  }
  float gain = (float)choose_gain(fold, choice, in, length), steps[SV_MAX_INPUT_CHANNELS];
  for (size_t c = choice.first; c < choice.channels; c += choice.step) {
    SvFoldInput *input = &fold->inputs[c];
    float weight = input->turned ? -gain : gain;
    input->weight = fold->started ? input->weight : weight;
    steps[c] = (weight - input->weight) / (float)length;
  }
  fold->started = true;
  for (size_t i = 0; i < length; i++) {
    float sum = 0;
    for (size_t c = choice.first; c < choice.channels; c += choice.step) {
      fold->inputs[c].weight += steps[c];
      sum += fold->inputs[c].weight * (float)in[i * choice.channels + c];
    }
    out[i * out_step] = (int16_t)lrintf(CLAMP(sum, INT16_MIN, INT16_MAX));
  }
}
