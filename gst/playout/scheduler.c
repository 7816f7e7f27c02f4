#include "playout/scheduler.h"

/* Decoders' concealment has died away by then, so the rest of a gap needs no wake-ups. */
#define LONGEST_FILL (200 * SV_MS)
#define LONGEST_FILL_STEP (20 * SV_MS)
#define SHORTEST_FILL_STEP (5 * SV_MS)
#define GROWTH_STEP (10 * SV_MS)
#define CLOSE_ENOUGH (5 * SV_MS)
#define MOST_EARLY (30 * SV_MS)
#define BEARABLE_DEFICIT (12 * SV_MS)
enum { MOST_LEFT_OUT_IN_A_ROW = 3 };
/* Short of the target every packet is at risk, so there is less patience. */
enum { DEFICIT_WEIGHT = 4 };

static const double PAUSE_KEPT_MS = 40;
static const double SPARE_MS = 10;
/* Speech is cut only when no pause has come to help: the further off the delay, the sooner. */
static const double PATIENCE_MS_TIMES_S = 300;
static const double SHORTEST_PATIENCE_S = 2;
static const double MOST_CARRIED_MS = 300;
static const double MOST_CARRIED_WITHOUT_PAUSES_MS = 120;
static const double PAUSES_REMEMBERED_S = 10;

void sv_scheduler_init(SvScheduler *self, GDestroyNotify free_handle) {
  *self = (SvScheduler){.covered = SV_LONG_AGO,
                        .planned = SV_LONG_AGO,
                        .last_pause = SV_LONG_AGO,
                        .off_target_since = SV_NEVER,
                        .resting = true};
  sv_intake_init(&self->intake, false, free_handle);
}

void sv_scheduler_clear(SvScheduler *self) {
  sv_intake_clear(&self->intake);
}

void sv_scheduler_push(SvScheduler *self, const uint8_t *data, size_t size, SvArrival arrival,
                       void *handle) {
  SvHeldPacket *packet = sv_intake_push(&self->intake, data, size, arrival, handle);
  if (packet)
    packet->quiet =
        sv_activity_is_quiet(&self->activity, packet, data + sv_rtp_header_size(data, size));
}

static SvTime gap_start(const SvScheduler *self) {
  return self->cursor.end + self->cursor.offset;
}

static bool is_filling(const SvScheduler *self) {
  return self->covered > gap_start(self);
}

static SvTime due_time(const SvScheduler *self, const SvHeldPacket *packet) {
  if (packet->kind == SV_PACKET_EVENT)
    return self->covered;
  /* Where durations are guesses, timestamps are the better guide. */
  if (!packet->format.decoder && sv_cursor_gap(&self->cursor, packet) == SV_GAP_NONE &&
      self->cursor.offset >= self->intake.floor.value)
    return MAX(packet->time + self->cursor.offset, self->planned);
  return MAX(packet->time + sv_cursor_offset_for(&self->cursor, &self->intake, packet),
             self->planned);
}

SvTime sv_scheduler_deadline(const SvScheduler *self) {
  const SvHeldPacket *head = sv_queue_head(&self->intake.queue);
  if (!self->resting)
    return self->covered;
  return head ? MAX(due_time(self, head), self->covered) : SV_NEVER;
}

/* How far the delay could fall at once, given the target and what is in the queue. */
static SvTime surplus(const SvScheduler *self, const SvHeldPacket *head) {
  SvTime offset = self->covered - head->time;
  SvTime queued = self->intake.timeline.time - head->time;
  return MIN(offset - sv_intake_target_offset(&self->intake),
             queued - self->intake.target / 2 + sv_from_ms(SPARE_MS));
}

static void leave_out(SvScheduler *self) {
  SvHeldPacket *head = sv_queue_head(&self->intake.queue);
  self->intake.stats.shortened += head->duration;
  sv_cursor_pass(&self->cursor, head, self->covered - head->time - head->duration);
  sv_intake_drop_head(&self->intake);
}

static bool can_leave_out(const SvScheduler *self, SvTime spare) {
  const SvHeldPacket *head = sv_queue_head(&self->intake.queue);
  return head->kind == SV_PACKET_AUDIO && sv_packet_next(head) &&
         sv_cursor_gap(&self->cursor, head) == SV_GAP_NONE &&
         surplus(self, head) >= head->duration + spare;
}

static bool has_waited_enough(const SvScheduler *self, SvTime error) {
  double waited_s = sv_in_ms(self->covered - self->off_target_since) / 1000;
  bool has_pauses = sv_in_ms(self->covered - self->last_pause) < PAUSES_REMEMBERED_S * 1000;
  return sv_in_ms(error) > (has_pauses ? MOST_CARRIED_MS : MOST_CARRIED_WITHOUT_PAUSES_MS) ||
         (waited_s > SHORTEST_PATIENCE_S && waited_s * sv_in_ms(error) > PATIENCE_MS_TIMES_S);
}

static bool is_out_of_patience(SvScheduler *self, SvTime error) {
  if (self->intake.settings.estimator->only_in_silence)
    return false;
  self->off_target_since = MIN(self->off_target_since, self->covered);
  return has_waited_enough(self, error);
}

static void shed(SvScheduler *self, bool in_pause) {
  const SvQueue *queue = &self->intake.queue;
  SvTime spare = sv_from_ms(SPARE_MS);
  while (in_pause && self->left_out < MOST_LEFT_OUT_IN_A_ROW && can_leave_out(self, spare) &&
         sv_queue_head(queue)->quiet && sv_packet_next(sv_queue_head(queue))->quiet) {
    leave_out(self);
    self->left_out++;
  }
  if (!can_leave_out(self, spare) || !is_out_of_patience(self, surplus(self, sv_queue_head(queue))))
    return;
  /* One cut disturbs less than many. */
  while (can_leave_out(self, 0))
    leave_out(self);
  self->off_target_since = SV_NEVER;
}

static bool is_short(SvTime deficit) {
  return deficit > CLOSE_ENOUGH;
}

static bool is_a_packet_over(SvTime deficit, const SvHeldPacket *head) {
  return -deficit >= head->duration + sv_from_ms(SPARE_MS);
}

/* Steers towards the target where one packet follows on from another. */
static void adjust(SvScheduler *self, const SvHeldPacket *head) {
  bool in_pause = head->quiet && sv_in_ms(self->pause) >= PAUSE_KEPT_MS;
  SvTime deficit = sv_intake_target_offset(&self->intake) - (self->covered - head->time);
  if (is_short(deficit)) {
    if (in_pause ||
        (deficit > BEARABLE_DEFICIT && is_out_of_patience(self, DEFICIT_WEIGHT * deficit)))
      self->planned = self->covered + (deficit + CLOSE_ENOUGH) / GROWTH_STEP * GROWTH_STEP;
  } else if (is_a_packet_over(deficit, head)) {
    shed(self, in_pause);
  } else {
    self->off_target_since = SV_NEVER;
  }
}

static void drop_late(SvScheduler *self) {
  const SvHeldPacket *head;
  while ((head = sv_queue_head(&self->intake.queue)) && head->kind == SV_PACKET_AUDIO &&
         sv_cursor_gap(&self->cursor, head) != SV_GAP_PAUSE &&
         (self->resting
              ? head->arrival > due_time(self, head)
              : is_filling(self) && self->covered > due_time(self, head) + CLOSE_ENOUGH)) {
    self->intake.stats.late++;
    sv_intake_drop_head(&self->intake);
  }
}

static int64_t unreported_losses(const SvScheduler *self, const SvHeldPacket *head) {
  if (!self->cursor.started || head->restarts || head->sequence <= self->reported)
    return 0;
  return head->sequence - MAX(self->cursor.sequence + 1, self->reported);
}

/* Gives up the oldest `missing` of the packets that are missing before `head`. */
static SvRelease give_up(SvScheduler *self, const SvHeldPacket *head, int64_t missing) {
  int64_t first = head->sequence - unreported_losses(self, head);
  self->reported = first + missing;
  self->intake.taken = MAX(self->intake.taken, self->reported - 1);
  return (SvRelease){.kind = SV_RELEASE_LOSS,
                     .handle = head->handle,
                     .distance = head->sequence - first,
                     .missing = missing};
}

static SvRelease give_up_concealed(SvScheduler *self, const SvHeldPacket *head, SvTime due) {
  SvRelease release = give_up(self, head, unreported_losses(self, head));
  release.start = gap_start(self);
  release.duration = MAX(due - release.start, 0);
  release.concealed = true;
  return release;
}

static SvTime fill_step(const SvScheduler *self) {
  return CLAMP(self->intake.latest.duration, SHORTEST_FILL_STEP, LONGEST_FILL_STEP);
}

static bool is_worth_filling(const SvScheduler *self, const SvHeldPacket *head) {
  /* A decoder that cannot conceal hands a gap on, and an audio sink drains its buffer for one. */
  if (head && self->planned > self->covered && head->format.decoder &&
      !head->format.decoder->conceal)
    return false;
  return !self->cursor.silent && self->covered - gap_start(self) < LONGEST_FILL &&
         (head || !self->intake.ended);
}

static bool fill(SvScheduler *self, const SvHeldPacket *head, SvTime due, SvRelease *release) {
  if (!is_worth_filling(self, head)) {
    self->resting = true;
    return false;
  }
  SvTime each = MAX(self->intake.latest.duration, SV_MS);
  int64_t turns_left = head ? MAX((due - self->covered + each / 2) / each, 1) : 0;
  int64_t overdue = head ? unreported_losses(self, head) - turns_left + 1 : 0;
  *release = overdue > 0 ? give_up(self, head, overdue) : (SvRelease){.kind = SV_RELEASE_GAP};
  release->start = self->covered;
  release->duration = MIN(due - self->covered, overdue > 0 ? each : fill_step(self));
  self->covered += release->duration;
  return true;
}

static void note_played(SvScheduler *self, const SvHeldPacket *packet, SvTime start) {
  SvTime offset = start - packet->time;
  if (self->planned > gap_start(self) && start <= self->planned)
    self->intake.stats.stretched += start - gap_start(self);
  else if (is_filling(self) || self->resting)
    sv_cursor_count_gap(&self->cursor, &self->intake, packet, offset);
  sv_intake_count_played(&self->intake, packet->duration, offset);
  if (packet->quiet || sv_cursor_gap(&self->cursor, packet) == SV_GAP_PAUSE)
    self->last_pause = self->cursor.started ? start : SV_LONG_AGO;
  self->pause = packet->quiet ? self->pause + packet->duration : 0;
  self->left_out = 0;
  self->covered = sv_packet_end(packet) + offset;
  self->resting = packet->open_ended;
}

/* A jump costs a depayloader the frame that it is joining, and a decoder its state. So one that is
 * only a guess is left to the timestamps. */
static bool jumps_to(const SvScheduler *self, const SvHeldPacket *packet) {
  if (packet->restarts)
    return self->cursor.started || !packet->open_ended;
  bool is_fragment = packet->open_ended && !packet->duration;
  return !self->cursor.open_ended && !is_fragment &&
         (self->owes_jump || self->resting || is_filling(self));
}

static void release_packet(SvScheduler *self, SvTime start, SvRelease *release) {
  SvHeldPacket *packet = sv_intake_take(&self->intake);
  *release = (SvRelease){.kind = SV_RELEASE_PACKET,
                         .start = start,
                         .duration = packet->duration,
                         .handle = g_steal_pointer(&packet->handle),
                         .sequence = packet->sequence,
                         .payload_type = packet->payload_type,
                         .format = packet->format,
                         .foreign = packet->foreign,
                         .is_audio = packet->kind == SV_PACKET_AUDIO};
  if (release->is_audio) {
    release->jumps = jumps_to(self, packet);
    /* A decoder ignores a jump that comes straight after concealment, so it is told again. */
    self->owes_jump = self->cursor.started && self->resting && is_filling(self);
    note_played(self, packet, start);
  } else if (packet->kind == SV_PACKET_NOISE) {
    self->covered = start;
    self->resting = true;
  }
  sv_cursor_pass(&self->cursor, packet, start - packet->time);
  sv_intake_free_packet(&self->intake, packet);
}

static SvTime start_of(const SvScheduler *self, const SvHeldPacket *head, SvTime due) {
  if (self->resting)
    return MAX(MAX(due, self->covered), head->arrival);
  return head->format.decoder || is_filling(self) ? self->covered : due;
}

/* Steering is left to the last moment, when most is known. */
static bool may_steer(const SvScheduler *self, const SvHeldPacket *head) {
  SvTime deficit = sv_intake_target_offset(&self->intake) - self->cursor.offset;
  if (!is_short(deficit) && !is_a_packet_over(deficit, head))
    return false;
  if (head->quiet)
    return true;
  if (self->intake.settings.estimator->only_in_silence ||
      (is_short(deficit) && deficit <= BEARABLE_DEFICIT))
    return false;
  return self->off_target_since == SV_NEVER ||
         has_waited_enough(self, is_short(deficit) ? DEFICIT_WEIGHT * deficit : -deficit);
}

/* Whether the next packet's place is certain, so that it need not have a wake-up of its own. */
static bool can_go_early(const SvScheduler *self, SvTime now) {
  const SvHeldPacket *head = sv_queue_head(&self->intake.queue);
  return head && !self->resting && !is_filling(self) && self->covered <= now + MOST_EARLY &&
         head->sequence == self->cursor.sequence + 1 && !head->restarts &&
         head->time == self->cursor.end && !may_steer(self, head);
}

bool sv_scheduler_poll(SvScheduler *self, SvTime now, SvRelease *release) {
  const SvQueue *queue = &self->intake.queue;
  if (now < sv_scheduler_deadline(self) && !can_go_early(self, now))
    return false;
  if (!self->intake.settings.estimator->waits)
    drop_late(self);
  const SvHeldPacket *head = sv_queue_head(queue);
  if (head && head->kind == SV_PACKET_AUDIO && !self->resting && !is_filling(self) &&
      !self->intake.ended && sv_cursor_gap(&self->cursor, head) == SV_GAP_NONE) {
    adjust(self, head);
    head = sv_queue_head(queue);
  }
  SvTime due = head ? due_time(self, head) : SV_NEVER;
  if (!self->resting && due >= self->covered + (is_filling(self) ? SV_MS : CLOSE_ENOUGH) &&
      fill(self, head, due, release))
    return true;
  if (!head || (self->resting && due > now))
    return false;
  if (unreported_losses(self, head) > 0)
    *release = give_up_concealed(self, head, due);
  else
    release_packet(self, start_of(self, head, due), release);
  return true;
}
