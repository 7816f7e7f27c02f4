/* The peer's HOST:PORT, and looking its name up on a thread that nobody waits for. */
#pragma once

#include <glib.h>

#include "link/path/address.h"

gboolean sv_parse_ip(const char *text, SvAddress *address);

typedef struct SvLookup SvLookup;

/* `failure` is set, and `count` is 0, when the name has no address. */
typedef void SvLookupFunc(void *user, const SvAddress *addresses, int count, const char *failure);

SvLookup *sv_lookup_new(const char *peer, int family, SvLookupFunc *func, void *user,
                        GError **error);
/* Waits for a call of `func` that is under way, but not for the resolver. */
void sv_lookup_free(SvLookup *lookup);

/* NULL if the host is a name. */
const SvAddress *sv_lookup_literal(const SvLookup *lookup);
/* Does nothing for a literal address, or while the last look-up still runs. */
void sv_lookup_start(SvLookup *lookup);
