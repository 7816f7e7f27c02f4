#include "tool/sound/pace.h"

#include <glib.h>

#define WINDOW (500 * SV_MS)
/* Each jump is heard. A sound server tells the time only to within about 6 ms, and after a hiccup
 * it is further off for a second or two. */
#define STALL (30 * SV_MS)
#define MOST_LEAD (10 * SV_MS)
#define MOST_ERROR (4 * SV_MS)
#define MOST_FIRST_LEAD (2 * SV_MS)
enum { FIRST_WINDOWS = 3, MOST_WINDOWS_OFF = 4 };
#define MOST_SPEED 1e-3
#define STEERING_SECONDS 8.0

#define HEADROOM_STEP (10 * SV_MS)
#define MOST_HEADROOM (100 * SV_MS)
#define ONE_STALL (200 * SV_MS)
#define MISSES_APART (10 * SV_SECOND)
#define CALM (120 * SV_SECOND)
enum { MOST_MISSES = 3 };

#define SETTLING (150 * SV_MS)
#define MOST_AHEAD (12 * SV_MS)
enum { FASTEST_CLOCK_ONE_IN = 1000 };

/* Each step makes the echo canceller learn anew. */
#define LEAST_CORRECTION (4 * SV_MS)

/* True when a window is complete. The next figure starts another. */
static bool spread_add(SvSpread *spread, SvTime figure, SvTime now) {
  if (!spread->has_any)
    *spread = (SvSpread){now, figure, figure, true};
  spread->least = MIN(spread->least, figure);
  spread->most = MAX(spread->most, figure);
  spread->has_any = now - spread->start < WINDOW;
  return !spread->has_any;
}

SvTime sv_steering_note(SvSteering *self, SvTime lead, SvTime now) {
  if (!spread_add(&self->lead, lead, now))
    return 0;
  SvTime sure = MAX(MAX(self->lead.least, -self->lead.most), 0);
  self->windows_off = sure > MOST_LEAD ? self->windows_off + 1 : 0;
  if (sure > STALL || self->windows_off > MOST_WINDOWS_OFF) {
    self->windows_off = 0;
    return lead;
  }
  if (self->windows_off > 0)
    return 0;
  /* At the start a jump is hardly heard, and saves steering for many seconds. */
  SvTime middle = (self->lead.least + self->lead.most) / 2;
  if (self->windows < FIRST_WINDOWS) {
    self->windows++;
    return ABS(middle) > MOST_FIRST_LEAD && self->lead.most - self->lead.least < MOST_LEAD ? middle
                                                                                           : 0;
  }
  double error = (double)CLAMP(middle, -MOST_ERROR, MOST_ERROR) / SV_SECOND / STEERING_SECONDS;
  /* Critically damped. */
  self->drift += error * WINDOW / SV_SECOND / (4 * STEERING_SECONDS);
  self->drift = CLAMP(self->drift, -MOST_SPEED, MOST_SPEED);
  self->speed = CLAMP(self->drift + error, -MOST_SPEED, MOST_SPEED);
  return 0;
}

bool sv_headroom_note(SvHeadroom *self, SvTime excess, SvTime now) {
  SvTime before = self->extra;
  if (excess > self->extra && now - self->last_miss > ONE_STALL) {
    self->misses = now - self->last_miss < MISSES_APART ? self->misses + 1 : 1;
    self->last_miss = now;
    if (self->misses >= MOST_MISSES)
      self->extra = MIN(self->extra + HEADROOM_STEP, MOST_HEADROOM);
  } else if (excess > self->extra - HEADROOM_STEP) {
    self->last_change = now;
  } else if (now - self->last_change > CALM) {
    self->extra = MAX(self->extra - HEADROOM_STEP, 0);
  }
  if (self->extra == before)
    return false;
  self->misses = 0;
  self->last_change = now;
  return true;
}

bool sv_sample_count_place(SvSampleCount *self, SvTime *time, SvTime duration, SvTime now) {
  SvTime end = *time + duration;
  if (!self->has_started)
    *self = (SvSampleCount){.started = now, .origin = now - end, .has_started = true};
  /* The first blocks come unevenly. */
  if (now - self->started < SETTLING) {
    self->origin = MIN(self->origin, now - end);
    self->next = end + self->origin;
    return false;
  }
  SvTime ahead = *time + self->origin - now - self->gained;
  if (ahead > MOST_AHEAD) {
    self->origin = self->next - end;
    return false;
  }
  self->gained += ahead > 0 ? duration / FASTEST_CLOCK_ONE_IN : 0;
  self->next = end + self->origin;
  *time = MAX(*time + self->origin, 0);
  return true;
}

void sv_capture_time_note(SvCaptureTime *self, SvTime lateness, SvTime now) {
  if (spread_add(&self->lateness, lateness, now) &&
      ABS(self->lateness.least - self->correction) > LEAST_CORRECTION)
    self->correction = self->lateness.least;
}
