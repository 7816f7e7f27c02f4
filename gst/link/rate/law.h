/* Chooses an encoder's bitrate from the receiver's reports. docs/reference/codecs.md describes both
 * laws. */
#pragma once

#include "core/path.h"
#include "link/rate/loss.h"

typedef enum { SV_RATE_ADAPTIVE, SV_RATE_BOAT } SvRateMode;

typedef struct {
  SvRateMode mode;
  unsigned min_bitrate, max_bitrate;
  unsigned overhead;             /* bytes that each packet has beside the codec's */
  double peak;                   /* the largest frame, to which all are padded, over the mean */
  double upper_loss, lower_loss; /* the thresholds of SV_RATE_BOAT */
} SvRateSettings;

extern const SvRateSettings sv_rate_defaults;

/* Starts as all zeros, followed by sv_rate_law_adopt(). */
typedef struct {
  unsigned bitrate;
  unsigned highest; /* that has been tried on this path */
  bool reported;
  SvTime reported_at, queue;
  SvLossSums lost, unrepaired;
  /* Sums since the last decision of SV_RATE_BOAT. */
  struct {
    SvTime length, jitter;
    SvLossSums loss;
  } period;
} SvRateLaw;

/* Starts or goes on from the rate that the encoder has. Returns it, within the bounds. */
unsigned sv_rate_law_adopt(SvRateLaw *law, const SvRateSettings *settings, SvTime now,
                           unsigned bitrate);

/* Returns the rate from now on. */
unsigned sv_rate_law_report(SvRateLaw *law, const SvRateSettings *settings, SvTime now,
                            const SvReport *report);

/* For a new link. The rate stays. */
void sv_rate_law_forget_path(SvRateLaw *law);

/* The share of the last few hundred packets that repair left lost, and that a codec's own FEC is
 * for. */
double sv_rate_law_loss(const SvRateLaw *law);
