/* Tells a voice from the steady noise of its room, by level alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/units.h"

#define SV_GATE_SLOTS 8
#define SV_GATE_SILENCE_DB (-72.0) /* nothing this quiet is worth mixing */

/* Starts as all zeros. */
typedef struct {
  float least_db[SV_GATE_SLOTS], previous_db;
  size_t slot;
  SvTime filled;
  bool started;
} SvGate;

/* Takes the level of the next `duration`, and says whether that stands out from the noise. */
bool sv_gate_hear(SvGate *gate, double level_db, SvTime duration);
