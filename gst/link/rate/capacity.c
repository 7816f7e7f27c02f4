#include "link/rate/capacity.h"

#include <glib.h>

/* Above the 40 ms for which a packet of ours may itself hold the link. */
#define LONG_QUEUE (42 * SV_MS)
#define SHORT_QUEUE (12 * SV_MS)
#define NOTABLE_GROWTH (12 * SV_MS)
#define STUCK_TIME (2500 * SV_MS)
#define TOO_LOW_TIME (5 * SV_SECOND)
static const double MOST_EXCESS = 0.9;
static const double DEEP_CUT = 0.8;
static const double MEDIA_KEPT = 0.97;
enum { FEWEST_PACKETS = 4, WOBBLE_SMOOTHING = 8 };

/* Peaks, as multiples of the rate that was sent: that of packets in a row, that of a repair beside
 * them, and one that no steady bottleneck lets through while it has a queue. */
static const double PLAIN_PEAK = 0.9;
static const double REPAIR_PEAK = 1.83;
static const double GUST_PEAK = 1.5;
static const double FLUSH_PEAK = 3;
/* A path that comes in gusts is often late by itself, so its queue must last for more reports. */
enum { GUSTY_REPORTS = 3 };
/* What the link's own messages take of a bottleneck. */
static const double CONTROL_RATE = 4000;
static const double CONTROL_SHARE = 0.1;

/* Two lossy reports within three are more than chance. */
enum { SUSPECT = 2 };
static const double USUAL_LOSS_MEMORY = 300; /* packets */

static void note_episode(SvCapacity *self, SvLoadThen load) {
  if (self->episode.reports == 0)
    self->episode =
        (__typeof__(self->episode)){.sent = load.all, .least = load.all, .limit = self->limit};
  self->episode.reports++;
}

static void undo_episode(SvCapacity *self) {
  self->limit = self->episode.limit;
  self->episode.reports = 0;
  self->too_low = 0;
}

/* A full bottleneck passes on what we sent, less what it dropped and what it added to its queue.
 * A report has its least delay, so growth tells of the packets before it. */
static double delivered(const SvCapacity *self, const SvReport *report, SvLoadThen load) {
  const SvRatePath *path = &self->path;
  if (report->excess > 0)
    return load.all * (1 - MIN(report->excess, MOST_EXCESS));
  double loss = sv_rate_path_overflows(path) ? (double)report->lost / report->expected : 0;
  if (path->growth > NOTABLE_GROWTH && loss == 0 && self->load.span > 0)
    load = self->load;
  double stretch = (double)path->growth / (double)MAX(load.span, path->interval / 4);
  return load.all * (1 - MIN(loss, MOST_EXCESS)) / MAX(1 + stretch, 1 - MOST_EXCESS);
}

/* A queue that climbs has grown since the reported packet entered it, for that packet's wait and a
 * round trip. */
static void back_off(SvCapacity *self, const SvReport *report, SvLoadThen load, bool gusty) {
  SvLimit *limit = &self->limit;
  double excess = MIN(report->excess, MOST_EXCESS), carried = delivered(self, report, load);
  double queue =
      ((double)self->path.queue + excess * (double)sv_round_trip_of(report)) / (1 - excess);
  if (self->episode.cuts++ == 0 && !self->pinched)
    limit->confirmed = !gusty && sv_limit_is_alike(limit, carried);
  self->episode.rush = 0;
  self->episode.least = MIN(self->episode.least, carried);
  self->policed = false;
  if (!self->pinched)
    sv_limit_estimate(limit, carried);
  sv_limit_lower(limit,
                 sv_limit_below(MIN(limit->capacity, carried), (SvTime)MIN(queue, SV_SECOND)));
}

/* If no datagram has come as closely after another as they were sent, a bottleneck has spaced them.
 * This needs no knowledge of the empty path, and random loss does not blur it. */
static bool follow_pinch(SvCapacity *self, const SvReport *report, SvLoadThen load) {
  double media = MIN(load.least_media, load.media), fastest = report->fastest;
  bool measured = fastest > 0 && report->expected - report->lost >= FEWEST_PACKETS;
  bool plainly = measured && fastest < PLAIN_PEAK * media;
  bool beside_repair = measured && report->repaired > 0 && fastest < REPAIR_PEAK * media;
  bool again = self->pinched && ABS(fastest - self->fastest) < (1 - PLAIN_PEAK) * fastest;
  self->pinched = plainly || beside_repair;
  if (!plainly && !(beside_repair && again))
    return false;
  double capacity = fastest - MIN(CONTROL_RATE, CONTROL_SHARE * fastest);
  double rate = sv_limit_below(capacity, self->path.queue);
  bool lowers = self->limit.rate == 0 || self->limit.rate > sv_limit_below(rate, 0);
  if (lowers)
    note_episode(self, load);
  self->limit.capacity = capacity;
  self->limit.confirmed = true;
  self->policer.on_trial = self->policed = false;
  self->episode.rush = 0;
  self->episode.stuck = 0;
  self->episode.least = MIN(self->episode.least, fastest);
  if (lowers) {
    self->episode.cuts++;
    sv_limit_lower(&self->limit, rate);
    sv_limit_rest(&self->limit);
  }
  return lowers;
}

/* Whether datagrams have come in bursts, as a radio delivers them. */
static bool is_gusty(const SvCapacity *self, const SvReport *report, SvLoadThen load) {
  /* A known bottleneck is not doubted for one burst, which a busy host can make. */
  double peak = self->limit.confirmed ? MIN(self->fastest, report->fastest)
                                      : MAX(self->fastest, report->fastest);
  return peak > GUST_PEAK * MAX(load.all, self->limit.capacity);
}

/* Where the path has been full before, or overflows, a short queue is warning enough. */
static bool is_queued(const SvCapacity *self, bool gusty) {
  const SvRatePath *path = &self->path;
  bool wary = (self->limit.rate > 0 && !path->by_round_trip) || sv_rate_path_overflows(path);
  return path->queue > (gusty  ? LONG_QUEUE + 2 * self->wobble
                        : wary ? MIN(SHORT_QUEUE + 2 * self->wobble, LONG_QUEUE)
                               : LONG_QUEUE);
}

/* A delay that stands still while the rate falls is not of our making. */
static bool is_foreign_delay(SvCapacity *self, SvLoadThen load) {
  const SvRatePath *path = &self->path;
  SvTime *stuck = &self->episode.stuck;
  bool cut = self->limit.rate > 0 &&
             (load.all < DEEP_CUT * self->episode.sent || load.media * DEEP_CUT > self->limit.rate);
  bool still = ABS(path->growth) < NOTABLE_GROWTH + self->wobble && !self->pinched &&
               !sv_rate_path_overflows(path);
  *stuck = cut && still ? *stuck + path->interval : MAX(*stuck - path->interval, 0);
  return *stuck >= STUCK_TIME;
}

/* Radio links stall and hand over. That looks like a collapse, but the queue then drains faster
 * than the rate that is supposed to have filled it. */
static void note_drain(SvCapacity *self, const SvReport *report, SvLoadThen load) {
  double most = self->tells_fastest ? MAX(report->fastest, self->fastest) : INFINITY;
  double rate = MIN(delivered(self, report, load), most);
  double arrived =
      load.all * (double)load.span / (double)MAX(self->path.interval, SV_REPORT_INTERVAL);
  bool flushed = report->fastest > FLUSH_PEAK * self->episode.sent &&
                 MAX(rate, arrived) * DEEP_CUT > self->episode.least;
  if (flushed || rate * DEEP_CUT > self->episode.sent)
    self->episode.rush = MAX(self->episode.rush, rate);
  /* It is the better gauge, as our rate is steady by then. */
  else if (self->limit.rate > 0 && self->path.queue > LONG_QUEUE && rate > 0)
    sv_limit_estimate(&self->limit, MIN(rate, self->episode.sent));
}

static void follow_queue(SvCapacity *self, const SvReport *report, SvLoadThen load, bool gusty) {
  SvRatePath *path = &self->path;
  note_episode(self, load);
  self->episode.climbed |= report->excess > 0;
  /* No round has ended since the last report. */
  bool stale = path->by_round_trip && path->growth == 0;
  bool lasts = self->episode.reports >= (gusty ? GUSTY_REPORTS : self->limit.rate > 0 ? 1 : 2);
  /* A link's first report may be the last for seconds. */
  bool climbs = report->excess > 0 && (!gusty || self->load.span == 0);
  if (stale)
    return;
  if (is_foreign_delay(self, load)) {
    if (!self->limit.confirmed && !self->episode.climbed)
      undo_episode(self);
    self->episode.reports = 0;
    sv_rate_path_accept_delay(path);
  } else if (path->growth < -NOTABLE_GROWTH) {
    note_drain(self, report, load);
  } else if (path->queue < LONG_QUEUE && load.all < DEEP_CUT * self->limit.capacity) {
    /* On a narrower link each packet takes longer, which looks like a short queue. */
    sv_rate_path_accept_delay(path);
  } else if (lasts || climbs) {
    back_off(self, report, load, gusty);
  }
}

static void end_queue(SvCapacity *self, const SvReport *report, SvLoadThen load, bool gusty) {
  if (self->path.growth < -NOTABLE_GROWTH)
    note_drain(self, report, load);
  bool brief = self->episode.reports == 1 && !self->limit.confirmed && gusty;
  self->episode.reports = 0;
  if (self->episode.rush == 0 && !brief) {
    if (self->limit.rate > 0)
      self->limit.rate = MAX(self->limit.rate, sv_limit_below(self->limit.capacity, SV_SECOND));
    return;
  }
  undo_episode(self);
  if (self->limit.rate > 0 && self->episode.rush > self->limit.capacity)
    self->limit = (SvLimit){MAX(self->limit.rate, DEEP_CUT * self->episode.rush),
                            .capacity = self->episode.rush};
}

/* False if the report is of no trial. */
static bool follow_trial(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                         SvTime now) {
  SvPolicerVerdict verdict = sv_policer_judge(&self->policer, &self->path, report, repairs, now);
  if (verdict == SV_POLICER_SUSPECTED) {
    double passes = 1 - MIN(sv_loss_share(self->policer.before), MOST_EXCESS);
    note_episode(self, load);
    self->episode.reports = 0;
    self->limit.capacity = MIN(load.all, self->media) * passes;
    sv_limit_lower(&self->limit, DEEP_CUT * self->limit.capacity);
  } else if (verdict == SV_POLICER_FOUND) {
    self->policed = self->limit.confirmed = true;
    self->usual_loss = self->policer.during;
  } else if (verdict == SV_POLICER_CLEARED) {
    undo_episode(self);
  }
  return verdict != SV_POLICER_NO_NEWS;
}

/* A policer, or a buffer of two or three packets, drops with no queue to warn of it. Where one is
 * known, loss that comes with a higher limit is its doing. */
static bool overflows_again(SvCapacity *self, const SvReport *report, SvLoadThen load, bool gusty) {
  SvLimit *limit = &self->limit;
  self->policed &= limit->rate > 0;
  bool more = sv_loss_exceeds((SvLossSums){report->expected, report->lost}, self->usual_loss);
  self->suspicion = more ? self->suspicion + SUSPECT : MAX(self->suspicion - 1, 0);
  if (limit->rate > 0 && (!more || limit->calm < 0))
    sv_loss_add(&self->usual_loss, report->expected, report->lost, USUAL_LOSS_MEMORY);
  bool known = self->policed || (limit->confirmed && !gusty && report->fastest > 0);
  if (!known || !more || self->suspicion <= SUSPECT || limit->calm < 0)
    return false;
  self->suspicion = 0;
  double passed = load.all * (1 - (double)report->lost / report->expected);
  limit->capacity =
      MIN(sv_limit_below(limit->rate, 0), MAX(passed, DEEP_CUT * DEEP_CUT * limit->rate));
  sv_limit_lower(limit, sv_limit_below(limit->capacity, 0));
  sv_limit_rest(limit);
  return true;
}

static void judge(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                  SvTime now) {
  const SvRatePath *path = &self->path;
  bool gusty = is_gusty(self, report, load), queued = is_queued(self, gusty);
  bool over = self->limit.rate > 0 && load.media > self->limit.rate &&
              path->growth > -NOTABLE_GROWTH &&
              (queued || self->pinched || self->policer.lossy_reports);
  self->too_low = CLAMP(self->too_low + (over ? path->interval : -path->interval), 0, TOO_LOW_TIME);
  if (follow_pinch(self, report, load))
    return;
  if (queued && !self->policer.on_trial)
    follow_queue(self, report, load, gusty);
  else if (self->episode.reports > 0)
    end_queue(self, report, load, gusty);
  else if (!follow_trial(self, report, load, repairs, now) &&
           !overflows_again(self, report, load, gusty) && report->expected >= FEWEST_PACKETS &&
           path->growth < NOTABLE_GROWTH + self->wobble)
    sv_limit_probe(&self->limit, path->interval,
                   load.all * (1 - (double)report->lost / report->expected), self->media);
}

void sv_capacity_report(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                        SvTime now) {
  const SvRatePath *path = &self->path;
  if (report->expected == 0 || load.all <= 0)
    return;
  sv_rate_path_update(&self->path, now, report, load.packet_size, self->limit.capacity);
  if (self->episode.reports == 0 && path->growth <= 0 && path->queue - path->growth < LONG_QUEUE)
    self->wobble += (-path->growth - self->wobble) / WOBBLE_SMOOTHING;
  self->media = MAX(self->media * MEDIA_KEPT, load.media);
  self->tells_fastest |= report->fastest > 0;
  judge(self, report, load, repairs, now);
  self->load = load;
  self->fastest = report->fastest;
}

bool sv_capacity_presume(SvCapacity *self, double rate) {
  if (self->path.started || self->limit.rate > 0 || rate <= 0)
    return false;
  self->limit.capacity = rate;
  sv_limit_lower(&self->limit, sv_limit_below(rate, SV_SECOND));
  return true;
}

bool sv_capacity_is_too_low(const SvCapacity *self) {
  return self->too_low >= TOO_LOW_TIME;
}
