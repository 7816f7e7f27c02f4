#include "link/keying/callee.h"

enum { MOST_NAMES_SHOWN = 12 };

/* A crew often shares one file, which then holds this end's own key too. */
static bool is_peer(const SvCredentials *credentials, const SvAuthorizedKey *entry) {
  const uint8_t *own =
      credentials->rsa ? credentials->rsa->fingerprint : credentials->identity.share;
  return !entry->rsa == !credentials->rsa && memcmp(entry->key, own, SV_KEY_SIZE) != 0;
}

static bool are_one_peer(const SvAuthorizedKey *a, const SvAuthorizedKey *b) {
  return memcmp(a->key, b->key, SV_KEY_SIZE) == 0 || (a->name[0] && g_str_equal(a->name, b->name));
}

static bool holds_several_peers(const SvCredentials *credentials) {
  const SvAuthorizedKey *first = NULL, *entry;
  for (size_t i = 0; (entry = sv_authorized_at(credentials->authorized, i)); i++) {
    if (!is_peer(credentials, entry))
      continue;
    if (first && !are_one_peer(first, entry))
      return true;
    first = first ? first : entry;
  }
  return false;
}

static bool has_name(const SvAuthorizedKey *entry, const char *name) {
  g_autofree char *one = g_utf8_normalize(entry->name, -1, G_NORMALIZE_NFC);
  g_autofree char *other = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
  return one && g_strcmp0(one, other) == 0;
}

/* With `key`, only that key's lines count. */
static bool lists_callee(const SvCredentials *credentials, const uint8_t *key) {
  const SvAuthorizedKey *entry;
  for (size_t i = 0; (entry = sv_authorized_at(credentials->authorized, i)); i++)
    if ((!key || memcmp(entry->key, key, SV_KEY_SIZE) == 0) && has_name(entry, credentials->callee))
      return true;
  return false;
}

bool sv_credentials_is_callee(const SvCredentials *credentials, const uint8_t key[SV_KEY_SIZE]) {
  return credentials->callee[0] ? lists_callee(credentials, key)
                                : !holds_several_peers(credentials);
}

static char *list_peers(const SvCredentials *credentials) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  GString *names = g_string_new(NULL);
  unsigned unnamed = 0;
  const SvAuthorizedKey *entry;
  for (size_t i = 0; (entry = sv_authorized_at(credentials->authorized, i)); i++) {
    if (!is_peer(credentials, entry))
      continue;
    if (!entry->name[0])
      unnamed++;
    else if (g_hash_table_add(seen, (char *)entry->name) &&
             g_hash_table_size(seen) <= MOST_NAMES_SHOWN)
      g_string_append_printf(names, "%s'%s'", names->len ? ", " : "", entry->name);
  }
  if (g_hash_table_size(seen) > MOST_NAMES_SHOWN)
    g_string_append_printf(names, " and %u more", g_hash_table_size(seen) - MOST_NAMES_SHOWN);
  if (unnamed > 0)
    g_string_append_printf(names, "%s%u %s without a name (write one after the key)",
                           names->len ? ", and " : "", unnamed, unnamed == 1 ? "key" : "keys");
  return g_string_free(names, FALSE);
}

bool sv_credentials_check_callee(const SvCredentials *credentials, GError **error) {
  g_autofree char *peers = list_peers(credentials);
  if (!credentials->callee[0])
    return !holds_several_peers(credentials) ||
           sv_fail(error,
                   "The authorized file holds more than one peer, so set callee to the name of "
                   "the one that you are calling. It holds %s.",
                   peers);
  return lists_callee(credentials, NULL) ||
         sv_fail(error,
                 "callee is '%s', but no key in the authorized file has that name. It holds %s.",
                 credentials->callee, peers[0] ? peers : "no peer");
}
