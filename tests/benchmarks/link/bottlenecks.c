/* Calls through bottlenecks, on virtual time. It prints two tables: a sweep of rates, buffers and
 * random loss, and both rate laws on a link that narrows and widens again. */
#include <stdio.h>

#include "unit/link/trial/trial.h"

enum { SEEDS = 8, SETTLED = 10, SWEEP_SECONDS = 60, STEP_SEEDS = 10 };
enum { NARROW_FROM = 30, NARROW_UNTIL = 70, STEP_SECONDS = 110 };

static Outcome outcome;

static void print_cell(Trial trial) {
  Summary all = {0};
  for (trial.seed = 0; trial.seed < SEEDS; trial.seed++) {
    trial.both_talk = trial.seed % 2;
    trial_run(&trial, &outcome);
    Summary one = trial_summary(&outcome, SETTLED, SWEEP_SECONDS - 1);
    all.overflowed = MAX(all.overflowed, one.overflowed);
    all.long_waits = MAX(all.long_waits, one.long_waits);
    all.longest_queue_ms = MAX(all.longest_queue_ms, one.longest_queue_ms);
    all.bitrate += one.bitrate / SEEDS;
  }
  printf(" %.1f / %.1f / %d / %.0f |", 100 * all.overflowed, 100 * all.long_waits,
         all.longest_queue_ms, all.bitrate / 1000);
}

static void print_sweep(void) {
  static const int rates[] = {20, 24, 32, 40, 50, 64, 80, 100, 200};
  static const struct {
    int buffer_bytes;
    double loss;
  } cases[] = {{600, 0}, {30000, 0}, {600, 0.1}, {30000, 0.1}};
  puts("After 10 s, in the worst run: % lost to the queue / % that waited 100 ms or more / the "
       "longest wait in ms. Then Opus's mean kbit/s.\n");
  puts("| kbit/s | 600 bytes | 30,000 bytes | 600, 10% loss | 30,000, 10% loss |\n"
       "|--:|---|---|---|---|");
  for (size_t row = 0; row < G_N_ELEMENTS(rates); row++) {
    printf("| %d |", rates[row]);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
      print_cell((Trial){.path = {.one_way_ms = 20,
                                  .rate = 1000 * rates[row],
                                  .buffer_bytes = cases[i].buffer_bytes,
                                  .loss = cases[i].loss},
                         .seconds = SWEEP_SECONDS});
    putchar('\n');
  }
}

static void print_steps(const char *name, Trial trial) {
  Summary all = {0};
  int regained = 0;
  for (trial.seed = 0; trial.seed < STEP_SEEDS; trial.seed++) {
    int until = NARROW_UNTIL - (int)trial.seed, second = until;
    trial.path.narrow_from_ms = 1000 * NARROW_FROM + 37 * (int)trial.seed;
    trial.path.narrow_until_ms = 1000 * until;
    trial_run(&trial, &outcome);
    Summary one = trial_summary(&outcome, NARROW_FROM + SETTLED, until);
    while (second < STEP_SECONDS - 1 && outcome.spoken[second].bitrate < 0.8 * 32000)
      second++;
    regained = MAX(regained, second + 1 - until);
    all.overflowed = MAX(all.overflowed, one.overflowed);
    all.longest_queue_ms = MAX(all.longest_queue_ms, one.longest_queue_ms);
    all.bitrate += one.bitrate / STEP_SEEDS;
  }
  printf("| %s | %.1f%% | %d ms | %.1f | %d s |\n", name, 100 * all.overflowed,
         all.longest_queue_ms, all.bitrate / 1000, regained);
}

static void print_stepped(void) {
  const Trial usual = {
      .path = {.one_way_ms = 30, .rate = 80000, .narrow_rate = 24000, .buffer_bytes = 1500},
      .seconds = STEP_SECONDS};
  puts("\n| 80, 24 and 80 kbit/s | Loss | Longest queue | Mean kbit/s | Regained after |\n"
       "|---|--:|--:|--:|--:|");
  Trial trial = usual;
  print_steps("`adaptive`", trial);
  trial.mode = SV_RATE_BOAT;
  print_steps("`boat`", trial);
  trial = usual;
  trial.path.one_way_ms = 300;
  print_steps("`adaptive`, 600 ms round trip", trial);
  trial = usual;
  trial.not_rtp = true;
  print_steps("`adaptive`, after `cipsecenc`", trial);
  trial = usual;
  trial.path.buffer_bytes = 300;
  print_steps("`adaptive`, 300-byte buffer", trial);
  trial = usual;
  trial.path.polices = true;
  print_steps("`adaptive`, a policer with no queue", trial);
}

int main(void) {
  print_sweep();
  print_stepped();
  return 0;
}
