#include "link/rate/law.h"

#include <glib.h>

const SvRateSettings sv_rate_defaults = {
    .mode = SV_RATE_ADAPTIVE,
    .min_bitrate = 5600,
    .max_bitrate = 64000,
    .overhead = 60,
    .upper_loss = 0.05,
    .lower_loss = 0.02,
};

/* The paper gives the period, but no other figure. */
#define BOAT_PERIOD (5 * SV_SECOND)
#define BOAT_LEAST_CUT 0.25
#define BOAT_MOST_CUT 0.5
#define BOAT_JITTER_FOR_MOST_CUT (50 * SV_MS)
#define BOAT_RISE 4000

#define RISE_PER_SECOND 0.16
#define LOSS_MEMORY 100.0 /* packets */
/* A repair may be counted one report after its loss. */
#define REPAIR_MEMORY 300.0

double sv_rate_law_loss(const SvRateLaw *law) {
  return sv_loss_share(law->unrepaired);
}

static double follow_boat(SvRateLaw *law, const SvRateSettings *settings, const SvReport *report,
                          SvTime interval) {
  law->period.length += interval;
  law->period.jitter = MAX(law->period.jitter, report->jitter);
  sv_loss_add(&law->period.loss, report->expected, report->lost, INFINITY);
  /* A period ends at the report that is nearest to its length. */
  if (law->period.length < BOAT_PERIOD - SV_REPORT_INTERVAL / 2)
    return law->bitrate;
  double loss = sv_loss_share(law->period.loss);
  double jitter = MIN((double)law->period.jitter / BOAT_JITTER_FOR_MOST_CUT, 1);
  law->period = (__typeof__(law->period)){0};
  if (loss > settings->upper_loss)
    return law->bitrate * (1 - BOAT_LEAST_CUT - (BOAT_MOST_CUT - BOAT_LEAST_CUT) * jitter);
  return law->bitrate + (loss < settings->lower_loss ? BOAT_RISE : 0);
}

/* The link has found the room. A rate that the path has never seen is neared in steps. */
static double follow_room(const SvRateLaw *law, const SvRateSettings *settings,
                          const SvReport *report, SvTime interval) {
  double overhead = 8.0 * settings->overhead * report->packet_rate;
  double rise = RISE_PER_SECOND * (double)MIN(interval, SV_SECOND) / SV_SECOND;
  double most = MAX(law->highest, law->bitrate + (law->bitrate + overhead) * rise);
  return report->room > 0 ? MIN((report->room - overhead) / MAX(settings->peak, 1), most) : most;
}

static unsigned change_to(SvRateLaw *law, const SvRateSettings *settings, double wanted) {
  law->bitrate = (unsigned)CLAMP(wanted, settings->min_bitrate, settings->max_bitrate);
  law->highest = MAX(law->highest, law->bitrate);
  return law->bitrate;
}

unsigned sv_rate_law_adopt(SvRateLaw *law, const SvRateSettings *settings, SvTime now G_GNUC_UNUSED,
                           unsigned bitrate) {
  if (bitrate != law->bitrate)
    law->highest = 0;
  return change_to(law, settings, bitrate);
}

unsigned sv_rate_law_report(SvRateLaw *law, const SvRateSettings *settings, SvTime now,
                            const SvReport *report) {
  if (report->expected == 0 && report->room == 0)
    return law->bitrate;
  SvTime interval = law->reported ? MAX(now - law->reported_at, 0) : SV_REPORT_INTERVAL;
  double lost = MIN(report->lost, report->expected);
  law->reported = true;
  law->reported_at = now;
  law->queue = report->queue;
  sv_loss_add(&law->lost, report->expected, lost, LOSS_MEMORY);
  sv_loss_add(&law->unrepaired, report->expected, lost - report->repaired, REPAIR_MEMORY);
  return change_to(law, settings,
                   settings->mode == SV_RATE_BOAT ? follow_boat(law, settings, report, interval)
                                                  : follow_room(law, settings, report, interval));
}

void sv_rate_law_forget_path(SvRateLaw *law) {
  *law = (SvRateLaw){.bitrate = law->bitrate, .highest = law->highest};
}
