#include "link/endpoint/roster.h"

/* A search may try every key, so each this many tries count as one more. */
enum { TRIES_PER_SEARCH = 64 };

void sv_roster_init(SvRoster *roster) {
  *roster = (SvRoster){
      .peers = g_ptr_array_new(),
      .by_route = g_hash_table_new(sv_route_hash, sv_route_equal),
      .routes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .barred = g_array_new(FALSE, FALSE, SV_INSTANCE_SIZE),
      .searches = sv_budget(SV_SEARCHES_PER_SECOND / 10, SV_SECOND / SV_SEARCHES_PER_SECOND)};
}

void sv_roster_clear(SvRoster *roster) {
  for (guint i = 0; i < roster->peers->len; i++)
    sv_peer_free(roster->peers->pdata[i]);
  g_ptr_array_unref(roster->peers);
  g_hash_table_unref(roster->by_route);
  g_hash_table_unref(roster->routes);
  g_array_unref(roster->barred);
}

void sv_roster_add(SvRoster *roster, SvPeer *peer) {
  g_ptr_array_add(roster->peers, peer);
}

static void unlist_route(SvRoster *roster, SvPeer *peer) {
  const SvRoute *listed = g_hash_table_lookup(roster->routes, peer);
  if (listed && sv_roster_by_route(roster, listed) == peer)
    g_hash_table_remove(roster->by_route, listed);
  g_hash_table_remove(roster->routes, peer);
}

void sv_roster_remove(SvRoster *roster, SvPeer *peer) {
  unlist_route(roster, peer);
  g_ptr_array_remove_fast(roster->peers, peer);
}

void sv_roster_follow(SvRoster *roster, SvPeer *peer) {
  const SvRoute *route = peer->session ? sv_paths_route(&peer->session->paths) : NULL;
  if (!route || sv_roster_by_route(roster, route) == peer)
    return;
  unlist_route(roster, peer);
  SvRoute *listed = g_memdup2(route, sizeof *route);
  g_hash_table_insert(roster->routes, peer, listed);
  g_hash_table_replace(roster->by_route, listed, peer);
}

SvPeer *sv_roster_by_route(const SvRoster *roster, const SvRoute *route) {
  return g_hash_table_lookup(roster->by_route, route);
}

static SvPeer *find(const SvRoster *roster, const uint8_t *instance, const uint8_t *key) {
  for (guint i = 0; i < roster->peers->len; i++) {
    SvPeer *peer = roster->peers->pdata[i];
    if (sv_peer_holds_line(peer) &&
        (!instance || memcmp(peer->last_instance, instance, SV_INSTANCE_SIZE) == 0) &&
        (!key || memcmp(peer->status.identity.key, key, SV_KEY_SIZE) == 0))
      return peer;
  }
  return NULL;
}

SvPeer *sv_roster_by_instance(const SvRoster *roster, const uint8_t *instance, const uint8_t *key) {
  return find(roster, instance, key);
}

SvPeer *sv_roster_by_key(const SvRoster *roster, const uint8_t *key) {
  return find(roster, NULL, key);
}

static bool try_peer(SvRoster *roster, SvPeer *peer, const SvRoute *from, const uint8_t *data,
                     size_t size, bool *taken, SvTime now) {
  bool opened;
  *taken = sv_peer_take_sealed(peer, from, data, size, &opened, now);
  if (opened)
    sv_roster_follow(roster, peer);
  return opened;
}

bool sv_roster_take_sealed(SvRoster *roster, const SvRoute *from, const uint8_t *data, size_t size,
                           SvTime now) {
  SvPeer *known = sv_roster_by_route(roster, from);
  bool taken = false;
  if (known &&
      (try_peer(roster, known, from, data, size, &taken, now) || sv_peer_is_alive(known, now)))
    return taken;
  if (!sv_budget_spend(&roster->searches, now))
    return false;
  for (guint i = 0, tries = 0; i < roster->peers->len; i++) {
    SvPeer *peer = roster->peers->pdata[i];
    if (peer == known || !peer->session || !sv_session_may_open(peer->session, data, size))
      continue;
    if (try_peer(roster, peer, from, data, size, &taken, now) ||
        (++tries % TRIES_PER_SEARCH == 0 && !sv_budget_spend(&roster->searches, now)))
      break;
  }
  return taken;
}

void sv_roster_bar(SvRoster *roster, const uint8_t *instance) {
  if (roster->barred->len == SV_MAX_BARRED)
    g_array_remove_index(roster->barred, 0);
  g_array_append_vals(roster->barred, instance, 1);
}

bool sv_roster_is_barred(const SvRoster *roster, const uint8_t *instance) {
  for (guint i = 0; i < roster->barred->len; i++)
    if (memcmp(roster->barred->data + i * SV_INSTANCE_SIZE, instance, SV_INSTANCE_SIZE) == 0)
      return true;
  return false;
}
