/* How much one stream may put on the wire, media and repair together. There is no limit until the
 * path shows one: by a queue, or by loss that falls when the rate does. */
#pragma once

#include "link/rate/load.h"
#include "link/rate/path.h"

/* Starts as all zeros. Rates are in bit/s, with IP's and UDP's headers. */
typedef struct {
  double limit;    /* 0 for none */
  double capacity; /* as seen at the last congestion */
  SvRatePath path;
  double media;  /* the most that it has lately needed */
  double step;   /* the share by which the limit last rose */
  SvTime calm;   /* since the limit last changed */
  SvTime stuck;  /* how long a queue has stood that a lower rate does not drain */
  SvTime excess; /* how long the media has been more than the path carries */
  /* The present run of reports that show a queue. */
  struct {
    unsigned reports;
    double sent, limit, capacity; /* before it */
  } episode;
  SvTime doubt;    /* how long a return to the old rate is still on trial */
  SvTime distrust; /* how long none is tried, since the last one failed */
  /* Heavy loss without a queue is noise, or else a policer. A lower rate tells which. */
  struct {
    unsigned lossy_reports, failures;
    SvLossSums before, during;
    SvTime age, not_before;
    bool running, succeeded;
  } trial;
} SvCapacity;

/* `repairs` says that loss is answered with more packets. */
void sv_capacity_report(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                        SvTime now);

/* Whether the media stays above what the path carries, for all that the limit has fallen. */
bool sv_capacity_is_too_low(const SvCapacity *self);
