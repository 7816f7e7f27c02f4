/* A level meter that a status line can read once a second. */
#pragma once

#include "playout/packet.h"

#define SV_LEVEL_FLOOR_DB (-100.0)

typedef struct {
  double energy; /* of the block that is filling: mean power times ms */
  SvTime filled;
  double powers[2]; /* of the last two blocks */
} SvLevel;

/* The mean power of samples, where full scale is 1. */
double sv_power_of(const int16_t *samples, size_t count);
double sv_power_in_db(double power);

void sv_level_add(SvLevel *level, double power, SvTime duration);
/* The louder of the last two blocks of 200 ms, in dB below full scale. */
double sv_level_read_db(const SvLevel *level);
