/* The player that decodes. Packets go into `intake`, and audio comes out without a break. */
#pragma once

#include "playout/cursor.h"
#include "playout/pauses.h"
#include "playout/voice/glide.h"
#include "playout/voice/recent.h"
#include "playout/voice/source.h"

#define SV_VOICE_BLOCK (10 * SV_MS) /* the step of steering; up to two are rendered at once */

typedef struct {
  SvPauses pauses;
  SvTime pause; /* how much of the present one has been played */
  SvTime since_pause;
  SvTime off_target; /* for how long the delay has been wrong */
  SvTime credit;     /* how much speech may be cut or repeated now */
  bool hurrying;
  uint32_t random;
} SvPace;

typedef struct {
  SvIntake intake;
  SvCursor cursor;
  SvSource source;
  SvPace pace;
  SvGlide glide;
  SvRecent recent;
} SvVoice;

typedef struct {
  const int16_t *samples; /* valid until the next call; NULL until the first packet is played */
  size_t length;
  uint32_t rate, channels;
  SvTime duration;
} SvBlock;

void sv_voice_init(SvVoice *voice);
void sv_voice_clear(SvVoice *voice);

/* The audio that starts at `now`. Call again at its end. Blocks end where packets do, so that no
 * packet is needed before its time. */
SvBlock sv_voice_render(SvVoice *voice, SvTime now);

/* The share of the last two seconds that was concealed or dead air, and the MOS that is estimated
 * from it. False before the first packet, and after the sender has finished. */
bool sv_voice_rate_recent(const SvVoice *voice, double *loss, double *mos);

/* Whether all that has come in has been rendered. */
bool sv_voice_is_empty(const SvVoice *voice);
