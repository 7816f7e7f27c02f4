#pragma once

#include "elements/channel/seats.h"

#define SV_TYPE_CHANNEL (sv_channel_get_type())
G_DECLARE_FINAL_TYPE(GstBoatChannel, sv_channel, SV, CHANNEL, GstElement)
GST_ELEMENT_REGISTER_DECLARE(boatchannel)

/* They live as long as the element. */
SvSeats *sv_channel_seats(GstBoatChannel *channel);

/* The channel of that name, or with NULL the only one nearest to `element`. Returns a reference. */
GstBoatChannel *sv_channel_find(GstElement *element, const char *name, GError **error);

/* Call it before blocking a source until the peer comes. */
void sv_channel_hear_eos_first(GstBoatChannel *channel);
/* Call it when a sink pad has come or gone. */
void sv_channel_update_sink_flags(GstBoatChannel *channel);
