#include "tool/replay/opener.h"

#include "core/replay.h"
#include "link/repair/parity.h"
#include "link/stream/epoch.h"

enum { KEYS_AT_HAND = 32, MOST_SOLVERS = 256 };

typedef struct {
  const SvLoggedKey *logged;
  void *state;
  SvReplayWindow window;
} Key;

typedef struct {
  SvCaptured packet;
  uint8_t bytes[];
} Opened;

struct SvOpener {
  const SvKeyLog *log;
  GQueue keys;         /* those that have opened a packet, the latest first */
  GHashTable *links;   /* link id to its first SvCaptured */
  GHashTable *solvers; /* by stream and addresses, since parity names no link */
  GQueue opened;
  Opened *given;
};

static void free_key(gpointer data) {
  Key *key = data;
  sv_cipher_state_free(key->logged->suite.cipher, key->state);
  g_free(key);
}

static Key *start_key(const SvLoggedKey *logged) {
  Key *key = g_new0(Key, 1);
  key->logged = logged;
  key->state = sv_cipher_state_new(&(SvKeyContext){.suite = &logged->suite,
                                                   .key = logged->key,
                                                   .stream = logged->stream,
                                                   .epoch = logged->epoch,
                                                   .link_id = logged->link_id,
                                                   .caps = logged->caps,
                                                   .random = &sv_system_random});
  return key;
}

SvOpener *sv_opener_new(const SvKeyLog *keys) {
  SvOpener opener = {keys, .links = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .solvers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                      (GDestroyNotify)g_bytes_unref,
                                                      (GDestroyNotify)sv_solver_free)};
  return g_memdup2(&opener, sizeof opener);
}

void sv_opener_free(SvOpener *opener) {
  g_queue_clear_full(&opener->keys, free_key);
  g_queue_clear_full(&opener->opened, g_free);
  g_hash_table_unref(opener->links);
  g_hash_table_unref(opener->solvers);
  g_free(opener->given);
  g_free(opener);
}

static SvSolver *solver_for(SvOpener *opener, const SvCaptured *datagram, int stream) {
  const SvUdpAddress name[] = {datagram->source, datagram->destination, {.port = (uint16_t)stream}};
  g_autoptr(GBytes) key = g_bytes_new(name, sizeof name);
  SvSolver *solver = g_hash_table_lookup(opener->solvers, key);
  if (!solver && g_hash_table_size(opener->solvers) == MOST_SOLVERS)
    g_hash_table_remove_all(opener->solvers);
  if (!solver)
    g_hash_table_insert(opener->solvers, g_steal_pointer(&key), solver = sv_solver_new());
  return solver;
}

static void keep(SvOpener *opener, const SvLoggedKey *key, Opened *opened, SvPacket plain) {
  SvCaptured *packet = &opened->packet;
  gpointer link = GUINT_TO_POINTER(key->link_id);
  if (!g_hash_table_contains(opener->links, link))
    g_hash_table_insert(opener->links, link, g_memdup2(packet, sizeof *packet));
  const SvCaptured *first = g_hash_table_lookup(opener->links, link);
  packet->source = first->source;
  packet->destination = first->destination;
  packet->data = plain.data;
  packet->size = plain.size;
  packet->caps = key->caps;
  packet->was_sent = key->sealing;
  g_queue_push_tail(&opener->opened, opened);
}

/* Whether the packet is this key's. */
static bool try_key(SvOpener *opener, Key *key, const SvCaptured *sealed) {
  const SvLoggedKey *logged = key->logged;
  const SvCipher *cipher = logged->suite.cipher;
  SvLabel label;
  if (!key->state || !cipher->read_label(&logged->suite, sealed->data, sealed->size, &label) ||
      label.stream != logged->stream || label.epoch != logged->epoch % SV_MAX_EPOCHS)
    return false;
  g_autofree Opened *opened = g_malloc(sizeof *opened + sealed->size);
  SvPacket packet = {memcpy(opened->bytes, sealed->data, sealed->size), sealed->size};
  opened->packet = *sealed;
  SvCipherResult result = cipher->open(key->state, label, &packet);
  if (result == SV_CIPHER_OK && sealed->size <= SV_MAX_REPAIRED) {
    SvSolver *solver = solver_for(opener, sealed, logged->stream);
    sv_solver_know(solver, sv_serial_of(cipher, logged->base + label.index, &packet), sealed->data,
                   sealed->size);
    opened->packet.parity_reach = (uint8_t)sv_solver_reach(solver);
  }
  if (result == SV_CIPHER_OK &&
      (cipher->unnumbered || sv_replay_is_fresh(&key->window, label.index))) {
    sv_replay_mark(&key->window, label.index);
    keep(opener, logged, g_steal_pointer(&opened), packet);
  }
  return result == SV_CIPHER_OK || result == SV_CIPHER_REPLAYED;
}

static bool open_packet(SvOpener *opener, const SvCaptured *sealed) {
  for (GList *item = opener->keys.head; item; item = item->next)
    if (try_key(opener, item->data, sealed))
      return true;
  guint position = 0;
  for (const SvLoggedKey *logged;
       (logged = sv_key_log_next(opener->log, sealed->data, sealed->size, &position));) {
    Key *key = start_key(logged);
    if (try_key(opener, key, sealed)) {
      g_queue_push_head(&opener->keys, key);
      if (opener->keys.length > KEYS_AT_HAND)
        free_key(g_queue_pop_tail(&opener->keys));
      return true;
    }
    free_key(key);
  }
  return false;
}

static void rebuild(SvOpener *opener, SvCaptured packet, int stream, SvReader *parity) {
  uint8_t bytes[SV_MAX_REPAIRED];
  packet.data = bytes;
  sv_solver_take(solver_for(opener, &packet, stream), parity);
  while ((packet.size = sv_solver_next(solver_for(opener, &packet, stream), bytes)))
    if (!open_packet(opener, &packet))
      sv_solver_forget(solver_for(opener, &packet, stream));
}

static void open_bundle(SvOpener *opener, const SvCaptured *datagram, SvBundleReader *bundle) {
  SvPartKind kind;
  for (SvReader part; sv_bundle_next(bundle, &kind, &part);) {
    SvCaptured packet = *datagram;
    packet.data = part.at;
    packet.size = part.left;
    packet.repaired = kind != SV_PART_FRESH;
    if (kind == SV_PART_PARITY)
      rebuild(opener, packet, bundle->stream, &part);
    else if ((kind == SV_PART_FRESH || kind == SV_PART_RESENT) && packet.size > 0)
      open_packet(opener, &packet);
  }
}

void sv_opener_take(SvOpener *opener, const SvCaptured *datagram) {
  SvBundleReader bundle;
  if (datagram->clipped || datagram->size == 0)
    return;
  if (sv_bundle_read(&bundle, datagram->data, datagram->size))
    open_bundle(opener, datagram, &bundle);
  else
    open_packet(opener, datagram);
}

bool sv_opener_next(SvOpener *opener, SvCaptured *packet) {
  g_free(opener->given);
  opener->given = g_queue_pop_head(&opener->opened);
  if (opener->given)
    *packet = opener->given->packet;
  return opener->given;
}
