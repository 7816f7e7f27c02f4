/* A channel's sink pad: it sends each sealed packet at its running time. It takes no part in the
 * pipeline's latency, or speech would be held back by as much as the receiving half buffers. */
#pragma once

#include "elements/channel/seats.h"

#define SV_TYPE_CHANNEL_SINK_PAD (sv_channel_sink_pad_get_type())
G_DECLARE_FINAL_TYPE(SvChannelSinkPad, sv_channel_sink_pad, SV, CHANNEL_SINK_PAD, GstPad)

/* `on_eos` is called, with no lock held, when the pad has sent everything. */
void sv_channel_sink_pad_set_up(SvChannelSinkPad *pad, SvSeats *seats,
                                void (*on_eos)(GstElement *channel, guint32 seqnum));
void sv_channel_sink_pad_set_playing(SvChannelSinkPad *pad, gboolean playing);
gboolean sv_channel_sink_pad_has_ended(SvChannelSinkPad *pad);
