#include "playout/mix/feeds.h"

#include <glib.h>
#include <opus.h>
#include <string.h>

/* Headers outweigh a low rate, so the low steps have longer packets. */
static const struct {
  unsigned bitrate;
  int frames;
} steps[SV_FEED_STEPS] = {{G_MAXUINT, 1}, {96000, 1}, {64000, 1}, {48000, 1},
                          {32000, 1},     {24000, 1}, {16000, 1}, {20000, 2},
                          {14000, 2},     {12000, 3}, {8000, 3},  {6000, 3}};

/* Packets of every length end together at each multiple of COMMON_FRAMES. */
enum { MOST_FRAMES = 3, COMMON_FRAMES = 6 };
enum { PAUSE_FRAMES = 3, SETTLING_FRAMES = 5, PATIENCE_FRAMES = 150 };
enum { STATED_LOSS = 10, LEAST_MUSIC_BITRATE = 64000 };
/* Complexities, of 10. Care takes three times the CPU, and gains 0.4 of PESQ at a low rate but only
 * 0.02 at a high one. */
enum { QUICK = 1, CAREFUL = 4, LEAST_HIGH_BITRATE = 32000 };
/* Opus's music layer costs a third of its speech layer, and in a crowd nobody hears the difference.
 */
enum { CROWD_FROM = 12, CROWD_TO = 6 };
static const float PAUSE_POWER = 1e-5F;

struct SvFeed {
  int step, users;
  bool lossy;
  unsigned bitrate;
  uint32_t timestamp;
  size_t size;
  uint8_t packet[SV_FEED_MOST_BYTES];
  float sound[MOST_FRAMES * SV_MIX_LENGTH];
  max_align_t opus[]; /* plain bytes, which libopus allows to be copied */
};

static size_t feed_size(void) {
  return sizeof(SvFeed) + opus_encoder_get_size(1);
}

static unsigned bitrate_of(const SvFeeds *feeds, int step) {
  return MIN(steps[step].bitrate, feeds->bitrate);
}

void sv_feeds_init(SvFeeds *feeds, unsigned bitrate) {
  *feeds = (SvFeeds){.bitrate = bitrate};
  sv_treble_init(&feeds->treble);
}

unsigned sv_feeds_wire_rate(const SvFeeds *feeds, int step) {
  return bitrate_of(feeds, step) +
         (unsigned)(SV_FEED_OVERHEAD * 8 * SV_SECOND / (steps[step].frames * SV_MIX_FRAME));
}

int sv_feeds_step_for(const SvFeeds *feeds, unsigned wire_rate) {
  int step = 0;
  while (step < SV_FEED_STEPS - 1 && sv_feeds_wire_rate(feeds, step) > wire_rate)
    step++;
  return step;
}

static void tune(const SvFeeds *feeds, SvFeed *feed, const SvEar *ear) {
  OpusEncoder *opus = (OpusEncoder *)feed->opus;
  feed->step = ear->step;
  feed->lossy = ear->lossy;
  feed->bitrate = bitrate_of(feeds, ear->step);
  opus_encoder_ctl(opus, OPUS_SET_BITRATE((int)feed->bitrate));
  opus_encoder_ctl(opus, OPUS_SET_INBAND_FEC(ear->lossy));
  opus_encoder_ctl(opus, OPUS_SET_PACKET_LOSS_PERC(ear->lossy ? STATED_LOSS : 0));
}

static SvFeed *new_feed(const SvFeeds *feeds, const SvEar *ear) {
  SvFeed *feed = g_malloc0(feed_size());
  OpusEncoder *opus = (OpusEncoder *)feed->opus;
  opus_encoder_init(opus, SV_MIX_RATE, 1, OPUS_APPLICATION_AUDIO);
  /* The sizes of packets must not follow speech. */
  opus_encoder_ctl(opus, OPUS_SET_VBR(0));
  tune(feeds, feed, ear);
  return feed;
}

void sv_feeds_unseat(SvFeeds *feeds, SvEar *ear) {
  SvFeed *feed = g_steal_pointer(&ear->feed);
  if (feed && --feed->users == 0) {
    if (!ear->own)
      feeds->shared[feed->step][feed->lossy] = NULL;
    g_free(feed);
    feeds->count--;
  }
  ear->own = false;
}

static void share(SvFeeds *feeds, SvEar *ear) {
  SvFeed **shared = &feeds->shared[ear->step][ear->lossy];
  if (ear->feed && ear->own && !*shared) {
    *shared = ear->feed;
    ear->own = false;
    return;
  }
  if (!*shared) {
    *shared = ear->feed ? g_memdup2(ear->feed, feed_size()) : new_feed(feeds, ear);
    (*shared)->users = 0;
    feeds->count++;
    tune(feeds, *shared, ear);
  }
  sv_feeds_unseat(feeds, ear);
  ear->feed = *shared;
  ear->feed->users++;
}

static void fork_feed(SvFeeds *feeds, SvEar *ear) {
  SvFeed *copy = g_memdup2(ear->feed, feed_size());
  sv_feeds_unseat(feeds, ear);
  copy->users = 1;
  feeds->count++;
  ear->feed = copy;
  ear->own = true;
}

void sv_feeds_start_frame(SvFeeds *feeds, const float mix[SV_MIX_LENGTH]) {
  float energy = 0;
  for (int i = 0; i < SV_MIX_LENGTH; i++)
    energy += mix[i] * mix[i];
  feeds->has_treble = sv_treble_hear(&feeds->treble, mix, energy / SV_MIX_LENGTH);
  feeds->crowded = feeds->count > (feeds->crowded ? CROWD_TO : CROWD_FROM);
  feeds->quiet_frames =
      energy < PAUSE_POWER * SV_MIX_LENGTH ? MIN(feeds->quiet_frames + 1, PAUSE_FRAMES) : 0;
  feeds->frame++;
}

SvTime sv_feeds_skip(SvFeeds *feeds, SvTime duration) {
  SvTime frames = duration / SV_MIX_FRAME / COMMON_FRAMES * COMMON_FRAMES;
  feeds->frame += frames;
  return frames * SV_MIX_FRAME;
}

static bool is_tuned_for(const SvFeed *feed, const SvEar *ear) {
  return feed->step == ear->step && feed->lossy == ear->lossy;
}

/* A listener that changes encoders does so in a pause, unless its path cannot wait for one. */
static void follow_step(SvFeeds *feeds, SvEar *ear) {
  ear->waited_frames = is_tuned_for(ear->feed, ear) ? 0 : ear->waited_frames + 1;
  if (ear->waited_frames == 0 || feeds->frame % COMMON_FRAMES != 0)
    return;
  if (ear->own)
    tune(feeds, ear->feed, ear);
  else if (ear->step > ear->feed->step || feeds->quiet_frames == PAUSE_FRAMES ||
           ear->waited_frames > PATIENCE_FRAMES)
    share(feeds, ear);
}

void sv_feeds_seat(SvFeeds *feeds, SvEar *ear, bool differs) {
  if (!ear->feed)
    share(feeds, ear);
  if (differs && !ear->own)
    fork_feed(feeds, ear);
  follow_step(feeds, ear);
  ear->idle_frames = differs || !ear->own ? 0 : ear->idle_frames + 1;
  /* Music has no pause. But by then both encoders have long had the same sound. */
  int wait = feeds->quiet_frames == PAUSE_FRAMES ? SETTLING_FRAMES : PATIENCE_FRAMES;
  if (ear->idle_frames > wait && is_tuned_for(ear->feed, ear) &&
      feeds->frame % steps[ear->step].frames == 0)
    share(feeds, ear);
}

static void suit_the_moment(const SvFeeds *feeds, SvFeed *feed) {
  OpusEncoder *opus = (OpusEncoder *)feed->opus;
  bool music =
      !feed->lossy && feed->bitrate >= (feeds->crowded ? LEAST_HIGH_BITRATE : LEAST_MUSIC_BITRATE);
  bool careful = feed->bitrate < LEAST_HIGH_BITRATE && !feeds->crowded;
  opus_encoder_ctl(opus, OPUS_SET_COMPLEXITY(careful ? CAREFUL : QUICK));
  opus_encoder_ctl(opus, OPUS_SET_SIGNAL(music ? OPUS_SIGNAL_MUSIC : OPUS_SIGNAL_VOICE));
  opus_encoder_ctl(opus,
                   OPUS_SET_MAX_BANDWIDTH(music || feeds->has_treble ? OPUS_BANDWIDTH_FULLBAND
                                                                     : OPUS_BANDWIDTH_WIDEBAND));
}

static void encode(const SvFeeds *feeds, SvFeed *feed, const float *mix) {
  int frames = steps[feed->step].frames, place = (int)(feeds->frame % frames);
  memcpy(feed->sound + (size_t)place * SV_MIX_LENGTH, mix, SV_MIX_LENGTH * sizeof *mix);
  feed->size = 0;
  if (place < frames - 1)
    return;
  suit_the_moment(feeds, feed);
  int size = opus_encode_float((OpusEncoder *)feed->opus, feed->sound, frames * SV_MIX_LENGTH,
                               feed->packet, sizeof feed->packet);
  feed->size = MAX(size, 0);
  feed->timestamp = (uint32_t)((feeds->frame - place) * SV_MIX_LENGTH);
}

void sv_feeds_encode_shared(SvFeeds *feeds, const float mix[SV_MIX_LENGTH]) {
  for (int step = 0; step < SV_FEED_STEPS; step++)
    for (int lossy = 0; lossy < 2; lossy++)
      if (feeds->shared[step][lossy])
        encode(feeds, feeds->shared[step][lossy], mix);
}

void sv_feeds_encode_own(const SvFeeds *feeds, SvEar *ear, const float mix[SV_MIX_LENGTH]) {
  encode(feeds, ear->feed, mix);
}

SvFeedPacket sv_ear_packet(const SvEar *ear) {
  const SvFeed *feed = ear->feed;
  return feed ? (SvFeedPacket){feed->packet, feed->size, feed->timestamp, feed->bitrate}
              : (SvFeedPacket){0};
}
