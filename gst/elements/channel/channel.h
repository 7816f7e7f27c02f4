#pragma once

#include "elements/station/station.h"

#define SV_TYPE_CHANNEL (sv_channel_get_type())
G_DECLARE_FINAL_TYPE(GstBoatChannel, sv_channel, SV, CHANNEL, GstElement)
GST_ELEMENT_REGISTER_DECLARE(boatchannel)

/* It lives as long as the element. */
SvStation *sv_channel_station(GstBoatChannel *channel);

/* The channel of that name, or with NULL the only one nearest to `element`. Returns a reference. */
GstBoatChannel *sv_channel_find(GstElement *element, const char *name, GError **error);

/* Call it before blocking a source until the peer comes. */
void sv_channel_hear_eos_first(GstBoatChannel *channel);
