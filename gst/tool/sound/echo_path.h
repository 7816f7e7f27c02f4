/* Finds how long the loudspeaker's sound takes to come back through the microphone. Devices tell
 * their delays only roughly, and a canceller needs the figure to within about 10 ms. The method is
 * the phase transform of Knapp and Carter, "The generalized correlation method for estimation of
 * time delay". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/units.h"

#define SV_ECHO_RATE 48000
#define SV_SHORTEST_ECHO (-100 * SV_MS)
#define SV_LONGEST_ECHO (500 * SV_MS)

typedef struct SvEchoPath SvEchoPath;

SvEchoPath *sv_echo_path_new(void);
void sv_echo_path_free(SvEchoPath *path);

/* Interleaved samples, and the time of the first as far as it is known. */
void sv_echo_path_play(SvEchoPath *path, SvTime time, const int16_t *samples, size_t frames,
                       size_t channels);
void sv_echo_path_hear(SvEchoPath *path, SvTime time, const int16_t *samples, size_t frames);

/* From now on, what is heard has its times moved by `change`, to undo a drift. An echo that is
 * being followed has shown that drift already. */
void sv_echo_path_restamp(SvEchoPath *path, SvTime change);

/* False until an echo has been found. It stays as it is while there is none. */
bool sv_echo_path_delay(const SvEchoPath *path, SvTime *delay);
