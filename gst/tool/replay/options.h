/* The command line of `securevoice replay`. */
#pragma once

#include "codecs/decoder.h"
#include "playout/estimator.h"
#include "tool/command.h"
#include "tool/replay/key_log.h"

typedef struct {
  const char *capture, *wav;
  char *plot, *key_log_file; /* the caller frees them, whatever the outcome */
  gboolean json, has_ssrc, names_codec;
  const SvKeyLog *keys;
  uint32_t ssrc;
  SvAudioFormat codec; /* of the dynamic payload type */
  SvPlayoutSettings settings;
  SvTime round_trip; /* negative if there is none */
} SvReplayOptions;

/* After a mistake, which it has printed, it returns FALSE. */
gboolean sv_replay_options_parse(const SvCommand *command, int argc, char **argv,
                                 SvReplayOptions *options);
