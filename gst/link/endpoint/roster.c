#include "link/endpoint/roster.h"

/* A search may try every key, so each this many tries count as one more. */
enum { TRIES_PER_SEARCH = 64 };

typedef struct {
  SvRoute routes[SV_MAX_PATHS];
  int count;
} Listing;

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

static void unlist_routes(SvRoster *roster, SvPeer *peer) {
  const Listing *listing = g_hash_table_lookup(roster->routes, peer);
  for (int i = 0; listing && i < listing->count; i++)
    if (sv_roster_by_route(roster, &listing->routes[i]) == peer)
      g_hash_table_remove(roster->by_route, &listing->routes[i]);
  g_hash_table_remove(roster->routes, peer);
}

void sv_roster_remove(SvRoster *roster, SvPeer *peer) {
  unlist_routes(roster, peer);
  g_ptr_array_remove_fast(roster->peers, peer);
}

/* The route of a path that is in doubt may be another peer's by now. */
static bool may_list(const SvRoster *roster, const SvPath *path) {
  return !path->doubted || !sv_roster_by_route(roster, &path->route);
}

void sv_roster_follow(SvRoster *roster, SvPeer *peer) {
  if (!peer->session)
    return;
  const SvPaths *paths = &peer->session->paths;
  bool listed = true;
  SV_FOR_EACH_PATH (path, paths)
    listed &= sv_roster_by_route(roster, &path->route) == peer || !may_list(roster, path);
  if (listed)
    return;
  unlist_routes(roster, peer);
  Listing *listing = g_new0(Listing, 1);
  g_hash_table_insert(roster->routes, peer, listing);
  SV_FOR_EACH_PATH (path, paths) {
    if (!may_list(roster, path))
      continue;
    listing->routes[listing->count] = path->route;
    g_hash_table_replace(roster->by_route, &listing->routes[listing->count++], peer);
  }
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

static bool still_uses(const SvPeer *peer, const SvRoute *route, SvTime now) {
  int path = sv_peer_is_alive(peer, now) ? sv_paths_find(&peer->session->paths, route) : -1;
  return path >= 0 && !peer->session->paths.all[path].doubted;
}

bool sv_roster_take_sealed(SvRoster *roster, const SvRoute *from, const uint8_t *data, size_t size,
                           bool *opened, SvTime now) {
  SvPeer *known = sv_roster_by_route(roster, from);
  bool taken = false;
  *opened = known && try_peer(roster, known, from, data, size, &taken, now);
  if (*opened || (known && still_uses(known, from, now)))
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
