/* The list of a capture's streams, for the user to choose from. */
#pragma once

#include "tool/replay/streams.h"

void sv_streams_print(const GPtrArray *streams, bool json);

/* The codec of a static payload type that this project cannot decode, or NULL. */
const char *sv_foreign_codec_name(int payload_type);
