#include "link/rate/policer.h"

#include <glib.h>

static const double HEAVY_LOSS = 0.12;
static const double HEAVY_LOSS_WITH_REPAIR = 0.24;
static const double FALLS_BY = 2.5;
enum { LOSSY_REPORTS = 5, LOSSY_REPORTS_WITH_REPAIR = 4, MOST_DOUBLINGS = 5 };
#define SETTLES (600 * SV_MS)
#define LASTS (1400 * SV_MS)
#define BACKOFF (20 * SV_SECOND)

static SvPolicerVerdict run_trial(SvPolicer *self, const SvRatePath *path, const SvReport *report,
                                  SvTime now) {
  SvTime settled = sv_round_trip_of(report) + SETTLES;
  if ((self->age += path->interval) > settled)
    sv_loss_add(&self->during, report->expected, report->lost, INFINITY);
  if (self->age < settled + LASTS)
    return SV_POLICER_ON_TRIAL;
  self->on_trial = false;
  if (sv_loss_share(self->during) < sv_loss_share(self->before) / FALLS_BY)
    return SV_POLICER_FOUND;
  self->not_before = now + (BACKOFF << MIN(self->failures, MOST_DOUBLINGS));
  self->failures++;
  return SV_POLICER_CLEARED;
}

SvPolicerVerdict sv_policer_judge(SvPolicer *self, const SvRatePath *path, const SvReport *report,
                                  bool repairs, SvTime now) {
  if (self->on_trial)
    return run_trial(self, path, report, now);
  /* Repair makes good what noise loses, but only adds to what a policer drops. */
  double heavy = (repairs ? HEAVY_LOSS_WITH_REPAIR : HEAVY_LOSS) * report->expected;
  bool lossy = report->lost >= heavy && (double)report->lost - report->repaired >= heavy / 2;
  self->lossy_reports = lossy ? self->lossy_reports + 1 : 0;
  if (self->lossy_reports < (repairs ? LOSSY_REPORTS_WITH_REPAIR : LOSSY_REPORTS) ||
      (self->failures > 0 && now < self->not_before))
    return SV_POLICER_NO_NEWS;
  *self = (SvPolicer){.on_trial = true, .before = path->recent, .failures = self->failures};
  return SV_POLICER_SUSPECTED;
}
