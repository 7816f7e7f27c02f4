/* The post-quantum exchange between simulated ends. In a build with it, every other test of the
 * link runs it too. */
#include "link/quantum/kem.h"
#include "unit/link/pair.h"

#define ONE_WAY (100 * SV_MS)

static bool is_post_quantum(const SimNode *node) {
  return sv_peer_status(node->line)->post_quantum;
}

static void set_masquerade(Pair *pair, size_t cell_size) {
  pair->listener->settings.masquerade = pair->caller->settings.masquerade = cell_size > 0;
  pair->listener->settings.cell_size = pair->caller->settings.cell_size = cell_size;
}

/* Until each has heard the other. */
static SvTime set_up(Pair *pair, SvTime limit) {
  sim_start(pair->listener);
  sim_start(pair->caller);
  while (!pair->listener->heard || !pair->caller->heard) {
    g_assert_cmpint(pair->world->now, <, limit);
    sim_run(pair->world, SV_MS);
  }
  return pair->world->now;
}

static bool note_media_size(void *size, const SimDatagram *datagram) {
  *(size_t *)size = is_media(datagram) ? datagram->size : *(size_t *)size;
  return true;
}

static void test_cost(gconstpointer keying) {
  SvTime took[2];
  size_t media_size[2] = {0};
  for (int on = 0; on < 2; on++) {
    g_auto(Pair) pair = pair_new(keying);
    pair.caller->settings.post_quantum = on ? SV_POST_QUANTUM_AUTO : SV_POST_QUANTUM_OFF;
    pair.world->network.faults.delay = ONE_WAY;
    set_filter(pair.world, note_media_size, &media_size[on]);
    took[on] = set_up(&pair, 3 * SV_SECOND);
    g_assert_cmpint(is_post_quantum(pair.listener), ==, on);
    g_assert_cmpint(is_post_quantum(pair.caller), ==, on);
    g_assert_cmpint(strstr(pair.caller->last_text, "post-quantum") != NULL, ==, on);
  }
  g_test_message("%.0f ms without, %.0f ms with", sv_in_ms(took[0]), sv_in_ms(took[1]));
  g_assert_cmpint(took[1] - took[0], <=, 2 * ONE_WAY + SIM_FRAME);
  g_assert_cmpuint(media_size[1], ==, media_size[0]);
}

static void test_loss(gconstpointer keying) {
  static const size_t cell_sizes[] = {0, SV_USUAL_CELL, 128, SV_MAX_CELL};
  for (guint32 seed = 0; seed < 4 * G_N_ELEMENTS(cell_sizes); seed++) {
    g_auto(Pair) pair = pair_new(keying);
    g_rand_set_seed(pair.world->network.dice, seed);
    pair.world->network.faults =
        (SimFaults){.delay = 20 * SV_MS, .jitter = 10 * SV_MS, .loss = 0.3, .repeats = 0.05};
    set_masquerade(&pair, cell_sizes[seed % G_N_ELEMENTS(cell_sizes)]);
    SvTime took = set_up(&pair, 15 * SV_SECOND);
    g_test_message("cells of %zu: %.0f ms", pair.caller->settings.cell_size, sv_in_ms(took));
    g_assert_true(is_post_quantum(pair.listener) && is_post_quantum(pair.caller));
  }
}

static void test_restart(gconstpointer keying) {
  for (size_t cell_size = 0; cell_size <= SV_USUAL_CELL; cell_size += SV_USUAL_CELL) {
    g_auto(Pair) pair = pair_new(keying);
    pair.world->network.faults.delay = 10 * SV_MS;
    set_masquerade(&pair, cell_size);
    set_up(&pair, SV_SECOND);
    for (int end = 0; end < 2; end++) {
      sim_run(pair.world, 2 * SV_SECOND);
      sim_restart(&pair.world->nodes[end]);
      assert_speech_within(&pair, SV_SECOND);
      g_assert_true(is_post_quantum(&pair.world->nodes[end]));
    }
  }
}

/* Meddles with the caller's ciphertext, as only a holder of the control key could. */
typedef struct {
  Pair *pair;
  bool spoils; /* or else drops */
  size_t bytes;
} Meddler;

static bool meddle(void *user, const SimDatagram *datagram) {
  Meddler *meddler = user;
  const SvSession *session = meddler->pair->caller->line->session;
  uint8_t message[SV_MAX_MESSAGE];
  uint64_t counter;
  if (!session ||
      !sv_control_open(&session->sealing_key, datagram->data, datagram->size, message, &counter) ||
      message[0] != SV_MESSAGE_KEM_PIECE)
    return true;
  meddler->bytes += datagram->size;
  if (!meddler->spoils)
    return false;
  uint8_t forged[SV_MAX_CONTROL];
  SvWriter out = sv_writer(forged, sizeof forged);
  message[10] ^= 1;
  sv_control_seal(&session->sealing_key, counter, message, datagram->size - SV_CONTROL_OVERHEAD,
                  &out);
  inject(meddler->pair->world, &datagram->from, &datagram->to, forged, out.size, 0);
  return false;
}

static void test_spoiled_secret(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  set_filter(pair.world, meddle, &(Meddler){&pair, .spoils = true});
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 5 * SV_SECOND);
  for (const SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(sim_counters(node)->rounds, >=, 3);
    g_assert_cmpuint(node->sealed, >, 200);
    g_assert_cmpuint(node->heard, ==, 0);
  }
}

static void test_blocked_exchange(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  Meddler meddler = {&pair, .spoils = false};
  pair.world->network.faults.delay = 10 * SV_MS;
  set_filter(pair.world, meddle, &meddler);
  sim_start(pair.listener);
  sim_start(pair.caller);
  while (!pair.caller->notices[SV_NOTICE_LOST]) {
    g_assert_cmpint(pair.world->now, <, 30 * SV_SECOND);
    sim_run(pair.world, SV_MS);
  }
  g_assert_nonnull(strstr(pair.caller->last_text, "post-quantum"));
  g_assert_cmpuint(sim_counters(pair.listener)->keys_made, ==, 0);
  g_assert_cmpuint(pair.listener->heard + pair.caller->heard, ==, 0);
  g_assert_cmpuint(meddler.bytes, <, 25 * 1200 * pair.world->now / SV_SECOND);
  set_filter(pair.world, NULL, NULL);
  assert_speech_within(&pair, 12 * SV_SECOND);
  g_assert_true(is_post_quantum(pair.listener));
}

typedef struct {
  SimWorld *world;
  SvTime free_at[2];
  size_t large_bytes;
} ThinLink;

static bool queue_at_9600(void *user, const SimDatagram *datagram) {
  ThinLink *link = user;
  SvTime now = link->world->now;
  SvTime *free_at = &link->free_at[datagram->from.ip[15] % 2];
  *free_at = MAX(*free_at, now) + (SvTime)datagram->size * 8 * SV_SECOND / 9600;
  link->large_bytes += datagram->size > 400 ? datagram->size : 0;
  inject(link->world, &datagram->from, &datagram->to, datagram->data, datagram->size,
         *free_at - now);
  return false;
}

static void test_thin_link(void) {
  g_auto(Pair) pair = pair_new(KEY_FILE);
  ThinLink link = {.world = pair.world};
  pair.listener->talks = pair.caller->talks = false;
  set_filter(pair.world, queue_at_9600, &link);
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 8 * SV_SECOND);
  g_assert_true(is_post_quantum(pair.listener));
  g_assert_false(sv_exchange_is_pending(pair.listener->line->exchange));
  g_assert_cmpuint(link.large_bytes, <, SV_KEM_KEY_SIZE + SV_KEM_CIPHERTEXT_SIZE + 200);
}

static bool fits(void *most, const SimDatagram *datagram) {
  return datagram->size <= *(size_t *)most;
}

static void test_small_mtu(void) {
  for (size_t most = 200; most < 700; most += 100) {
    g_auto(Pair) pair = pair_new(KEY_FILE);
    set_filter(pair.world, fits, &most);
    set_up(&pair, SV_SECOND);
    g_assert_true(is_post_quantum(pair.listener));
  }
}

static void assert_refused(Pair *pair, const SimNode *strict, const SimNode *other) {
  uint64_t heard = strict->heard + other->heard;
  sim_run(pair->world, 15 * SV_SECOND);
  g_assert_cmpuint(strict->heard + other->heard, ==, heard);
  g_assert_cmpuint(sim_counters(other)->keys_made, ==, 0);
  g_assert_cmpuint(strict->notices[SV_NOTICE_NOT_POST_QUANTUM], >, 0);
  g_assert_cmpuint(other->notices[SV_NOTICE_NOT_POST_QUANTUM], >, 0);
}

static void test_required(gconstpointer keying) {
  for (int end = 0; end < 2; end++) {
    g_auto(Pair) pair = pair_new(keying);
    SimNode *strict = &pair.world->nodes[end], *other = &pair.world->nodes[1 - end];
    strict->settings.post_quantum = SV_POST_QUANTUM_REQUIRED;
    other->settings.post_quantum = SV_POST_QUANTUM_OFF;
    sim_start(strict);
    sim_start(other);
    assert_refused(&pair, strict, other);
    other->settings.post_quantum = SV_POST_QUANTUM_AUTO;
    sim_restart(other);
    assert_speech_within(&pair, 15 * SV_SECOND);
  }
}

static void test_no_way_back(gconstpointer keying) {
  for (int end = 0; end < 2; end++) {
    g_auto(Pair) pair = pair_connected(keying);
    SimNode *strict = &pair.world->nodes[end], *other = &pair.world->nodes[1 - end];
    other->settings.post_quantum = SV_POST_QUANTUM_OFF;
    sim_restart(other);
    sim_run(pair.world, 100 * SV_MS);
    assert_refused(&pair, strict, other);
  }
}

/* A door whose residents share a key, and do not all run the same build. */
static void test_next_caller(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  sim_stop(pair.caller, true);
  sim_run(pair.world, SV_SECOND);
  pair.caller->settings.post_quantum = SV_POST_QUANTUM_OFF;
  sim_start(pair.caller);
  assert_speech_within(&pair, SV_SECOND);
  g_assert_false(is_post_quantum(pair.listener));
}

static void test_hub(void) {
  g_autoptr(SimWorld) world = sim_world_new(1);
  SimNode *hub = sim_add(world, KEY_FILE, 0, NULL);
  hub->settings.max_peers = 4;
  sim_start(hub);
  for (int i = 0; i < 4; i++) {
    SimNode *caller = sim_add(world, KEY_FILE, 1, hub);
    caller->settings.post_quantum = i % 2 ? SV_POST_QUANTUM_OFF : SV_POST_QUANTUM_AUTO;
    sim_start(caller);
    g_assert_cmpint(sim_run_until_heard(caller, hub, SV_SECOND), <, SV_NEVER);
    g_assert_cmpint(sim_run_until_heard(hub, caller, SV_SECOND), <, SV_NEVER);
    g_assert_cmpint(is_post_quantum(caller), ==, i % 2 == 0);
  }
}

static void test_not_built(void) {
  g_auto(Pair) pair = pair_connected(KEY_FILE);
  g_assert_false(pair.listener->line->session->greeting.features & SV_FEATURE_POST_QUANTUM);
  g_assert_false(is_post_quantum(pair.listener));
}

static void add_for(const SvKeying *keying, const char *name, GTestDataFunc test) {
  g_autofree char *path = g_strdup_printf("/quantum/%s/keying-%u", name, keying->id);
  g_test_add_data_func(path, keying, test);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  if (!sv_kem_is_built()) {
    g_test_add_func("/quantum/not-built", test_not_built);
    return g_test_run();
  }
  for (const SvKeying *const *keying = sim_keyings; *keying; keying++) {
    if (*keying == &sv_broadcast_keying)
      continue;
    add_for(*keying, "cost", test_cost);
    add_for(*keying, "loss", test_loss);
    add_for(*keying, "required", test_required);
    /* Under a spoken code, an end that restarts is somebody new. */
    if (*keying == &sv_spoken_code_keying)
      continue;
    add_for(*keying, "restart", test_restart);
    add_for(*keying, "no-way-back", test_no_way_back);
  }
  g_test_add_func("/quantum/spoiled-secret", test_spoiled_secret);
  g_test_add_func("/quantum/blocked-exchange", test_blocked_exchange);
  g_test_add_func("/quantum/thin-link", test_thin_link);
  g_test_add_func("/quantum/small-mtu", test_small_mtu);
  g_test_add_func("/quantum/next-caller", test_next_caller);
  g_test_add_func("/quantum/hub", test_hub);
  return g_test_run();
}
