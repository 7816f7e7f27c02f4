/* Where an endpoint listens and whom it dials, as the user wrote it. */
#pragma once

#include <glib.h>

typedef struct {
  char *address, *peer, *multicast_iface;
  char *interfaces, *relay, *listen_as;
  guint port, multicast_ttl;
  int dscp;
  gboolean broadcast, tcp;
} SvNetSettings;
