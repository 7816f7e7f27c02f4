#include "playout/voice/voice.h"

#include "playout/emodel.h"
#include "playout/voice/pace.h"

/* At first a gap is filled in short blocks, so that a late packet need not wait for a long one. */
#define SHORT_BLOCK (5 * SV_MS)
#define SHORT_BLOCKS_FOR (100 * SV_MS)
#define ON_TIME (500 * SV_US)
/* Concealment that was this brief takes the place of the start of the late packet. */
#define LONGEST_SKIP (20 * SV_MS)

void sv_voice_init(SvVoice *self) {
  *self = (SvVoice){0};
  sv_intake_init(&self->intake, true, NULL);
}

void sv_voice_clear(SvVoice *self) {
  sv_intake_clear(&self->intake);
  sv_source_clear(&self->source);
  sv_glide_clear(&self->glide);
}

bool sv_voice_is_empty(const SvVoice *self) {
  return !sv_queue_head(&self->intake.queue) && sv_track_pending(&self->source.track) == 0;
}

/* How much of the gap before the packet its FEC can fill. */
static SvTime redundancy_of(const SvVoice *self, const SvHeldPacket *packet) {
  if (sv_cursor_gap(&self->cursor, packet) != SV_GAP_LOSS ||
      !sv_source_continues_with(&self->source, packet) || !packet->format.decoder->redundancy)
    return 0;
  size_t length = packet->format.decoder->redundancy(packet->payload, packet->size);
  SvTime redundancy = sv_track_duration_of(&self->source.track, length);
  return redundancy <= packet->time - self->cursor.end + ON_TIME ? redundancy : 0;
}

static void play_head(SvVoice *self, SvTime now, SvJoin join) {
  SvHeldPacket *packet = sv_intake_take(&self->intake);
  SvHeldPacket first = *packet;
  first.time += join.skip - join.redundancy;
  SvTime offset = now - first.time;
  if (self->source.filling)
    sv_cursor_count_gap(&self->cursor, &self->intake, &first, offset);
  if (sv_cursor_gap(&self->cursor, packet) == SV_GAP_PAUSE)
    sv_recent_excuse_gap(&self->recent);
  self->intake.stats.recovered += join.redundancy > 0;
  join.follows_on =
      !packet->restarts && packet->time - join.redundancy <= self->cursor.end + ON_TIME;
  sv_source_add(&self->source, packet, join);
  sv_cursor_pass(&self->cursor, packet, offset);
  sv_intake_free_packet(&self->intake, packet);
}

static void pass_event(SvVoice *self) {
  SvHeldPacket *event = sv_intake_take(&self->intake);
  sv_cursor_pass(&self->cursor, event, 0);
  sv_intake_free_packet(&self->intake, event);
}

/* Plays or drops the next packet if its time has come, and otherwise says how far off that is. */
static SvTime advance(SvVoice *self, const SvHeldPacket *next, SvTime now) {
  if (next->kind == SV_PACKET_EVENT) {
    pass_event(self);
    return 0;
  }
  SvTime start = next->time + sv_cursor_offset_for(&self->cursor, &self->intake, next),
         late = now - start;
  SvTime redundancy = redundancy_of(self, next);
  /* FEC is worth decoding while at least half of its time is still to come. */
  redundancy = late < -redundancy / 2 ? redundancy : 0;
  late += redundancy;
  if (late < -ON_TIME)
    return -late;
  bool waits = self->intake.settings.estimator->waits;
  SvGap gap = sv_cursor_gap(&self->cursor, next);
  /* A repair is worth waiting for only if it leaves nothing missing before it. */
  waits &= !next->repaired || gap == SV_GAP_NONE;
  bool keeps_time = self->source.filling && late > ON_TIME && gap != SV_GAP_PAUSE &&
                    (!waits || redundancy || late < MIN(LONGEST_SKIP, next->duration));
  if (keeps_time && late >= next->duration + redundancy) {
    self->intake.stats.late++;
    sv_intake_drop_head(&self->intake);
  } else {
    play_head(self, now, (SvJoin){.redundancy = redundancy, .skip = keeps_time ? late : 0});
  }
  return 0;
}

/* Returns how long there is nothing to play; 0 once there is. */
static SvTime find_audio(SvVoice *self, SvTime now) {
  while (sv_track_pending(&self->source.track) == 0) {
    const SvHeldPacket *next = sv_queue_head(&self->intake.queue);
    SvTime wait = next ? advance(self, next, now) : SV_NEVER;
    if (wait > 0)
      return wait;
  }
  return 0;
}

static SvBlock take_block(SvTrack *track, size_t length) {
  SvBlock block = {.samples = sv_track_next(track),
                   .length = length,
                   .rate = track->rate,
                   .channels = track->channels,
                   .duration = sv_track_duration_of(track, length)};
  track->played += length;
  return block;
}

static SvBlock render_gap(SvVoice *self, SvTime now, SvTime wait) {
  SvTrack *track = &self->source.track;
  if (!self->cursor.started)
    return (SvBlock){.duration = MIN(wait, SHORT_BLOCK)};
  if (self->intake.ended && wait == SV_NEVER)
    return (SvBlock){.duration = SV_VOICE_BLOCK};
  bool young = now - (self->cursor.end + self->cursor.offset) < SHORT_BLOCKS_FOR;
  size_t length = sv_track_length_of(track, MIN(wait, young ? SHORT_BLOCK : SV_VOICE_BLOCK));
  sv_source_fill(&self->source, length, self->cursor.silent);
  sv_recent_add(&self->recent, sv_track_duration_of(track, length), !self->cursor.silent);
  if (self->cursor.silent)
    self->pace.pause += sv_track_duration_of(track, length);
  return take_block(track, length);
}

static SvBlock play_pending(SvVoice *self) {
  SvTrack *track = &self->source.track;
  size_t length = MIN(sv_track_pending(track), sv_track_length_of(track, SV_VOICE_BLOCK));
  sv_pace_listen(self, length);
  sv_recent_add(&self->recent, sv_track_duration_of(track, length), false);
  sv_intake_count_played(&self->intake, sv_track_duration_of(track, length), self->cursor.offset);
  return take_block(track, length);
}

static SvBlock render(SvVoice *self, SvTime now) {
  SvTrack *track = &self->source.track;
  SvTime wait = find_audio(self, now);
  if (wait > 0)
    return render_gap(self, now, wait);
  self->cursor.offset =
      now + sv_track_duration_of(track, sv_track_pending(track)) - self->cursor.end;
  sv_pace_steer(self, now);
  SvBlock block = play_pending(self);
  /* With nothing to steer, what is decoded anyway need not cost a wake-up of its own. */
  if (sv_track_pending(track) > 0 && sv_pace_is_on_target(self)) {
    block.length += play_pending(self).length;
    block.duration = sv_track_duration_of(track, block.length);
  }
  return block;
}

SvBlock sv_voice_render(SvVoice *self, SvTime now) {
  SvBlock block = render(self, now);
  if (!block.samples || !sv_intake_plays_music(&self->intake))
    return block;
  block.length = sv_glide_run(&self->glide, block.samples, block.length, block.channels);
  block.samples = self->glide.out;
  block.duration = sv_track_duration_of(&self->source.track, block.length);
  return block;
}

bool sv_voice_rate_recent(const SvVoice *self, double *loss, double *mos) {
  const SvIntake *intake = &self->intake;
  if (!self->cursor.started || intake->ended)
    return false;
  SvTime one_way = MAX(intake->latest.round_trip, 0) / 2;
  *loss = sv_recent_loss(&self->recent);
  *mos = sv_emodel_mos(
      sv_emodel_rating(one_way + intake->latest.duration + intake->stats.delay, *loss));
  return true;
}
