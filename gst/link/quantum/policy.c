#include "link/quantum/policy.h"

#include "link/handshake/handshake.h"
#include "link/quantum/kem.h"

bool sv_quantum_is_offered(const SvLocal *local) {
  return sv_kem_is_built() && local->settings.post_quantum != SV_POST_QUANTUM_OFF;
}

bool sv_quantum_is_agreed(const SvLocal *local, unsigned features) {
  return sv_quantum_is_offered(local) && features & SV_FEATURE_POST_QUANTUM;
}

bool sv_quantum_admits(const SvLocal *local, unsigned features, const SvIdentity *peer) {
  if (sv_quantum_is_agreed(local, features))
    return true;
  g_autoptr(GBytes) key = g_bytes_new_static(peer->key, SV_KEY_SIZE);
  return local->settings.post_quantum != SV_POST_QUANTUM_REQUIRED &&
         !g_hash_table_contains(local->quantum_peers, key);
}

/* All who hold a shared secret look alike, and some of them may run an older build. */
static bool is_one_of_many(const SvLocal *local, const SvIdentity *peer) {
  return !local->settings.dials && sodium_is_zero(peer->key, SV_KEY_SIZE);
}

void sv_quantum_remember(SvLocal *local, const SvIdentity *peer) {
  if (local->settings.max_peers == 0 || !is_one_of_many(local, peer))
    g_hash_table_add(local->quantum_peers, g_bytes_new(peer->key, SV_KEY_SIZE));
}

void sv_quantum_note_leaving(SvLocal *local, const SvIdentity *peer) {
  if (is_one_of_many(local, peer))
    g_hash_table_remove_all(local->quantum_peers);
}
