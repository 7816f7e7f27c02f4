/* The mixer works in frames of one channel, as floats whose full scale is 1. */
#pragma once

#include "core/units.h"

#define SV_MIX_RATE 48000
#define SV_MIX_FRAME (20 * SV_MS)
#define SV_MIX_LENGTH 960
/* The limiter sees this many samples past the end of a frame. */
#define SV_MIX_AHEAD 96
#define SV_MIX_SPAN (SV_MIX_LENGTH + SV_MIX_AHEAD)
