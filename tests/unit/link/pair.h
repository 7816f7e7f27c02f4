/* Two nodes of the simulation, for tests that script what befalls them. */
#pragma once

#include "link/peer/peer-private.h"
#include "link/stream/receiver-private.h"
#include "link/stream/sender-private.h"
#include "sim/world.h"

#define KEY_FILE (&sv_key_file_keying)

typedef struct {
  SimWorld *world;
  SimNode *listener, *caller;
} Pair;

static inline void pair_clear(Pair *pair) {
  sim_world_free(pair->world);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static inline Pair pair_new(const SvKeying *keying) {
  Pair pair = {.world = sim_world_new(1)};
  pair.listener = sim_add(pair.world, keying, 0, NULL);
  pair.caller = sim_add(pair.world, keying, 1, pair.listener);
  return pair;
}

/* Speech goes each way that it should, within `limit` from now. */
static inline void assert_speech_within(Pair *pair, SvTime limit) {
  SvTime end = pair->world->now + limit;
  if (pair->caller->talks)
    g_assert_cmpint(sim_run_until_heard(pair->listener, pair->caller, limit), <, SV_NEVER);
  if (pair->listener->talks)
    g_assert_cmpint(sim_run_until_heard(pair->caller, pair->listener, end - pair->world->now), <,
                    SV_NEVER);
}

static inline void pair_start(Pair *pair) {
  sim_start(pair->listener);
  sim_start(pair->caller);
  assert_speech_within(pair, SV_SECOND);
}

static inline Pair pair_connected(const SvKeying *keying) {
  Pair pair = pair_new(keying);
  pair_start(&pair);
  sim_run(pair.world, 2 * SV_SECOND);
  return pair;
}

static inline void assert_undisturbed(const Pair *pair) {
  for (const SimNode *node = pair->world->nodes; node < pair->world->nodes + 2; node++) {
    g_assert_cmpint(node->longest_gap, <=, SIM_FRAME + SV_MS);
    g_assert_cmpuint(sim_counters(node)->links, ==, 1);
    g_assert_cmpint(sim_state(node), ==, SV_LINK_SECURED);
  }
}

static inline bool is_media(const SimDatagram *datagram) {
  return datagram->data[0] >= 0x40;
}

/* A filter that adds a copy of every datagram to a GPtrArray. */
static inline bool record(void *tape, const SimDatagram *datagram) {
  g_ptr_array_add(tape, g_memdup2(datagram, sizeof *datagram + datagram->size));
  return true;
}

static inline void set_filter(SimWorld *world, bool (*filter)(void *, const SimDatagram *),
                              void *user) {
  world->network.filter = filter;
  world->network.user = user;
}

static inline void inject(SimWorld *world, const SvAddress *from, const SvAddress *to,
                          const void *data, size_t size, SvTime delay) {
  sim_network_inject(&world->network, sim_datagram_new(from, to, data, size, world->now + delay));
}

/* With its own timing, starting now. */
static inline void replay(SimWorld *world, const GPtrArray *tape) {
  SvTime start = ((const SimDatagram *)tape->pdata[0])->arrival;
  for (guint i = 0; i < tape->len; i++) {
    const SimDatagram *old = tape->pdata[i];
    inject(world, &old->from, &old->to, old->data, old->size, old->arrival - start);
  }
}
