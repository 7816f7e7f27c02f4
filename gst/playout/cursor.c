#include "playout/cursor.h"

/* Timestamps that are off by less than this are sloppy, and mean no pause. */
#define SHORTEST_PAUSE (10 * SV_MS)
/* A pause keeps its first moments and a share of the rest. */
#define PAUSE_KEPT (40 * SV_MS)
enum { PAUSE_KEPT_ONE_IN = 4 };
/* A loss this long is heard as silence. */
#define LOSS_LIKE_SILENCE (60 * SV_MS)
#define LOSS_OF_WORDS (120 * SV_MS)
#define NOT_WORTH_A_CHANGE (10 * SV_MS)
#define NOT_WORTH_AN_OVERLAP (40 * SV_MS)
/* Less is rounding. */
#define SHORTEST_INTERRUPTION SV_MS

SvGap sv_cursor_gap(const SvCursor *cursor, const SvHeldPacket *next) {
  if (!cursor->started || next->restarts)
    return SV_GAP_PAUSE;
  bool follows = next->sequence == cursor->sequence + 1;
  if (next->time - cursor->end < (follows ? SHORTEST_PAUSE : 1))
    return SV_GAP_NONE;
  return follows || cursor->silent || cursor->open_ended ? SV_GAP_PAUSE : SV_GAP_LOSS;
}

static SvTime offset_after_loss(const SvCursor *cursor, const SvIntake *intake, SvTime gap) {
  SvTime target = sv_intake_target_offset(intake);
  if ((!intake->settings.estimator->waits || sv_intake_plays_music(intake)) &&
      gap < LOSS_LIKE_SILENCE)
    return cursor->offset;
  if (ABS(target - cursor->offset) < NOT_WORTH_A_CHANGE)
    return cursor->offset;
  return MAX(target, cursor->offset - gap);
}

/* A long gap is silence already, and a little more of it may bring back the words. */
static SvTime offset_for_repairs(const SvCursor *cursor, const SvIntake *intake,
                                 const SvHeldPacket *next) {
  SvTime due = MAX(next->repairs_due, cursor->repairs_due);
  bool waits =
      intake->decodes && intake->settings.estimator->waits && !sv_intake_plays_music(intake);
  return waits && due != 0 && next->time - cursor->end >= LOSS_OF_WORDS ? due - next->time
                                                                        : SV_LONG_AGO;
}

static SvTime offset_after_pause(const SvCursor *cursor, const SvIntake *intake, SvTime gap) {
  SvTime rest = MAX(gap - PAUSE_KEPT, 0);
  return MAX(sv_intake_target_offset(intake), cursor->offset - (rest - rest / PAUSE_KEPT_ONE_IN));
}

/* Any change may fall in the middle of a sound, so there are few. */
static SvTime offset_after_open_end(const SvCursor *cursor, const SvIntake *intake, SvTime gap) {
  SvTime target = sv_intake_target_offset(intake);
  if (gap <= 0 || (target < cursor->offset + NOT_WORTH_A_CHANGE &&
                   target > cursor->offset - NOT_WORTH_AN_OVERLAP))
    return cursor->offset;
  return MAX(target, cursor->offset - gap);
}

SvTime sv_cursor_offset_for(const SvCursor *cursor, const SvIntake *intake,
                            const SvHeldPacket *next) {
  SvTime target = sv_intake_target_offset(intake), gap = next->time - cursor->end;
  SvTime most = intake->floor.value + intake->settings.max_delay;
  if (!cursor->started || next->after_leftover)
    return target;
  if (cursor->open_ended && !next->restarts)
    return MIN(offset_after_open_end(cursor, intake, gap), most);
  switch (sv_cursor_gap(cursor, next)) {
  case SV_GAP_LOSS:
    return MIN(
        MAX(offset_after_loss(cursor, intake, gap), offset_for_repairs(cursor, intake, next)),
        most);
  case SV_GAP_PAUSE:
    return MIN(offset_after_pause(cursor, intake, gap), most);
  default:
    /* Only a step in the floor leaves the offset below it. */
    return cursor->offset < intake->floor.value - NOT_WORTH_A_CHANGE ? target
                                                                     : cursor->offset - gap;
  }
}

void sv_cursor_pass(SvCursor *cursor, const SvHeldPacket *packet, SvTime offset) {
  cursor->sequence = packet->sequence;
  cursor->silent = packet->silent;
  cursor->repairs_due = packet->repaired ? packet->repairs_due : 0;
  if (packet->kind == SV_PACKET_EVENT)
    return;
  cursor->started = true;
  cursor->end = sv_packet_end(packet);
  cursor->open_ended = packet->open_ended;
  cursor->offset = offset;
}

void sv_cursor_count_gap(const SvCursor *cursor, SvIntake *intake, const SvHeldPacket *next,
                         SvTime offset) {
  SvTime heard = next->time + offset - (cursor->end + cursor->offset);
  bool late = next->arrival > next->time + cursor->offset;
  bool expected = cursor->silent || sv_cursor_gap(cursor, next) == SV_GAP_PAUSE;
  if (cursor->open_ended && !next->restarts) {
    heard = offset - cursor->offset;
    expected = !late;
  }
  if (!expected && heard >= SHORTEST_INTERRUPTION)
    sv_intake_count_gap(intake, (SvInterruption){.duration = heard, .ended_late = late});
}
