/* What a probe's figures mean for the settings of a call. */
#pragma once

#include "tool/probe/end.h"

/* Sentences, the most pressing first. There is always one if a packet has come back. */
GStrv sv_advise(const SvProbePlan *plan, const SvSummary *summary);
