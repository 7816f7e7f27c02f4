#include "link/rate/capacity.h"

#include <glib.h>
#include <math.h>

static const double LEAST_LIMIT = 8000;
/* Above the 40 ms for which a packet of ours may itself hold the link. */
#define LONG_QUEUE (42 * SV_MS)
#define SHORT_QUEUE (12 * SV_MS)
#define NOTABLE_GROWTH (12 * SV_MS)
#define DRAIN_TIME (2 * SV_SECOND)
static const double MOST_DRAIN = 0.3;
static const double MOST_EXCESS = 0.9;
static const double HEADROOM = 0.08;
#define LONGEST_ROUND_TRIP (10 * SV_SECOND)

#define PROBE_INTERVAL (750 * SV_MS)
static const double CAREFUL_STEP = 0.02;
static const double BOLD_STEP = 0.16;
static const double STEP_GROWTH = 1.7;
static const double NEAR_CAPACITY = 0.08;
/* Repair never adds more than the media's own rate, so a higher limit binds nothing. */
static const double NO_LIMIT_FROM = 2.2;
static const double MEDIA_KEPT = 0.97;
enum { FEWEST_PACKETS = 4 }; /* in a report, to show that the path bears the rate */

#define STUCK_TIME (2500 * SV_MS)
#define TOO_LOW_TIME (5 * SV_SECOND)
static const double DEEP_CUT = 0.8;
static const double SUDDEN_DRAIN = 0.4; /* of the time between reports */
#define DOUBT_TIME (2 * SV_SECOND)
#define DISTRUST_TIME (20 * SV_SECOND)

/* Repair answers a policer's loss with more packets, which makes that loss heavy. */
static const double HEAVY_LOSS = 0.12;
static const double HEAVY_LOSS_WITH_REPAIR = 0.3;
enum { LOSSY_REPORTS = 5, MOST_TRIAL_BACKOFF = 5 };
#define TRIAL_SETTLES (600 * SV_MS)
#define TRIAL_LASTS (1400 * SV_MS)
#define TRIAL_BACKOFF (20 * SV_SECOND)

static SvTime round_trip_of(const SvReport *report) {
  return CLAMP(report->round_trip, 0, LONGEST_ROUND_TRIP);
}

static void lower_to(SvCapacity *self, double limit) {
  self->limit = MAX(self->limit > 0 ? MIN(self->limit, limit) : limit, LEAST_LIMIT);
  self->step = 0;
  self->calm = 0;
}

static void begin_episode(SvCapacity *self, double sent) {
  self->episode.sent = sent;
  self->episode.limit = self->limit;
  self->episode.capacity = self->capacity;
}

static void undo_episode(SvCapacity *self) {
  self->limit = self->episode.limit;
  self->capacity = self->episode.capacity;
  self->episode.reports = 0;
  self->calm = self->stuck = self->excess = 0;
}

/* A full bottleneck passes on what we sent, less what it dropped and what it added to its queue. */
static double delivered(const SvRatePath *path, const SvReport *report, double sent) {
  double growth = MAX((double)path->growth / (double)path->interval, -MOST_DRAIN);
  if (report->excess > 0)
    return sent * (1 - MIN(report->excess, MOST_EXCESS));
  double loss = sv_rate_path_overflows(path) ? (double)report->lost / report->expected : 0;
  return sent * (1 - MIN(loss, MOST_EXCESS)) / (1 + growth);
}

/* Below the capacity by enough to drain the queue. One that climbs has grown since the reported
 * packet entered it, for that packet's wait and a round trip. */
static void back_off(SvCapacity *self, const SvReport *report, double sent) {
  double excess = MIN(report->excess, MOST_EXCESS);
  double queue = ((double)self->path.queue + excess * (double)round_trip_of(report)) / (1 - excess);
  self->capacity = delivered(&self->path, report, sent);
  self->trial.succeeded = false;
  if (self->doubt > 0)
    self->distrust = DISTRUST_TIME;
  lower_to(self, self->capacity * (1 - HEADROOM - MIN(queue / DRAIN_TIME, MOST_DRAIN)));
}

/* In small steps past the rate at which the path last filled up, and ever faster away from it. */
static void probe(SvCapacity *self) {
  double careful_from = self->capacity * (1 - NEAR_CAPACITY);
  self->calm = 0;
  self->step = CLAMP(self->step * STEP_GROWTH, CAREFUL_STEP, BOLD_STEP);
  if (self->limit < careful_from) {
    self->step = 0;
    self->limit = MIN(self->limit * (1 + BOLD_STEP), careful_from);
    return;
  }
  if (self->limit < self->capacity * (1 + NEAR_CAPACITY))
    self->step = CAREFUL_STEP;
  self->limit *= 1 + self->step;
  if (self->limit > NO_LIMIT_FROM * self->media && self->step == BOLD_STEP)
    self->limit = self->capacity = 0;
}

/* Where the path has been full before, or overflows, a short queue is warning enough. */
static bool is_queued(const SvCapacity *self) {
  const SvRatePath *path = &self->path;
  bool wary = self->limit > 0 || sv_rate_path_overflows(path);
  return path->queue > (wary ? MIN(SHORT_QUEUE + 2 * path->wobble, LONG_QUEUE) : LONG_QUEUE);
}

/* A delay that stands still while the rate falls is not of our making. */
static bool is_foreign_delay(SvCapacity *self, SvLoadThen load) {
  const SvRatePath *path = &self->path;
  bool cut = load.all < DEEP_CUT * self->episode.sent || load.media * DEEP_CUT > self->limit;
  bool stuck =
      self->limit > 0 && cut && ABS(path->growth) < NOTABLE_GROWTH && !sv_rate_path_overflows(path);
  self->stuck = stuck ? self->stuck + path->interval : MAX(self->stuck - path->interval, 0);
  return self->stuck >= STUCK_TIME;
}

static void follow_queue(SvCapacity *self, const SvReport *report, SvLoadThen load) {
  SvRatePath *path = &self->path;
  if (self->episode.reports++ == 0)
    begin_episode(self, load.all);
  if (is_foreign_delay(self, load)) {
    sv_rate_path_accept_delay(path);
    undo_episode(self);
  } else if (path->growth < -NOTABLE_GROWTH) {
    /* A queue that drains is the better gauge, as our rate is steady by then. */
    self->capacity = self->limit > 0 ? delivered(path, report, load.all) : 0;
  } else if (self->episode.reports > 1 || self->limit > 0 || report->excess > 0) {
    back_off(self, report, load.all);
  }
}

/* Radio links stall and hand over. That looks like a collapse, but ends at once and by itself. */
static void end_queue(SvCapacity *self) {
  const SvRatePath *path = &self->path;
  bool deep = self->limit > 0 && self->limit < DEEP_CUT * self->episode.sent;
  bool sudden =
      self->episode.reports == 1 || (double)-path->growth > SUDDEN_DRAIN * (double)path->interval;
  self->episode.reports = 0;
  self->stuck = 0;
  if (!deep || !sudden || self->distrust > 0)
    return;
  undo_episode(self);
  self->doubt = DOUBT_TIME + path->interval;
}

static void run_trial(SvCapacity *self, const SvReport *report, SvTime now) {
  __auto_type trial = &self->trial;
  SvTime settled = round_trip_of(report) + TRIAL_SETTLES;
  if ((trial->age += self->path.interval) > settled)
    sv_loss_add(&trial->during, report->expected, report->lost, INFINITY);
  if (trial->age < settled + TRIAL_LASTS)
    return;
  trial->running = false;
  trial->succeeded = sv_loss_share(trial->during) < sv_loss_share(trial->before) / 2.5;
  trial->before = trial->during;
  trial->during = (SvLossSums){0};
  if (trial->succeeded)
    return;
  undo_episode(self);
  trial->not_before = now + (TRIAL_BACKOFF << MIN(trial->failures, MOST_TRIAL_BACKOFF));
  trial->failures++;
}

static bool start_trial(SvCapacity *self, const SvReport *report, double sent, bool repairs,
                        SvTime now) {
  __auto_type trial = &self->trial;
  bool lossy = report->lost >= (repairs ? HEAVY_LOSS_WITH_REPAIR : HEAVY_LOSS) * report->expected;
  trial->lossy_reports = lossy ? trial->lossy_reports + 1 : 0;
  if (trial->lossy_reports < LOSSY_REPORTS || (trial->failures > 0 && now < trial->not_before))
    return false;
  begin_episode(self, sent);
  *trial = (__typeof__(*trial)){
      .running = true, .before = self->path.recent, .failures = trial->failures};
  self->capacity = sent * (1 - MIN(sv_loss_share(trial->before), MOST_EXCESS));
  lower_to(self, self->capacity * (1 - 2 * HEADROOM));
  return true;
}

/* Back at a policer's rate, loss returns with no queue to warn of it. */
static bool is_policed_again(SvCapacity *self, const SvReport *report) {
  __auto_type trial = &self->trial;
  trial->succeeded &= self->limit > 0 && self->limit < self->capacity * (1 + 4 * NEAR_CAPACITY);
  if (!trial->succeeded)
    return false;
  sv_loss_add(&trial->during, report->expected, report->lost, 2 * report->expected);
  if (!sv_loss_exceeds(trial->during, trial->before))
    return false;
  trial->during = (SvLossSums){0};
  self->capacity = MIN(self->capacity, self->limit * (1 - NEAR_CAPACITY / 2));
  lower_to(self, self->capacity * (1 - HEADROOM));
  self->calm = -TRIAL_BACKOFF / 2;
  return true;
}

void sv_capacity_report(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                        SvTime now) {
  if (report->expected == 0 || load.all <= 0)
    return;
  const SvRatePath *path = &self->path;
  sv_rate_path_update(&self->path, now, report);
  self->doubt = MAX(self->doubt - path->interval, 0);
  self->distrust = MAX(self->distrust - path->interval, 0);
  self->media = MAX(self->media * MEDIA_KEPT, load.media);
  bool queued = is_queued(self);
  bool over = self->limit > 0 && load.media > self->limit && path->growth > -NOTABLE_GROWTH &&
              (queued || self->trial.lossy_reports > 0);
  self->excess = CLAMP(self->excess + (over ? path->interval : -path->interval), 0, TOO_LOW_TIME);

  if (self->trial.running)
    run_trial(self, report, now);
  else if (queued)
    follow_queue(self, report, load);
  else if (self->episode.reports > 0)
    end_queue(self);
  else if (!start_trial(self, report, load.all, repairs, now) && !is_policed_again(self, report) &&
           self->limit > 0 && (self->calm += path->interval) >= PROBE_INTERVAL &&
           path->growth < NOTABLE_GROWTH && report->expected >= FEWEST_PACKETS)
    probe(self);
}

bool sv_capacity_is_too_low(const SvCapacity *self) {
  return self->excess >= TOO_LOW_TIME;
}
