/* The channel's properties, and their values at the moment that it starts. */
#pragma once

#include <gst/gst.h>

#include "link/settings.h"

typedef enum {
  SV_SECRET_KEY,
  SV_SECRET_PASSPHRASE,
  SV_SECRET_IDENTITY,
  SV_SECRET_PASSWORD,
  SV_SECRET_AUTHORIZED,
  SV_SECRET_KINDS,
} SvSecretKind;

typedef struct {
  SvLinkSettings link;
  char *address, *peer, *multicast_iface, *key_log_file;
  char *files[SV_SECRET_KINDS];
  guint port, multicast_ttl;
  int dscp;
  gboolean spoken_code, broadcast, persistent, error_on_loss, tcp;
} SvChannelOptions;

/* Installs them with the ids from 1 to SV_CHANNEL_OPTIONS. */
#define SV_CHANNEL_OPTIONS 24
void sv_channel_options_install(GObjectClass *object_class);

/* Fails for settings that contradict each other. Clear the options either way. */
gboolean sv_channel_options_read(SvChannelOptions *options, GObject *channel, GError **error);
void sv_channel_options_clear(SvChannelOptions *options);
