/* A party line: each seat hears every talker but its own. Packets and the time go in, and a packet
 * for each seat comes out. Nothing here is thread-safe. */
#pragma once

#include "core/limits.h"
#include "playout/mix/feeds.h"
#include "playout/mix/limiter.h"
#include "playout/mix/talker.h"

typedef struct {
  SvTalker talker;
  SvEar ear;
  bool listens; /* to packets; its owner sets this */
  bool talks;   /* as of the latest frame */
  bool chosen, left;
} SvSeat;

typedef struct {
  SvPlayoutSettings playout;
  SvFeeds feeds;
  SvLimiter limiter;
  GPtrArray *seats, *chosen;
  SvSeat *last_talker;
  float sum[SV_MIX_SPAN], gains[SV_MIX_LENGTH];
} SvMixer;

SvMixer *sv_mixer_new(const SvPlayoutSettings *playout, unsigned bitrate);
void sv_mixer_free(SvMixer *mixer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvMixer, sv_mixer_free)

SvSeat *sv_mixer_add(SvMixer *mixer);
/* The mixer frees it once it has faded out, or, if its talker has ended, been played out. */
void sv_mixer_remove(SvMixer *mixer, SvSeat *seat);

/* Mixes the frame that starts at `start`. Call it when that frame is over, so that its packets have
 * had their time to arrive. Then each ear may have a packet. */
void sv_mixer_run(SvMixer *mixer, SvTime start);
/* What the seat hears of that frame. */
void sv_mixer_read(const SvMixer *mixer, const SvSeat *seat, float out[SV_MIX_LENGTH]);
