/* The deadlines of an endpoint's peers, in order, so that a tick visits only those that are due. */
#pragma once

#include <glib.h>

#include "core/units.h"

typedef struct {
  void *owner;
  SvTime at;
  GSequenceIter *place;
} SvAlarm;

/* `schedule` is a GSequence of alarms. A new one is due at once. */
void sv_alarm_init(SvAlarm *alarm, GSequence *schedule, void *owner);
void sv_alarm_clear(SvAlarm *alarm);
void sv_alarm_set(SvAlarm *alarm, SvTime at);

/* Brings it forward, but never puts it off. */
static inline void sv_alarm_by(SvAlarm *alarm, SvTime at) {
  if (at < alarm->at)
    sv_alarm_set(alarm, at);
}

static inline void sv_alarm_ring(SvAlarm *alarm) {
  sv_alarm_by(alarm, SV_LONG_AGO);
}

/* NULL if it is empty. */
SvAlarm *sv_schedule_first(GSequence *schedule);

/* Unlike MIN, it runs a tick in its arguments only once. */
static inline SvTime sv_earlier(SvTime a, SvTime b) {
  return a < b ? a : b;
}
