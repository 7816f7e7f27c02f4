/* A status in Prometheus's text format. */
#pragma once

#include <gst/gst.h>

#include "core/output.h"

/* One field of the status. What is not known, or absent, has no sample. A string gives a 1, with
 * the text in a label that is named after the field. */
typedef struct {
  const char *field; /* "rtt_ms"; or "callers.rtt_ms", for that field of each item of an array */
  const char *name;  /* after "securevoice_"; one that ends in "_total" is a counter */
  const char *help;
  double divisor; /* 1000 from ms to seconds, 100 from percent to a ratio; 0 for none */
} SvMetric;

extern const SvOutputKind sv_metrics_output;

/* `metrics` ends with {0}. Every sample has the label `service`, so that several files can be
 * collected together. An array's item also has as labels the fields that tell which it is. */
char *sv_metrics_of(const GstStructure *status, const SvMetric *metrics, const char *service);
