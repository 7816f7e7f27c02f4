#include "elements/elements.h"

#include <sodium.h>

gboolean sv_register_elements(GstPlugin *plugin) {
  return sodium_init() >= 0 && sv_register_channel_elements(plugin) &&
         sv_register_cipher_elements(plugin) && sv_register_codec_elements(plugin) &&
         sv_register_playout_elements(plugin) && sv_register_tunnel_elements(plugin) &&
         sv_register_call_elements(plugin) && sv_register_hub_elements(plugin);
}
