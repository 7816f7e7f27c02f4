#include "playout/voice/pace.h"

#define PAUSE_OVERLAP (2500 * SV_US)
#define SPEECH_OVERLAP (10 * SV_MS)

static const double CLOSE_ENOUGH_MS = 3;
/* The start of a pause is left alone: long for a small error, short for a large one. */
static const double MOST_KEPT_MS = 200;
static const double LEAST_KEPT_MS = 30;
static const double KEPT_HALVES_AT_MS = 100;
static const double MOST_CUTS_PER_BLOCK = 5;
/* While packets are overdue, delay is not given away. */
static const double OVERDUE_MS = 25;
static const double RESERVE_SHARE = 0.7;
/* Speech is hurried from this surplus down to that one. */
static const double HURRY_FROM_MS = 300;
static const double HURRY_TO_MS = 40;
static const double HURRY_SHARE = 0.6;
static const double HURRY_LIKENESS = 0.5;
static const double HURRY_PERIOD_MS = 25;
/* A smaller error waits for a pause, and is then stretched away gently. */
static const double PATIENCE_MS = 10000;
static const double PATIENCE_WITHOUT_PAUSES_MS = 2000;
static const double LONGEST_PHRASE_MS = 4000;
static const double PATIENCE_FOR_SILENCE_MS = 30000;
static const double GENTLE_SHARE = 0.03;
static const double GENTLE_SHARE_DOUBLES_AT_MS = 30;
static const double GENTLE_LIKENESS = 0.85;
static const double MOST_CREDIT_MS = 50;
/* In music only a rest that is this quiet is cut or drawn out. */
static const double MUSIC_REST_DB = -70;

/* Decodes ahead, as far as packets follow on from each other. */
static bool have_pending(SvVoice *voice, size_t length) {
  while (sv_track_pending(&voice->source.track) < length) {
    const SvHeldPacket *next = sv_queue_head(&voice->intake.queue);
    if (!next || next->sequence != voice->cursor.sequence + 1 ||
        sv_cursor_gap(&voice->cursor, next) != SV_GAP_NONE ||
        !sv_source_continues_with(&voice->source, next))
      return false;
    SvHeldPacket *packet = sv_intake_take(&voice->intake);
    sv_source_add(&voice->source, packet, (SvJoin){.follows_on = true});
    sv_cursor_pass(&voice->cursor, packet, voice->cursor.offset + voice->cursor.end - packet->time);
    sv_intake_free_packet(&voice->intake, packet);
  }
  return true;
}

static double level_of(const SvTrack *track, size_t length) {
  return sv_level_db(sv_track_next(track), length * track->channels);
}

static bool is_quiet(const SvVoice *voice, size_t length) {
  double level_db = level_of(&voice->source.track, length);
  return sv_intake_plays_music(&voice->intake) ? level_db <= MUSIC_REST_DB
                                               : sv_pauses_is_quiet(&voice->pace.pauses, level_db);
}

static SvTime cut(SvVoice *voice, size_t length, size_t overlap) {
  SvTime duration = sv_track_duration_of(&voice->source.track, length);
  sv_track_cut(&voice->source.track, length, overlap);
  voice->intake.stats.shortened += duration;
  voice->cursor.offset -= duration;
  return duration;
}

static SvTime repeat(SvVoice *voice, size_t length, size_t overlap) {
  SvTime duration = sv_track_duration_of(&voice->source.track, length);
  sv_track_repeat(&voice->source.track, length, MIN(overlap, length));
  voice->intake.stats.stretched += duration;
  voice->cursor.offset += duration;
  return duration;
}

static void shorten_pause(SvVoice *voice, SvTime surplus) {
  const SvTrack *track = &voice->source.track;
  size_t overlap = sv_track_length_of(track, PAUSE_OVERLAP);
  for (int cuts = 0; cuts < MOST_CUTS_PER_BLOCK && surplus >= SV_MS; cuts++) {
    size_t length = sv_track_length_of(track, MIN(surplus, SV_VOICE_BLOCK));
    if (!have_pending(voice, length + overlap) || !is_quiet(voice, length + overlap))
      return;
    surplus -= cut(voice, length, overlap);
  }
}

static SvTime lengthen_pause(SvVoice *voice, SvTime deficit) {
  const SvTrack *track = &voice->source.track;
  SvPace *pace = &voice->pace;
  /* Pieces of one length would hum. */
  pace->random = pace->random * 1664525 + 1013904223;
  SvTime piece = SV_VOICE_BLOCK + (pace->random >> 8) % 1024 * SV_VOICE_BLOCK / 1024;
  size_t overlap = MIN(sv_track_length_of(track, PAUSE_OVERLAP), sv_track_pending(track));
  return repeat(voice, sv_track_length_of(track, MIN(deficit, piece)), overlap);
}

/* Takes out or puts in whole pitch periods, up to `most`. Credit that piles up unspent lowers the
 * bar, so that noise and music are stretched too. */
static void stretch(SvVoice *voice, SvPitchDirection direction, SvTime most, double likeness) {
  const SvTrack *track = &voice->source.track;
  size_t window = sv_track_length_of(track, SPEECH_OVERLAP);
  size_t shortest = sv_track_length_of(track, SV_SHORTEST_PERIOD);
  size_t longest = sv_track_length_of(track, most);
  if (voice->pace.credit < most || longest < shortest ||
      !have_pending(voice, window + (direction == SV_PITCH_LATER ? longest : 0)))
    return;
  SvPeriod period =
      sv_pitch_find(track, sv_track_next(track), window, shortest, longest, direction);
  if (period.likeness < likeness && sv_in_ms(voice->pace.credit) < MOST_CREDIT_MS)
    return;
  voice->pace.credit -= direction == SV_PITCH_LATER ? cut(voice, period.length, window)
                                                    : repeat(voice, period.length, window);
}

static void earn(SvPace *pace, double share, SvTime block) {
  pace->credit = MIN(pace->credit + (SvTime)(share * (double)block), sv_from_ms(MOST_CREDIT_MS));
}

static bool is_out_of_patience(const SvPace *pace, const SvEstimator *estimator) {
  if (estimator->only_in_silence)
    return sv_in_ms(pace->off_target) > PATIENCE_FOR_SILENCE_MS;
  return sv_in_ms(pace->off_target) > PATIENCE_MS ||
         (sv_in_ms(pace->off_target) > PATIENCE_WITHOUT_PAUSES_MS &&
          sv_in_ms(pace->since_pause) > LONGEST_PHRASE_MS);
}

static void steer_in_speech(SvVoice *voice, SvTime surplus, SvTime block) {
  SvPace *pace = &voice->pace;
  const SvEstimator *estimator = voice->intake.settings.estimator;
  if (pace->hurrying) {
    earn(pace, HURRY_SHARE, block);
    stretch(voice, SV_PITCH_LATER, sv_from_ms(HURRY_PERIOD_MS), HURRY_LIKENESS);
  } else if (is_out_of_patience(pace, estimator)) {
    double urgency = 1 + sv_in_ms(ABS(surplus)) / GENTLE_SHARE_DOUBLES_AT_MS;
    earn(pace, MIN(GENTLE_SHARE * urgency, HURRY_SHARE), block);
    /* A low voice has no period short enough for a small surplus. Too much delay does no harm. */
    if (surplus < 0)
      stretch(voice, SV_PITCH_EARLIER, SV_LONGEST_PERIOD, GENTLE_LIKENESS);
    else if (surplus >= SV_VOICE_BLOCK)
      stretch(voice, SV_PITCH_LATER, MIN(surplus, SV_LONGEST_PERIOD), GENTLE_LIKENESS);
  }
}

/* The offset that would leave a reserve if the packet that is awaited came now. */
static SvTime offset_for_overdue(const SvIntake *intake, SvTime now) {
  SvTime transit = now - intake->timeline.end;
  if (!intake->settings.estimator->waits || intake->newest_is_silent || intake->ended ||
      sv_in_ms(transit - intake->floor.value) < OVERDUE_MS)
    return SV_LONG_AGO;
  return MIN(transit + (SvTime)(RESERVE_SHARE * (double)intake->target),
             intake->floor.value + intake->settings.max_delay);
}

static bool is_deep_in_pause(const SvVoice *voice, SvTime surplus, size_t length) {
  double kept_ms = MOST_KEPT_MS / (1 + sv_in_ms(ABS(surplus)) / KEPT_HALVES_AT_MS);
  return sv_in_ms(voice->pace.pause) >= MAX(kept_ms, LEAST_KEPT_MS) && is_quiet(voice, length);
}

bool sv_pace_is_on_target(const SvVoice *voice) {
  SvTime off_target = voice->cursor.offset - sv_intake_target_offset(&voice->intake);
  return sv_in_ms(ABS(off_target)) < CLOSE_ENOUGH_MS && -off_target < voice->intake.target / 2;
}

void sv_pace_steer(SvVoice *voice, SvTime now) {
  SvPace *pace = &voice->pace;
  const SvTrack *track = &voice->source.track;
  size_t length = MIN(sv_track_pending(track), sv_track_length_of(track, SV_VOICE_BLOCK));
  SvTime block = sv_track_duration_of(track, length);
  SvTime off_target = voice->cursor.offset - sv_intake_target_offset(&voice->intake);
  SvTime off_reserve = voice->cursor.offset - offset_for_overdue(&voice->intake, now);
  SvTime surplus = MIN(off_target, off_reserve);
  bool close_enough = sv_pace_is_on_target(voice);

  pace->off_target = close_enough ? 0 : pace->off_target + block;
  pace->hurrying = voice->intake.settings.estimator->waits &&
                   sv_in_ms(surplus) > (pace->hurrying ? HURRY_TO_MS : HURRY_FROM_MS);
  bool music = sv_intake_plays_music(&voice->intake);
  if (music)
    sv_glide_steer(&voice->glide, off_target, block);
  if (close_enough || (off_target > 0 && surplus <= 0))
    return;
  if (!is_deep_in_pause(voice, surplus, length)) {
    if (!music)
      steer_in_speech(voice, surplus, block);
    return;
  }
  pace->off_target = 0;
  if (surplus > 0)
    shorten_pause(voice, surplus);
  else
    lengthen_pause(voice, -off_target);
}

void sv_pace_listen(SvVoice *voice, size_t length) {
  SvPace *pace = &voice->pace;
  SvTime duration = sv_track_duration_of(&voice->source.track, length);
  double level_db = level_of(&voice->source.track, length);
  sv_pauses_learn(&pace->pauses, level_db, duration);
  pace->pause = sv_pauses_is_quiet(&pace->pauses, level_db) ? pace->pause + duration : 0;
  pace->since_pause = sv_in_ms(pace->pause) >= LEAST_KEPT_MS ? 0 : pace->since_pause + duration;
}
