/* What a peer sends back to `securevoice probe`, and the figures made of it. */
#include "fuzz/fuzz.h"
#include "link/probe/stamps.h"
#include "tool/probe/summary.h"

enum { SENT = 32, INTERVAL_MS = 20 };

void fuzz_run(SvReader input) {
  SvTrip trips[SENT] = {0};
  guint tally = 0;
  gint64 now_us = (gint64)SENT * INTERVAL_MS * 1000;
  for (int i = 0; i < SENT; i++)
    trips[i].ts1 = (gint64)i * INTERVAL_MS * 1000;
  g_auto(FuzzStep) step = {0};
  while (fuzz_next_step(&input, &step)) {
    SvStamps stamps;
    now_us += fuzz_wait(&step) / SV_US;
    if (!sv_stamps_read(step.data, step.size, &stamps))
      continue;
    SvTrip *trip = &trips[stamps.seq1 % SENT];
    if (stamps.kind == SV_PROBE_ECHO)
      *trip = (SvTrip){trip->ts1, now_us, stamps.seq2, stamps.ts2};
    else if (stamps.kind == SV_TALLY)
      tally = stamps.seq2;
  }
  SvSummary summary = sv_summarize(trips, SENT, tally, INTERVAL_MS);
  g_assert_true(summary.returned <= summary.arrived && summary.arrived <= summary.sent);
  g_assert_true(summary.returned == 0 || (summary.mos > 0.9 && summary.mos <= 4.5));
}

void fuzz_make_seeds(void) {
  GByteArray *seed = fuzz_seed_new("", 0);
  for (uint32_t i = 0; i <= SENT; i++) {
    uint8_t packet[SV_RTP_FIXED_HEADER + SV_STAMPS_SIZE];
    SvStamps stamps = {i < SENT ? SV_PROBE_ECHO : SV_TALLY, 1, i, 0, i + 1, i * INTERVAL_MS * 1000};
    sv_stamps_write(&stamps, (uint16_t)i, 0, packet);
    fuzz_seed_add(seed, 0, 2, packet, sizeof packet);
  }
  fuzz_seed_save(seed);
}
