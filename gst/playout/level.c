#include "playout/level.h"

#include <math.h>

#define BLOCK (200 * SV_MS)

double sv_power_of(const int16_t *samples, size_t count) {
  int64_t energy = 0;
  for (size_t i = 0; i < count; i++)
    energy += samples[i] * samples[i];
  return (double)energy / (double)MAX(count, 1) / (32768.0 * 32768.0);
}

double sv_power_in_db(double power) {
  return power > 0 ? fmax(10 * log10(power), SV_LEVEL_FLOOR_DB) : SV_LEVEL_FLOOR_DB;
}

void sv_level_add(SvLevel *level, double power, SvTime duration) {
  level->energy += power * sv_in_ms(duration);
  level->filled += duration;
  if (level->filled >= BLOCK)
    *level = (SvLevel){.powers = {level->energy / sv_in_ms(level->filled), level->powers[0]}};
}

double sv_level_read_db(const SvLevel *level) {
  return sv_power_in_db(fmax(level->powers[0], level->powers[1]));
}
