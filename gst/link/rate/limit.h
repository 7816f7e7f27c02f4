/* A limit on the wire rate: where it falls to, and how it rises again. Rates are in bit/s, with
 * IP's and UDP's headers. */
#pragma once

#include <stdbool.h>

#include "core/units.h"

/* Starts as all zeros. */
typedef struct {
  double rate;     /* 0 for none */
  double capacity; /* as seen at the last congestion */
  bool confirmed;  /* by more than one queue, or by better evidence */
  double step;     /* the share by which the rate last rose */
  SvTime calm;     /* since it last changed; negative during a rest */
} SvLimit;

bool sv_limit_is_alike(const SvLimit *limit, double capacity);
/* Estimates from single reports are rough, so like ones are averaged. */
void sv_limit_estimate(SvLimit *limit, double capacity);
/* The rate that is below `capacity` by enough to drain `queue`. */
double sv_limit_below(double capacity, SvTime queue);
/* It never rises by this. */
void sv_limit_lower(SvLimit *limit, double rate);
/* Each probe of a known bottleneck makes a queue, so there is a rest between them. */
void sv_limit_rest(SvLimit *limit);
/* The path has `carried` this rate for `time` more, with no queue. The media has lately needed
 * `media` at most. */
void sv_limit_probe(SvLimit *limit, SvTime time, double carried, double media);
