/* Reads a voice, whose blocks have any length, rate and channels, in the mixer's frames. */
#pragma once

#include "playout/mix/frame.h"
#include "playout/voice/voice.h"

/* Starts as all zeros. */
typedef struct {
  SvTrack mono;  /* at the voice's rate, if that is another */
  SvTrack ready; /* at the mixer's */
  SvGlide raiser;
  size_t faded_in; /* samples since the voice began */
} SvMixReader;

/* The frame that starts at `now`. It is valid until the next call. */
const int16_t *sv_mix_reader_read(SvMixReader *reader, SvVoice *voice, SvTime now);
/* Also before reading on from another time. */
void sv_mix_reader_clear(SvMixReader *reader);
