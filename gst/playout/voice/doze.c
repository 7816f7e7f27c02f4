#include "playout/voice/doze.h"

static void keep(SvDoze *doze, SvIntake *intake, SvHeldPacket *packet) {
  if (doze->latest[0])
    sv_intake_free_packet(intake, doze->latest[0]);
  for (int i = 1; i < SV_DOZE_PACKETS; i++)
    doze->latest[i - 1] = doze->latest[i];
  doze->latest[SV_DOZE_PACKETS - 1] = packet;
}

/* How much of the time from `from` to `to` lies after the last packet, and should not. */
static SvTime missed_before(const SvCursor *cursor, const SvHeldPacket *next, SvTime from,
                            SvTime to) {
  if (!cursor->started || cursor->silent || (next && sv_cursor_gap(cursor, next) != SV_GAP_LOSS))
    return 0;
  return MAX(to - MAX(from, cursor->end + cursor->offset), 0);
}

void sv_doze_pass(SvDoze *doze, SvVoice *voice, SvTime now, SvTime duration) {
  SvIntake *intake = &voice->intake;
  SvTime offset = sv_intake_target_offset(intake), end = now + duration, missed = 0;
  SvHeldPacket *next;
  voice->source.track.played = voice->source.track.length;
  while ((next = sv_queue_head(&intake->queue)) &&
         (next->kind == SV_PACKET_EVENT || next->time + offset < end)) {
    if (next->kind != SV_PACKET_EVENT)
      missed += missed_before(&voice->cursor, next, now, next->time + offset);
    sv_cursor_pass(&voice->cursor, sv_intake_take(intake), offset);
    if (next->kind == SV_PACKET_EVENT)
      sv_intake_free_packet(intake, next);
    else
      keep(doze, intake, next);
  }
  if (!voice->cursor.started)
    return;
  missed = MIN(missed + missed_before(&voice->cursor, next, now, end), duration);
  if (missed > 0)
    sv_recent_add(&voice->recent, missed, true);
  if (missed < duration) {
    sv_recent_add(&voice->recent, duration - missed, false);
    sv_intake_count_played(intake, duration - missed, offset);
  }
}

void sv_doze_wake(SvDoze *doze, SvVoice *voice, SvTime now) {
  SvTrack *track = &voice->source.track;
  for (int i = 0; i < SV_DOZE_PACKETS; i++)
    if (doze->latest[i])
      sv_source_add(&voice->source, doze->latest[i], (SvJoin){.follows_on = true});
  size_t to_come = sv_track_length_of(track, voice->cursor.end + voice->cursor.offset - now);
  track->played = track->length - MIN(to_come, sv_track_pending(track));
  sv_doze_clear(doze, voice);
}

void sv_doze_clear(SvDoze *doze, SvVoice *voice) {
  for (int i = 0; i < SV_DOZE_PACKETS; i++)
    keep(doze, &voice->intake, NULL);
}
