/* A dropper who sees bytes, sizes and times tries to pick out the packets that carry control
 * messages. It gets more than a real one has: the true answers for half of a call, to learn from.
 */
#include <math.h>

#include "unit/link/pair.h"

enum { BYTES = 24, SIZE = BYTES, GAP, SINCE_INCOMING, BIT_COUNT, FEATURES, VALUES = 256 };

typedef struct {
  uint8_t features[FEATURES];
  bool control;
} Sample;

typedef struct {
  Pair *pair;
  GArray *samples;
  SvTime last_out, last_in;
} Tap;

static void note_lane(void *control, SvLane lane, const uint8_t *data G_GNUC_UNUSED,
                      size_t size G_GNUC_UNUSED) {
  *(bool *)control |= lane == SV_LANE_CONTROL;
}

/* The truth, found with the receiver's key. */
static bool carries_control(const Pair *pair, const SimDatagram *datagram) {
  const SvSession *session = pair->listener->line->session;
  uint8_t message[SV_MAX_MESSAGE];
  uint64_t counter;
  if (!sv_control_open(&session->opening_key, datagram->data, datagram->size, message, &counter))
    return false;
  bool control = message[0] != SV_MESSAGE_CELL;
  SvReader cell = sv_reader(message + 1, datagram->size - SV_CONTROL_OVERHEAD - 1);
  SvCellUnpacker unpacker = {0};
  if (!control)
    sv_cell_unpack(&unpacker, &cell, note_lane, &control);
  sv_cell_unpacker_clear(&unpacker);
  return control;
}

static bool tap(void *user, const SimDatagram *datagram) {
  Tap *seen = user;
  SvTime now = seen->pair->world->now;
  if (!sv_address_equal(&datagram->from, &seen->pair->caller->address)) {
    seen->last_in = now;
    return true;
  }
  Sample sample = {
      .features = {[SIZE] = (uint8_t)datagram->size,
                   [GAP] = (uint8_t)((now - seen->last_out + 50 * SV_US) / (100 * SV_US)),
                   [SINCE_INCOMING] = (uint8_t)((now - seen->last_in) / SV_MS)},
      .control = carries_control(seen->pair, datagram)};
  memcpy(sample.features, datagram->data, BYTES);
  for (size_t i = 0; i < datagram->size; i++)
    sample.features[BIT_COUNT] += __builtin_popcount(datagram->data[i]);
  seen->last_out = now;
  g_array_append_val(seen->samples, sample);
  return true;
}

static GArray *tap_a_call(bool masquerade) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  pair.caller->settings.masquerade = pair.listener->settings.masquerade = masquerade;
  pair_start(&pair);
  Tap seen = {&pair, g_array_new(FALSE, FALSE, sizeof(Sample)), pair.world->now, pair.world->now};
  sim_run(pair.world, SV_SECOND);
  set_filter(pair.world, tap, &seen);
  for (int spurt = 0; spurt < 500; spurt++) {
    pair.caller->talks = spurt % 2;
    sim_run(pair.world, sim_between(&pair.world->network, 0, 4 * SV_SECOND));
  }
  g_assert_cmpuint(sim_counters(pair.caller)->failed_rounds, ==, 0);
  g_assert_cmpuint(pair.listener->heard + 2, >=, pair.caller->sealed);
  return seen.samples;
}

/* A naive Bayes classifier.
 * Returns its hit rate less its rate of false alarms, which is 0 for a guess and 1 at best. */
static double advantage(const GArray *samples) {
  double counts[2][FEATURES][VALUES] = {0};
  double learnt[2] = {0}, tried[2] = {0}, picked[2] = {0};
  for (guint i = 0; i < samples->len; i++) {
    const Sample *sample = &g_array_index(samples, Sample, i);
    double odds = 0;
    for (int feature = 0; feature < FEATURES; feature++) {
      int value = sample->features[feature];
      if (i < samples->len / 2)
        counts[sample->control][feature][value]++;
      else
        odds += log((counts[1][feature][value] / learnt[1] + 1e-4) /
                    (counts[0][feature][value] / learnt[0] + 1e-4));
    }
    (i < samples->len / 2 ? learnt : tried)[sample->control]++;
    picked[sample->control] += odds > 0;
  }
  g_assert_cmpfloat(tried[1], >, 1000);
  return picked[1] / tried[1] - picked[0] / tried[0];
}

static void dropper_does_no_better_than_chance(void) {
  g_autoptr(GArray) open = tap_a_call(false);
  g_autoptr(GArray) masked = tap_a_call(true);
  g_test_message("advantage %.3f in the open, %.3f masqueraded", advantage(open),
                 advantage(masked));
  g_assert_cmpfloat(advantage(open), >, 0.95);
  /* Three standard errors. */
  g_assert_cmpfloat(fabs(advantage(masked)), <, 0.035);
}

static bool assert_uniform(void *user, const SimDatagram *datagram) {
  SvTime *last = user;
  g_assert_cmpuint(datagram->size, ==, SV_MIN_CELL);
  if (datagram->from.ip[15] == 2) {
    g_assert_true(*last == 0 || ABS(datagram->arrival - *last - 10 * SV_MS) < SV_US);
    *last = datagram->arrival;
  }
  return true;
}

/* These cells are smaller than a probe and than a packet of speech. */
static void one_size_and_one_rate(void) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    node->settings.masquerade = true;
    node->settings.cell_size = SV_MIN_CELL;
    node->settings.cell_interval = 10 * SV_MS;
  }
  pair_start(&pair);
  SvTime last = 0;
  set_filter(pair.world, assert_uniform, &last);
  sim_run(pair.world, 20 * SV_SECOND);
  g_assert_cmpuint(sim_counters(pair.caller)->rounds, >=, 16);
  g_assert_cmpuint(pair.listener->heard + 3, >=, pair.caller->sealed);
}

static void overflow_is_named(void) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  pair.caller->settings.masquerade = true;
  pair.caller->settings.cell_size = SV_MIN_CELL;
  pair.caller->settings.cell_interval = 40 * SV_MS;
  pair.caller->settings.post_quantum = SV_POST_QUANTUM_OFF;
  pair_start(&pair);
  sim_run(pair.world, 4 * SV_SECOND);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_CELL_OVERFLOW], ==, 1);
  g_assert_cmpuint(sim_counters(pair.caller)->rounds, >, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/masquerade/dropper-does-no-better-than-chance",
                  dropper_does_no_better_than_chance);
  g_test_add_func("/masquerade/one-size-and-one-rate", one_size_and_one_rate);
  g_test_add_func("/masquerade/overflow-is-named", overflow_is_named);
  return g_test_run();
}
