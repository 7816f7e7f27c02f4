/* How much one stream may put on the wire, media and repair together. There is no limit until the
 * path shows one: by a queue, by the spacing of what arrives, or by loss that falls when the rate
 * does. */
#pragma once

#include "link/rate/limit.h"
#include "link/rate/load.h"
#include "link/rate/policer.h"

/* Starts as all zeros. */
typedef struct {
  SvLimit limit;
  SvRatePath path;
  SvPolicer policer;
  bool policed, tells_fastest;
  SvLossSums usual_loss; /* under a limit */
  int suspicion;         /* that there is more */

  /* Of the report before. */
  SvLoadThen load;
  double fastest;
  bool pinched;

  double media;   /* the most that it has lately needed, in bit/s */
  SvTime wobble;  /* by how much the delay changes between reports, when we do not change it */
  SvTime too_low; /* how long the media has been more than the path carries */
  /* The present run of reports that show a queue. */
  struct {
    unsigned reports, cuts;
    double sent; /* before it */
    SvLimit limit;
    double least; /* that the path has carried in it */
    double rush;  /* the rate at which it has drained, if that is more */
    SvTime stuck; /* how long it has stood still at a lower rate */
    bool climbed;
  } episode;
} SvCapacity;

/* `repairs` says that loss is answered with more packets. */
void sv_capacity_report(SvCapacity *self, const SvReport *report, SvLoadThen load, bool repairs,
                        SvTime now);

/* The other direction has shown that it carries only `rate`, so this one's first
 * report will be late. False, and nothing changes, unless there has been none. */
bool sv_capacity_presume(SvCapacity *self, double rate);

/* Whether the media stays above what the path carries, for all that the limit has fallen. */
bool sv_capacity_is_too_low(const SvCapacity *self);
