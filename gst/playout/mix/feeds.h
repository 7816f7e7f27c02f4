/* The encoders. All who add nothing to the mix hear the same, so they share one encoder for each
 * step of rate. One who starts to talk gets a copy of that encoder, so its decoder notices nothing,
 * and goes back to the shared one in a later pause. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "playout/mix/treble.h"

#define SV_FEED_STEPS 12
#define SV_FEED_OVERHEAD 60 /* bytes of IP, UDP, cipher and RTP in each packet */
#define SV_FEED_MOST_BYTES 1200

typedef struct SvFeed SvFeed;

/* Starts as all zeros. */
typedef struct {
  SvFeed *feed;
  int step;        /* the one that it wants: 0 is the best */
  bool lossy;      /* it wants FEC */
  bool own;        /* the feed is its alone */
  int idle_frames; /* for which its own feed has had the same sound as the shared one */
  int waited_frames;
} SvEar;

typedef struct {
  unsigned bitrate; /* of the best step */
  SvFeed *shared[SV_FEED_STEPS][2];
  uint64_t frame; /* counts them */
  unsigned count; /* of feeds */
  int quiet_frames;
  SvTreble treble;
  bool has_treble, crowded;
} SvFeeds;

typedef struct {
  const uint8_t *payload; /* Opus; valid until the next frame */
  size_t size;            /* 0 if no packet ends with this frame */
  uint32_t timestamp;     /* on an RTP clock of 48 kHz, which all ears share */
  unsigned bitrate;
} SvFeedPacket;

void sv_feeds_init(SvFeeds *feeds, unsigned bitrate);

/* The bit/s that a step takes on the wire, and the best step that takes at most `wire_rate`. */
unsigned sv_feeds_wire_rate(const SvFeeds *feeds, int step);
int sv_feeds_step_for(const SvFeeds *feeds, unsigned wire_rate);

/* For each frame: start it, seat every ear, then encode the shared feeds and each own one. */
void sv_feeds_start_frame(SvFeeds *feeds, const float mix[SV_MIX_LENGTH]);
/* `differs` says that this ear must not hear the whole of this frame's mix. */
void sv_feeds_seat(SvFeeds *feeds, SvEar *ear, bool differs);
void sv_feeds_encode_shared(SvFeeds *feeds, const float mix[SV_MIX_LENGTH]);
void sv_feeds_encode_own(const SvFeeds *feeds, SvEar *ear, const float mix[SV_MIX_LENGTH]);

/* Leaves out nearly `duration`, as a gap in the timestamps. Returns how much. */
SvTime sv_feeds_skip(SvFeeds *feeds, SvTime duration);

SvFeedPacket sv_ear_packet(const SvEar *ear);
void sv_feeds_unseat(SvFeeds *feeds, SvEar *ear);
