#include "playout/mix/talker.h"

#include <math.h>
#include <string.h>

/* The gate stays open through the pauses of a sentence. */
#define HOLD SV_SECOND
#define WARM_UP (80 * SV_MS)
#define LEVEL_LIFETIME (200 * SV_MS)
static const double LOUDNESS_KEPT = 0.95; /* in each frame */

void sv_talker_init(SvTalker *self, const SvPlayoutSettings *settings) {
  *self = (SvTalker){
      .gain = 1, .told_at = SV_LONG_AGO, .talks_until = SV_LONG_AGO, .sounds_until = SV_LONG_AGO};
  sv_voice_init(&self->voice);
  sv_intake_configure(&self->voice.intake, settings);
}

void sv_talker_clear(SvTalker *self) {
  sv_doze_clear(&self->doze, &self->voice);
  sv_voice_clear(&self->voice);
  sv_mix_reader_clear(&self->reader);
  g_clear_pointer(&self->sound, g_free);
}

/* For a sound that is to be mixed until `end`. */
static void judge(SvTalker *self, double level_db, SvTime duration, SvTime end) {
  bool stands_out = sv_gate_hear(&self->gate, level_db, duration);
  if (level_db <= SV_GATE_SILENCE_DB)
    return;
  self->sounds_until = MAX(self->sounds_until, end + HOLD);
  if (stands_out || self->ungated || self->voice.intake.sender_wants_music)
    self->talks_until = MAX(self->talks_until, end + HOLD);
}

void sv_talker_push(SvTalker *self, const uint8_t *data, size_t size, SvArrival arrival) {
  SvIntake *intake = &self->voice.intake;
  SvRtpHeader header;
  const SvHeldPacket *packet = sv_intake_push(intake, data, size, arrival, NULL);
  if (!packet || packet->kind != SV_PACKET_AUDIO || !sv_rtp_parse(data, size, &header))
    return;
  int level = sv_rtp_read_level(data, &header);
  self->ended = false;
  self->tells_levels = level >= 0;
  if (level < 0)
    return;
  SvTime offset =
      MAX(sv_intake_target_offset(intake), self->awake ? self->voice.cursor.offset : SV_LONG_AGO);
  SvTime wait = CLAMP(packet->time + offset - arrival.time, 0, intake->settings.max_delay);
  judge(self, -level, packet->duration, arrival.time + wait + packet->duration);
  self->told_power = level == SV_RTP_SILENT_LEVEL ? 0 : exp10(-level / 10.0);
  self->told_at = arrival.time;
}

static bool may_be_mixed(const SvTalker *self) {
  return self->gain > 0 && !self->barred && !(self->ended && sv_voice_is_empty(&self->voice));
}

static void decode(SvTalker *self, SvTime now) {
  if (!self->awake)
    sv_doze_wake(&self->doze, &self->voice, now);
  self->awake = true;
  self->frame = sv_mix_reader_read(&self->reader, &self->voice, now);
}

void sv_talker_hear(SvTalker *self, SvTime now) {
  double power = now - self->told_at < LEVEL_LIFETIME ? self->told_power : 0;
  self->frame = NULL;
  if (!self->tells_levels && may_be_mixed(self) && self->voice.intake.timeline.started) {
    decode(self, now);
    power = sv_power_of(self->frame, SV_MIX_LENGTH);
    /* A decoder's first sound is softer than the room is. */
    if (self->voice.intake.stats.played < WARM_UP)
      self->gate = (SvGate){0};
    judge(self, sv_power_in_db(power), SV_MIX_FRAME, now + SV_MIX_FRAME);
  }
  sv_level_add(&self->level, power, SV_MIX_FRAME);
  self->loudness =
      power > 0 || self->loudness > 1e-12 ? MAX(power, self->loudness * LOUDNESS_KEPT) : 0;
}

bool sv_talker_talks(const SvTalker *self, SvTime now) {
  return now < self->talks_until && may_be_mixed(self);
}

bool sv_talker_sounds(const SvTalker *self, SvTime now) {
  return now < self->sounds_until && may_be_mixed(self);
}

static void amplify(SvTalker *self, float wanted) {
  /* A gate opens quickly, since the sound is already there. */
  int ramp = self->applied == 0 ? SV_MIX_AHEAD : SV_MIX_LENGTH;
  float *out = self->sound + SV_MIX_AHEAD, from = self->applied / 32768, to = wanted / 32768;
  for (int i = 0; i < SV_MIX_LENGTH; i++)
    out[i] = to * (float)self->frame[i];
  for (int i = 0; i < ramp && from != to; i++)
    out[i] = (from + (to - from) * (float)(i + 1) / (float)ramp) * (float)self->frame[i];
  self->applied = wanted;
}

static void doze(SvTalker *self, SvTime now) {
  if (self->awake)
    sv_mix_reader_clear(&self->reader);
  self->awake = false;
  sv_doze_pass(&self->doze, &self->voice, now, SV_MIX_FRAME);
}

void sv_talker_contribute(SvTalker *self, bool chosen, SvTime now) {
  bool opens = chosen || self->applied > 0;
  if (opens && !self->frame)
    decode(self, now);
  else if (!self->frame)
    doze(self, now);
  /* The end of a fade comes out in the frame after it. */
  self->audible = opens || self->was_open;
  self->was_open = opens;
  if (!self->audible)
    return;
  if (!self->sound)
    self->sound = g_new0(float, SV_MIX_SPAN);
  memcpy(self->sound, self->sound + SV_MIX_LENGTH, SV_MIX_AHEAD * sizeof(float));
  if (opens)
    amplify(self, chosen ? self->gain : 0);
  else
    memset(self->sound + SV_MIX_AHEAD, 0, SV_MIX_LENGTH * sizeof(float));
}
