#include "playout/mix/gate.h"

#include <math.h>

/* The noise is the least level in two seconds, within which a talker draws breath. */
#define SLOT (2 * SV_SECOND / SV_GATE_SLOTS)
static const double ABOVE_NOISE_DB = 9;
/* A sound this loud is meant to be heard, however steady it is. */
static const double NEVER_NOISE_DB = -32;

bool sv_gate_hear(SvGate *gate, double level_db, SvTime duration) {
  float level = (float)level_db;
  for (size_t slot = 0; slot < SV_GATE_SLOTS && !gate->started; slot++)
    gate->previous_db = gate->least_db[slot] = level;
  gate->started = true;
  /* One dip is chance. */
  float held = fmaxf(level, gate->previous_db);
  gate->previous_db = level;
  gate->filled += duration;
  if (gate->filled >= SLOT) {
    gate->filled = 0;
    gate->slot = (gate->slot + 1) % SV_GATE_SLOTS;
    gate->least_db[gate->slot] = held;
  }
  float noise = gate->least_db[gate->slot] = fminf(gate->least_db[gate->slot], held);
  if (level_db <= SV_GATE_SILENCE_DB)
    return false;
  for (size_t slot = 0; slot < SV_GATE_SLOTS; slot++)
    noise = fminf(noise, gate->least_db[slot]);
  return level_db > fmin(noise + ABOVE_NOISE_DB, NEVER_NOISE_DB);
}
