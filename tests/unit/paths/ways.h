/* What the tests of paths and of the relay measure. */
#pragma once

#include "unit/link/pair.h"

#define ADD(test) g_test_add_func("/paths/" #test, test)

/* Without repair, so that what is heard is what the paths delivered. */
static inline void pair_settle(Pair *pair) {
  pair->listener->settings.repair = pair->caller->settings.repair = SV_REPAIR_OFF;
  pair_start(pair);
  sim_run(pair->world, 4 * SV_SECOND);
}

static inline int count_paths(const SimNode *node, SvPathState state) {
  SvPathStatus list[SV_MOST_LISTED_PATHS];
  int count = 0;
  for (int i = sv_peer_list_paths(node->line, list); i-- > 0;)
    count += list[i].state == state;
  return count;
}

/* In both directions together, over the time to come. */
static inline double kbps_of(Pair *pair, const SimUplink *uplink, SvTime time) {
  uint64_t before = uplink->bytes_out + uplink->bytes_in;
  sim_run(pair->world, time);
  return (double)(uplink->bytes_out + uplink->bytes_in - before) * 8 / sv_in_ms(time);
}

/* The packets of each direction that are lost so far. */
typedef struct {
  uint64_t lost[2];
} Tally;

static inline Tally start_tally(const Pair *pair) {
  return (Tally){{sv_receiver_stats(sv_peer_receiver(pair->listener->line, 0)).lost,
                  sv_receiver_stats(sv_peer_receiver(pair->caller->line, 0)).lost}};
}

static inline void assert_nothing_lost(const Pair *pair, Tally before) {
  Tally now = start_tally(pair);
  for (int i = 0; i < 2; i++) {
    const SimNode *node = i ? pair->caller : pair->listener;
    g_assert_cmpuint(now.lost[i], ==, before.lost[i]);
    g_assert_cmpint(pair->world->now - node->last_heard, <=, SIM_FRAME + SV_MS);
    g_assert_cmpuint(sim_counters(node)->links, ==, 1);
  }
}
