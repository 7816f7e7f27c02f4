#include "link/schedule.h"

static int compare(gconstpointer a, gconstpointer b, gpointer user G_GNUC_UNUSED) {
  SvTime first = ((const SvAlarm *)a)->at, second = ((const SvAlarm *)b)->at;
  return (first > second) - (first < second);
}

void sv_alarm_init(SvAlarm *alarm, GSequence *schedule, void *owner) {
  *alarm = (SvAlarm){.owner = owner, .at = SV_LONG_AGO};
  alarm->place = g_sequence_prepend(schedule, alarm);
}

void sv_alarm_clear(SvAlarm *alarm) {
  g_clear_pointer(&alarm->place, g_sequence_remove);
}

void sv_alarm_set(SvAlarm *alarm, SvTime at) {
  alarm->at = at;
  if (alarm->place)
    g_sequence_sort_changed(alarm->place, compare, NULL);
}

SvAlarm *sv_schedule_first(GSequence *schedule) {
  GSequenceIter *first = g_sequence_get_begin_iter(schedule);
  return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}
