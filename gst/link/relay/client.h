/* An endpoint's side of the relay. It is a member there by each of its uplinks, and makes the other
 * members look like addresses. */
#pragma once

#include "link/local.h"

typedef struct SvRelayClient SvRelayClient;

/* `held` is the name to listen as, and `sought` the one to call. Either may be NULL. */
SvRelayClient *sv_relay_client_new(SvLocal *local, SvNotifier *notifier,
                                   const uint8_t key[SV_KEY_SIZE], const char *held,
                                   const char *sought);
void sv_relay_client_free(SvRelayClient *client);
void sv_relay_client_leave(SvRelayClient *client, SvTime now);

/* Of the relay; and of this machine, each in `remote` with its uplink. */
void sv_relay_client_set_addresses(SvRelayClient *client, const SvAddress *addresses, int count);
void sv_relay_client_set_own_addresses(SvRelayClient *client, const SvRoute *routes, int count);

/* `eager`: the peer is missed, so its name is worth asking for often. */
void sv_relay_client_tick(SvRelayClient *client, bool eager, SvTime now);
SvTime sv_relay_client_deadline(const SvRelayClient *client);

typedef enum {
  SV_FROM_RELAY_DROPPED,
  SV_FROM_RELAY_HANDLED,
  SV_FROM_RELAY_NEWS,      /* the holders, or this end's own addresses, have changed */
  SV_FROM_RELAY_DELIVERED, /* `origin` sent what follows SV_RELAY_HEADER_SIZE */
} SvFromRelay;

SvFromRelay sv_relay_client_receive(SvRelayClient *client, const SvRoute *from, const uint8_t *data,
                                    size_t size, SvRoute *origin, SvTime now);
/* Takes over a datagram for a member, and returns the one for the relay, or NULL. */
SvDatagram *sv_relay_client_wrap(SvRelayClient *client, SvDatagram *datagram);
/* The routes to those who hold the sought name. */
void sv_relay_client_targets(const SvRelayClient *client, SvTargets *targets);
