/* A hub's peers, by route and by who they are; and the callers that any endpoint has barred. */
#pragma once

#include "link/peer/peer-private.h"

typedef struct {
  GPtrArray *peers;
  GHashTable *by_route; /* SvRoute to SvPeer */
  GHashTable *routes;   /* SvPeer to the routes under which it stands there */
  GArray *barred;       /* of instances, oldest first */
  SvBudget searches;
} SvRoster;

void sv_roster_init(SvRoster *roster);
/* Frees the peers too. */
void sv_roster_clear(SvRoster *roster);

void sv_roster_add(SvRoster *roster, SvPeer *peer);
void sv_roster_remove(SvRoster *roster, SvPeer *peer);
/* Call it whenever the peer's paths may have changed. */
void sv_roster_follow(SvRoster *roster, SvPeer *peer);

SvPeer *sv_roster_by_route(const SvRoster *roster, const SvRoute *route);
/* With `key` NULL, any. */
SvPeer *sv_roster_by_instance(const SvRoster *roster, const uint8_t *instance, const uint8_t *key);
SvPeer *sv_roster_by_key(const SvRoster *roster, const uint8_t *key);

/* Gives a control datagram to its peer. It names none, so if its route is new, the keys of those
 * whose counters are near it are tried, within a budget. `opened` tells that it was
 * the peer's to whom that route belongs. */
bool sv_roster_take_sealed(SvRoster *roster, const SvRoute *from, const uint8_t *data, size_t size,
                           bool *opened, SvTime now);

void sv_roster_bar(SvRoster *roster, const uint8_t *instance);
bool sv_roster_is_barred(const SvRoster *roster, const uint8_t *instance);
