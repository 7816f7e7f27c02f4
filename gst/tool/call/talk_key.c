#include "tool/call/talk_key.h"

/* X waits 660 ms for the first repeat, and other systems less. */
#define FIRST_REPEAT (700 * SV_MS)
#define NEXT_REPEAT (250 * SV_MS)

bool sv_talk_key_press(SvTalkKey *key, bool is_open, SvTime now) {
  bool repeats = now - key->last_press < FIRST_REPEAT;
  key->last_press = now;
  key->is_held = repeats;
  return repeats || !is_open;
}

bool sv_talk_key_was_released(SvTalkKey *key, SvTime now) {
  bool released = key->is_held && now - key->last_press > NEXT_REPEAT;
  if (released)
    *key = (SvTalkKey){.last_press = SV_LONG_AGO};
  return released;
}
