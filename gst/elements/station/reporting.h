/* How a station tells of itself: bus messages, `stats` and the debug log. All of these need its
 * lock, and the messages are posted when that is released. */
#pragma once

#include "elements/station/station.h"

/* Takes over the message. */
void sv_report_message(SvStation *station, GstMessage *message);
void sv_report_start(SvStation *station);
/* An element message for programs, and an info or a warning that gst-launch prints. */
void sv_report_notice(SvStation *station, const SvEvent *event);
void sv_report_info(SvStation *station, const char *text);
void sv_report_warning(SvStation *station, const char *text);
void sv_report_error(SvStation *station, GstResourceError code, const char *text);

/* The link's category is securevoice-link. */
SvLogLevel sv_report_log_level(void);
void sv_report_log(SvStation *station, const SvEvent *event);

/* The fields that describe one link. */
GstStructure *sv_report_link(SvStation *station, const char *name, const SvLinkStatus *status);
/* Adds the array `paths`. It needs no lock. */
void sv_report_paths(const SvPathStatus *paths, int count, GstStructure *stats);
/* Adds the endpoint's counters. */
void sv_report_counters(SvStation *station, GstStructure *stats);
