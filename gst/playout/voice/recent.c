#include "playout/voice/recent.h"

#define SLOT_DURATION (110 * SV_MS) /* and up to one block more */

void sv_recent_add(SvRecent *recent, SvTime duration, bool missed) {
  if (recent->slots[recent->slot].total >= SLOT_DURATION) {
    recent->slot = (recent->slot + 1) % SV_RECENT_SLOTS;
    recent->slots[recent->slot].total = recent->slots[recent->slot].missed = 0;
  }
  recent->slots[recent->slot].total += duration;
  recent->slots[recent->slot].missed += missed ? duration : 0;
  recent->open_gap = missed ? recent->open_gap + duration : 0;
}

void sv_recent_excuse_gap(SvRecent *recent) {
  for (size_t back = 0; back < SV_RECENT_SLOTS; back++) {
    SvTime *missed =
        &recent->slots[(recent->slot + SV_RECENT_SLOTS - back) % SV_RECENT_SLOTS].missed;
    SvTime excused = MIN(*missed, recent->open_gap);
    *missed -= excused;
    recent->open_gap -= excused;
  }
  recent->open_gap = 0;
}

double sv_recent_loss(const SvRecent *recent) {
  SvTime total = 1, missed = 0;
  for (size_t slot = 0; slot < SV_RECENT_SLOTS; slot++) {
    total += recent->slots[slot].total;
    missed += recent->slots[slot].missed;
  }
  return (double)missed / (double)total;
}
