/* All the senders and receivers of a link at once. */
#pragma once

#include "link/context.h"

/* For a new link, or none: wipes every media key and starts every counter again. */
void sv_streams_reset(SvContext *context, SvTime now);
void sv_streams_free(SvContext *context);
SvTime sv_streams_tick(SvContext *context, SvTime now);

/* Hands a sealed packet to the host, for each stream whose decoder knows its label. */
bool sv_streams_route(SvContext *context, const uint8_t *data, size_t size);

/* Some stream has been hung up, at either end, and none goes on. */
bool sv_streams_have_ended(const SvContext *context);
