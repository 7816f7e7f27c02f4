/* A relay on its UDP port, served by the I/O thread. */
#pragma once

#include "link/relay/server.h"
#include "net/settings.h"

typedef struct SvRelayPort SvRelayPort;

SvRelayPort *sv_relay_port_open(const SvNetSettings *settings, const uint8_t key[SV_KEY_SIZE],
                                unsigned max_calls, GError **error);
void sv_relay_port_close(SvRelayPort *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvRelayPort, sv_relay_port_close)

SvRelayStats sv_relay_port_stats(SvRelayPort *port);
/* Whether the I/O thread has served it since the last call. It does so twice a second at least. */
gboolean sv_relay_port_is_served(SvRelayPort *port);
