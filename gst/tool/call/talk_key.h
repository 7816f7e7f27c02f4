/* The space bar as a talk button. A terminal tells of no key's release, but a key that is held
 * repeats. So a tap opens or closes the microphone, and holding opens it until the repeats stop. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

typedef struct {
  SvTime last_press; /* starts as SV_LONG_AGO */
  bool is_held;
} SvTalkKey;

/* Whether the microphone is to be open after this press. */
bool sv_talk_key_press(SvTalkKey *key, bool is_open, SvTime now);

/* True once, when a key that was held has been let go. */
bool sv_talk_key_was_released(SvTalkKey *key, SvTime now);
