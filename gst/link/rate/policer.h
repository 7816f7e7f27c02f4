/* Heavy loss without a queue is noise, or else a policer. A trial at a lower rate tells which. */
#pragma once

#include "link/rate/path.h"

typedef enum {
  SV_POLICER_NO_NEWS,
  SV_POLICER_SUSPECTED, /* lower the rate now */
  SV_POLICER_ON_TRIAL,
  SV_POLICER_FOUND,
  SV_POLICER_CLEARED, /* the loss has stayed, so go back to the old rate */
} SvPolicerVerdict;

/* Starts as all zeros. */
typedef struct {
  unsigned lossy_reports, failures;
  SvLossSums before, during;
  SvTime age, not_before;
  bool on_trial;
} SvPolicer;

/* `repairs` says that loss is answered with more packets. */
SvPolicerVerdict sv_policer_judge(SvPolicer *self, const SvRatePath *path, const SvReport *report,
                                  bool repairs, SvTime now);
