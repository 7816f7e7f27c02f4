/* A channel's source pad: a live source with a thread of its own, so that nothing downstream can
 * hold up the I/O thread. Like udpsrc, it has no caps. */
#pragma once

#include "elements/channel/seats.h"

#define SV_TYPE_CHANNEL_SOURCE_PAD (sv_channel_source_pad_get_type())
G_DECLARE_FINAL_TYPE(SvChannelSourcePad, sv_channel_source_pad, SV, CHANNEL_SOURCE_PAD, GstPad)

void sv_channel_source_pad_set_up(SvChannelSourcePad *pad, SvSeats *seats, int stream);
void sv_channel_source_pad_set_playing(SvChannelSourcePad *pad, gboolean playing);
/* Sends EOS in place of whatever comes next. */
void sv_channel_source_pad_end(SvChannelSourcePad *pad);
