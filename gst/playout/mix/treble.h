/* Whether a sound has anything above the 8 kHz of wideband speech. If not, an encoder that is told
 * so spends all its bits on what is there. */
#pragma once

#include <stdbool.h>

#include "playout/mix/frame.h"

#define SV_TREBLE_TAPS 96

typedef struct {
  float high_pass[SV_TREBLE_TAPS];
  int dull_frames; /* with sound, and in a row */
} SvTreble;

void sv_treble_init(SvTreble *treble);
/* Treble counts at once, and for some seconds of sound after it. */
bool sv_treble_hear(SvTreble *treble, const float frame[SV_MIX_LENGTH], float power);
