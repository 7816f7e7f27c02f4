/* Lets a voice that nobody is listening to pass without being decoded. It keeps its place, its
 * delay and its count of what was missed, so it can be woken in the middle of a packet. */
#pragma once

#include "playout/voice/voice.h"

#define SV_DOZE_PACKETS 3 /* that are decoded on waking, for the decoder to find its feet */

/* Starts as all zeros. */
typedef struct {
  SvHeldPacket *latest[SV_DOZE_PACKETS]; /* oldest first, after any NULLs */
} SvDoze;

/* In place of rendering `duration` from `now`. */
void sv_doze_pass(SvDoze *doze, SvVoice *voice, SvTime now, SvTime duration);
/* Before rendering from `now` again. */
void sv_doze_wake(SvDoze *doze, SvVoice *voice, SvTime now);
void sv_doze_clear(SvDoze *doze, SvVoice *voice);
