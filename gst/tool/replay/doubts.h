/* Tells the user why a capture cannot be played, or why what was played may mislead. */
#pragma once

#include "tool/replay/options.h"
#include "tool/replay/player.h"

void sv_explain_no_stream(const SvReplayOptions *options, const SvCaptureNotes *notes);
/* Whether the packets speak against the codec that was taken for a dynamic payload type. */
gboolean sv_guess_is_wrong(const SvReplaySurvey *survey);
void sv_explain_no_audio(const SvReplayOptions *options, const GPtrArray *streams);
void sv_warn_of_doubts(const SvReplayOptions *options, const GPtrArray *streams,
                       const SvReplaySurvey *survey);
