/* How a hub stands: as fields, as a table, and as metrics. */
#pragma once

#include "tool/service/service.h"

extern const SvMetric sv_hub_metrics[];

/* `stats` is securehub's. */
void sv_hub_status(const GstStructure *stats, GstStructure *status);
void sv_hub_describe(const GstStructure *status, gboolean live, GString *text);
