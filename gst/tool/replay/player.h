/* Plays the chosen streams of a capture through voiceplayout's logic, on the capture's clock. */
#pragma once

#include "playout/estimator.h"
#include "playout/stats.h"
#include "tool/plot.h"
#include "tool/replay/streams.h"
#include "tool/wav.h"

typedef struct {
  const GPtrArray *streams;
  SvPayloads payloads;
  SvPlayoutSettings settings;
  SvTime round_trip; /* for the sync rounds that a capture lacks */
} SvReplay;

typedef struct {
  uint32_t rate, channels; /* the highest; 0 if nothing can be decoded */
  uint64_t packets, undecodable;
  uint64_t overlong; /* with more audio than their timestamps have room for */
  uint64_t fitting;  /* with just as much, or with silence */
  uint64_t repaired;
} SvReplaySurvey;

SvReplaySurvey sv_replay_survey(const SvReplay *replay, SvCapture *capture);

/* `plot` may be NULL. It stops early if `wav` fails. */
SvPlayoutStats sv_replay_play(const SvReplay *replay, SvCapture *capture, SvWav *wav, SvPlot *plot);
