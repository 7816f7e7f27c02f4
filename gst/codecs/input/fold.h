/* Folds several inputs into one channel that is as loud as the loudest of them. So a voice on one
 * input of many keeps its level, and the same voice on all does too. An input that is another one
 * upside down, as from a balanced microphone in a stereo jack, is turned over first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SV_MAX_INPUT_CHANNELS 64

typedef struct {
  double power;
  double agreement; /* the mean product with the loudest input, both after turning */
  float weight;
  bool turned;
} SvFoldInput;

typedef struct {
  SvFoldInput inputs[SV_MAX_INPUT_CHANNELS];
  double sum_power;
  bool started;
} SvFold;

/* Which of a frame's `channels` samples are folded: `first`, and every `step`th after it. */
typedef struct {
  size_t channels, first, step;
} SvFoldChoice;

/* Takes about 10 ms of interleaved frames, and writes a sample to every `out_step`th place. */
void sv_fold_run(SvFold *fold, SvFoldChoice choice, const int16_t *in, size_t length, int16_t *out,
                 size_t out_step);
