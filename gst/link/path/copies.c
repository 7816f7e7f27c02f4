#include "link/path/copies.h"

#include <glib.h>

/* An older copy is left to the replay windows. */
enum { REMEMBERED = 512 };

typedef struct {
  uint64_t digest;
  uint8_t paths;
} Entry;

struct SvCopies {
  uint8_t key[crypto_shorthash_KEYBYTES];
  GHashTable *set;
  Entry ring[REMEMBERED];
  uint64_t added;
};

SvCopies *sv_copies_new(const SvRandom *random) {
  SvCopies *copies = g_new0(SvCopies, 1);
  sv_random_fill(random, copies->key, sizeof copies->key);
  copies->set = g_hash_table_new(g_int64_hash, g_int64_equal);
  return copies;
}

void sv_copies_free(SvCopies *copies) {
  g_hash_table_unref(copies->set);
  g_free(copies);
}

uint64_t sv_copies_digest(const SvCopies *copies, const uint8_t *data, size_t size) {
  uint64_t digest;
  crypto_shorthash((uint8_t *)&digest, data, size, copies->key);
  return digest;
}

uint8_t *sv_copies_find(SvCopies *copies, uint64_t digest) {
  Entry *entry = g_hash_table_lookup(copies->set, &digest);
  return entry ? &entry->paths : NULL;
}

void sv_copies_add(SvCopies *copies, uint64_t digest, uint8_t paths) {
  Entry *entry = &copies->ring[copies->added % REMEMBERED];
  if (copies->added++ >= REMEMBERED)
    g_hash_table_remove(copies->set, entry);
  *entry = (Entry){digest, paths};
  g_hash_table_add(copies->set, entry);
}
