/* Registration. Each folder of elements lists its own in its register.c. */
#pragma once

#include <gst/gst.h>

gboolean sv_register_elements(GstPlugin *plugin);

gboolean sv_register_call_elements(GstPlugin *plugin);
gboolean sv_register_channel_elements(GstPlugin *plugin);
gboolean sv_register_cipher_elements(GstPlugin *plugin);
gboolean sv_register_codec_elements(GstPlugin *plugin);
gboolean sv_register_hub_elements(GstPlugin *plugin);
gboolean sv_register_playout_elements(GstPlugin *plugin);
gboolean sv_register_tunnel_elements(GstPlugin *plugin);
