/* How a channel tells of itself: bus messages and `stats`. All of these need the station's lock,
 * and the messages are posted when it is released. */
#pragma once

#include "elements/station/station.h"

void sv_report_start(SvStation *station);
/* An element message for programs, and an info or a warning that gst-launch prints. */
void sv_report_notice(SvStation *station, const SvNotice *notice);
void sv_report_warning(SvStation *station, const char *text);
void sv_report_error(SvStation *station, GstResourceError code, const char *text);

GstStructure *sv_report_stats(SvStation *station);
