/* The delays that the auto estimator chooses from, and the blocks of time in which it learns. */
#pragma once

enum { SV_CANDIDATES = 64 };
#define SV_BLOCK_S 0.25
/* How long a path's old trouble is remembered, once the path has clearly changed. */
#define SV_CHANGED_MEMORY_S 1.5

/* The first is 0. */
static inline double sv_next_candidate(double delay_ms) {
  return delay_ms * 1.07 + 1.75;
}

/* What is left of a sum after one more block. */
static inline float sv_fade(double value, double memory_s) {
  /* Stops short of denormal numbers, which are slow. */
  return value < 1e-9 ? 0 : (float)(value * (1 - SV_BLOCK_S / memory_s));
}
