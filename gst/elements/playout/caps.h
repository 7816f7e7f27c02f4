/* RTP caps to formats, and back. */
#pragma once

#include <gst/gst.h>

#include "codecs/decoder.h"

/* In a stream's caps, with the value "music": play this without stretching it. */
#define SV_PROFILE_FIELD "securevoice-profile"

gboolean sv_caps_ask_for_music(const GstCaps *caps);

/* Returns NULL, or a sentence that says why the caps will not do. What they leave open stays 0 in
 * `format` and -1 in `payload_type`. */
char *sv_caps_parse(const GstCaps *caps, gboolean needs_decoder, SvAudioFormat *format,
                    int *payload_type);

GstCaps *sv_caps_of_format(const SvAudioFormat *format, int payload_type);

/* "OPUS, PCMU, …" */
char *sv_decoder_names(void);
