/* Keeps step with sound devices, each of which has a crystal of its own. No clock is read here. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

/* The least and the most of a jittery figure, over half a second. */
typedef struct {
  SvTime start, least, most;
  bool has_any;
} SvSpread;

/* Steers the pipeline's clock to a loudspeaker's rate. Playout follows that clock, and so absorbs
 * the drift without a click. The clock itself never stops, whatever the loudspeaker does. */
typedef struct {
  SvSpread lead;
  int windows, windows_off;
  double drift, speed; /* the clock is to run at 1 + speed */
} SvSteering;

/* `lead` is how far the loudspeaker has got ahead of the clock. Returns how much of it is to be
 * jumped over, as after a stall, and is otherwise 0. */
SvTime sv_steering_note(SvSteering *steering, SvTime lead, SvTime now);

/* Time in hand for a loudspeaker. It grows while a busy machine keeps delivering sound too late. */
typedef struct {
  SvTime extra, last_miss, last_change;
  int misses;
} SvHeadroom;

/* `excess` is how much later a block has come than is allowed with no extra. Returns whether
 * `extra` has changed. */
bool sv_headroom_note(SvHeadroom *headroom, SvTime excess, SvTime now);

/* Turns a microphone's count of samples into stamps that are never far in the future, since those
 * would be waited for. It starts as all zeros. */
typedef struct {
  SvTime started, origin, next, gained;
  bool has_started;
} SvSampleCount;

/* Takes the count at a block's start in `*time`, and puts its stamp there. False for a block to
 * drop: one of the first, or of a burst that has come faster than real time. */
bool sv_sample_count_place(SvSampleCount *count, SvTime *time, SvTime duration, SvTime now);

/* What to add to a microphone's count of samples, to get the time at which they were taken. */
typedef struct {
  SvSpread lateness;
  SvTime correction;
} SvCaptureTime;

/* `lateness` is the clock, as a block arrives, less the count at the block's end. */
void sv_capture_time_note(SvCaptureTime *capture, SvTime lateness, SvTime now);
