/* Where a player stands in the stream, and so when it should go on after a gap. */
#pragma once

#include "playout/intake.h"

typedef struct {
  bool started;
  int64_t sequence;   /* of the last packet played */
  SvTime end;         /* its end, in the sender's time */
  SvTime offset;      /* at which that end is heard */
  SvTime repairs_due; /* if that packet was one, for those that are to follow it */
  bool silent;        /* the sender said that nothing need follow */
  bool open_ended;    /* what follows `end` may be the rest of that packet */
} SvCursor;

typedef enum {
  SV_GAP_NONE,
  SV_GAP_LOSS,  /* packets are missing */
  SV_GAP_PAUSE, /* the sender sent nothing, or started over */
} SvGap;

SvGap sv_cursor_gap(const SvCursor *cursor, const SvHeldPacket *next);

/* The offset at which `next` should be played. A gap is the cheapest place to change it. */
SvTime sv_cursor_offset_for(const SvCursor *cursor, const SvIntake *intake,
                            const SvHeldPacket *next);

/* Moves past a packet that is played at `offset`. */
void sv_cursor_pass(SvCursor *cursor, const SvHeldPacket *packet, SvTime offset);

/* Counts the gap before `next`, which starts to play at `offset`. */
void sv_cursor_count_gap(const SvCursor *cursor, SvIntake *intake, const SvHeldPacket *next,
                         SvTime offset);
