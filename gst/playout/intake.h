/* The half that both players share: it checks and queues packets, measures the path, and names the
 * offset (packet.h) at which to play. */
#pragma once

#include "core/path.h"
#include "playout/estimator.h"
#include "playout/floor.h"
#include "playout/payloads.h"
#include "playout/queue.h"
#include "playout/stats.h"
#include "playout/timeline.h"

#define SV_MARKS_THAT_MEAN_MUTE 3

typedef struct {
  SvTime duration;
  bool ended_late; /* by a packet that came after its time */
} SvInterruption;

typedef struct {
  /* A player that decodes keeps payloads; one that does not keeps the caller's handles. */
  bool decodes;
  GDestroyNotify free_handle;
  SvPlayoutSettings settings;
  void *estimator_state;

  SvPayloads payloads;
  SvTimeline timeline;
  SvFloor floor;
  SvQueue queue;
  int64_t taken; /* the sequence of the last packet to leave the queue */
  bool ended;

  SvSync sync;
  bool sync_is_new;
  unsigned early_run;
  SvObservation latest;
  SvTime target; /* above the floor */
  bool newest_is_silent;
  unsigned marked_run; /* of the newest packets, how many in a row have the marker bit */
  bool sender_wants_music;

  SvPlayoutStats stats;
  double delay_integral;
  SvInterruption doubtful; /* it was a pause if the floor steps up */
} SvIntake;

void sv_intake_init(SvIntake *intake, bool decodes, GDestroyNotify free_handle);
void sv_intake_clear(SvIntake *intake);

/* Takes the counters and the caps' format from a copy of the intake that this one replaces. */
void sv_intake_inherit(SvIntake *intake, const SvIntake *before);

/* For the caller of either player. */
void sv_intake_configure(SvIntake *intake, const SvPlayoutSettings *settings);
/* Takes over `handle`. Returns the packet if it was queued; it is valid until the next call. */
SvHeldPacket *sv_intake_push(SvIntake *intake, const uint8_t *data, size_t size, SvArrival arrival,
                             void *handle);
void sv_intake_sync(SvIntake *intake, const SvSync *sync);
/* The sender may have started over. */
void sv_intake_new_link(SvIntake *intake);
/* The sender has finished, so the player plays out what it has, and conceals nothing after it. */
void sv_intake_end(SvIntake *intake);
SvPlayoutStats sv_intake_stats(const SvIntake *intake);

/* For the players. */
SvHeldPacket *sv_intake_take(SvIntake *intake);
void sv_intake_free_packet(SvIntake *intake, SvHeldPacket *packet);
void sv_intake_drop_head(SvIntake *intake);
void sv_intake_count_gap(SvIntake *intake, SvInterruption gap);
void sv_intake_count_played(SvIntake *intake, SvTime duration, SvTime offset);

/* A stream of one channel is taken for talkback, unless its sender says otherwise. */
static inline bool sv_intake_plays_music(const SvIntake *intake) {
  return intake->sender_wants_music ||
         (intake->settings.stereo_is_music && intake->payloads.current.channels == 2);
}

/* A muted securecall marks every packet. Other senders mark one, at the start of a talkspurt. */
static inline bool sv_intake_sender_is_muted(const SvIntake *intake) {
  return intake->marked_run >= SV_MARKS_THAT_MEAN_MUTE && !intake->ended;
}

static inline SvTime sv_intake_target_offset(const SvIntake *intake) {
  return intake->floor.value + intake->target;
}
