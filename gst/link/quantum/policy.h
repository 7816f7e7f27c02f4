/* With whom this end has the post-quantum exchange, and from whom it demands it. */
#pragma once

#include "link/local.h"

/* Whether its greeting says so. */
bool sv_quantum_is_offered(const SvLocal *local);
/* `features` are those of the peer's greeting. */
bool sv_quantum_is_agreed(const SvLocal *local, unsigned features);
/* False if the peer does not offer it, and is to be refused for that. */
bool sv_quantum_admits(const SvLocal *local, unsigned features, const SvIdentity *peer);

/* It has had a link with the exchange, so its later links need it too. */
void sv_quantum_remember(SvLocal *local, const SvIdentity *peer);
/* The peer has said goodbye, or has been sent away. */
void sv_quantum_note_leaving(SvLocal *local, const SvIdentity *peer);
