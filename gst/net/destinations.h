/* What `peer`, `relay`, `listen-as` and `interfaces` say, and the addresses that their names have
 * now. */
#pragma once

#include "link/path/slot.h"
#include "link/settings.h"
#include "net/lookup.h"
#include "net/settings.h"

typedef struct {
  SvLookup *lookup;
  SvAddress addresses[SV_MAX_PEER_ADDRESSES];
  int count;
} SvDestination;

/* Starts as all zeros. */
typedef struct {
  SvDestination peers[SV_MAX_PATHS];
  int peer_count;
  SvDestination relay;
  char *held, *sought; /* names at the relay */
} SvDestinations;

/* Fills in the uplinks of `link`. */
gboolean sv_read_interfaces(const SvNetSettings *settings, SvLinkSettings *link, GError **error);

gboolean sv_destinations_read(SvDestinations *destinations, const SvNetSettings *settings,
                              int uplinks, int family, SvLookupFunc *func, void *user,
                              GError **error);
/* Waits for calls of `func` that are under way. */
void sv_destinations_clear(SvDestinations *destinations);

/* Looks up every name, or only those that have had no address yet. False if there is none. */
gboolean sv_destinations_look_up(SvDestinations *destinations, gboolean all);
/* Returns the one that `lookup` belongs to, or NULL. */
SvDestination *sv_destinations_update(SvDestinations *destinations, const SvLookup *lookup,
                                      const SvAddress *addresses, int count);
/* Each address of `peer`, by each uplink. */
SvTargets sv_destinations_targets(const SvDestinations *destinations, int uplinks,
                                  SvTransport transport);
