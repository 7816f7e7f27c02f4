/* A HOST:PORT, and looking its name up on a thread that nobody waits for. */
#pragma once

#include <glib.h>

#include "core/limits.h"
#include "link/path/address.h"

gboolean sv_parse_ip(const char *text, SvAddress *address);
/* The interface that an IPv6 address such as fe80::1%eth0 names, or NULL. It need not exist now.
 * `address` gets the rest. */
const char *sv_parse_zone(const char *text, SvAddress *address);

typedef struct SvLookup SvLookup;

typedef struct {
  const SvLookup *lookup;
  SvAddress addresses[SV_MAX_PEER_ADDRESSES];
  int count;
  const char *failure; /* when the name has no address */
} SvLookupResult;

typedef void SvLookupFunc(void *user, const SvLookupResult *result);

/* `setting` is the property that `text` came from. */
SvLookup *sv_lookup_new(const char *setting, const char *text, int family, SvLookupFunc *func,
                        void *user, GError **error);
/* Waits for a call of `func` that is under way, but not for the resolver. */
void sv_lookup_free(SvLookup *lookup);

/* NULL if the host is a name. */
const SvAddress *sv_lookup_literal(const SvLookup *lookup);
/* Does nothing for a literal address, or while the last look-up still runs. */
void sv_lookup_start(SvLookup *lookup);
