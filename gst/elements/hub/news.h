/* How a hub tells of its callers: bus messages and `stats`. */
#pragma once

#include "elements/hub/party.h"

/* Both need the station's lock. */

/* `event` is "joined", "left", "talking" or "quiet". */
void sv_hub_report_caller(SvStation *station, const SvLinkStatus *status, const char *event,
                          guint callers);
/* Posts a notice about one peer with its name in front, and frees it. Returns TRUE. */
gboolean sv_hub_report_notice(SvStation *station, SvEvent *event);

/* Without any lock. */
GstStructure *sv_hub_make_stats(SvParty *party);
