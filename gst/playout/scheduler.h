/* The player that does not decode: it says when each packet goes on, and which stretches of time
 * the decoder must fill. It gains delay by leaving a gap, and sheds it by leaving packets out. */
#pragma once

#include "playout/activity.h"
#include "playout/cursor.h"

typedef enum {
  SV_RELEASE_PACKET,
  SV_RELEASE_GAP,  /* nothing to play for now; the decoder should conceal */
  SV_RELEASE_LOSS, /* `missing` packets are given up */
} SvReleaseKind;

typedef struct {
  SvReleaseKind kind;
  SvTime start, duration;
  /* A packet. Its `handle` is the caller's again; after a loss it is only lent. */
  void *handle;
  int64_t sequence;
  uint8_t payload_type;
  SvAudioFormat format;
  bool is_audio, foreign;
  bool jumps; /* it does not start where the packet before it ended */
  /* A loss. */
  int64_t missing, distance; /* from the first of them to `handle` */
  bool concealed;            /* gaps have covered its time already */
} SvRelease;

typedef struct {
  SvIntake intake;
  SvCursor cursor;
  SvActivity activity;
  SvTime covered;   /* the end of what has been released */
  SvTime planned;   /* a gap that was left on purpose ends here */
  int64_t reported; /* losses before this sequence have been released */
  bool resting;     /* the gap is no longer being filled */
  bool owes_jump;
  SvTime pause, last_pause; /* how long the present one has lasted, and when one was last heard */
  unsigned left_out;        /* quiet packets in a row */
  SvTime off_target_since;
} SvScheduler;

void sv_scheduler_init(SvScheduler *scheduler, GDestroyNotify free_handle);
void sv_scheduler_clear(SvScheduler *scheduler);

/* Takes over `handle`, which stands for the packet. Other input goes to `intake`. */
void sv_scheduler_push(SvScheduler *scheduler, const uint8_t *data, size_t size, SvArrival arrival,
                       void *handle);

/* When to poll next, or SV_NEVER. Any input may change it. */
SvTime sv_scheduler_deadline(const SvScheduler *scheduler);

/* Call until it returns false. A packet may come up to 30 ms before its `start`. */
bool sv_scheduler_poll(SvScheduler *scheduler, SvTime now, SvRelease *release);
