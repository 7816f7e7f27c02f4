/* What one party gives to the mix. Its packets are decoded only if they may be wanted: while their
 * levels (RFC 6464) stand out from its noise, or always if they carry none. */
#pragma once

#include "playout/level.h"
#include "playout/mix/gate.h"
#include "playout/mix/reader.h"
#include "playout/voice/doze.h"

typedef struct {
  /* Its owner sets these at any time. */
  float gain;
  bool barred;  /* it may only listen */
  bool ungated; /* it is a programme, whose quiet passages count too */
  bool ended;   /* its sender has finished, so it falls silent after what is held */

  SvVoice voice;
  SvDoze doze;
  SvMixReader reader;
  SvGate gate;
  SvLevel level;
  bool tells_levels, awake;
  double told_power;
  SvTime told_at;
  SvTime talks_until, sounds_until;
  double loudness; /* a power that falls slowly */

  const int16_t *frame; /* NULL while it dozes */
  float applied;        /* the gain at the end of `sound` */
  bool was_open;
  bool audible; /* `sound` counts */
  float *sound; /* SV_MIX_SPAN */
} SvTalker;

void sv_talker_init(SvTalker *talker, const SvPlayoutSettings *settings);
void sv_talker_clear(SvTalker *talker);
void sv_talker_push(SvTalker *talker, const uint8_t *packet, size_t size, SvArrival arrival);

/* For each frame, the mixer first has every talker heard; then chooses among those that talk or
 * make any sound; and then has each contribute, or fade out. */
void sv_talker_hear(SvTalker *talker, SvTime now);
bool sv_talker_talks(const SvTalker *talker, SvTime now);
bool sv_talker_sounds(const SvTalker *talker, SvTime now);
void sv_talker_contribute(SvTalker *talker, bool chosen, SvTime now);
