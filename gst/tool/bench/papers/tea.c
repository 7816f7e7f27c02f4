/* The paper on securing VoIP with TEA, section 5. Its ciphers have no tag, so neither do these. */

#include "ciphers/primitives/tea.h"
#include "core/digest.h"
#include "core/rtp.h"
#include "tool/bench/crypto_engine.h"
#include "tool/bench/link.h"
#include "tool/bench/loopback.h"
#include "tool/bench/table.h"
#include "tool/bench/timing.h"

enum { SIZES = 4, OFFERS = 20, VOICE_SIZE = 160 };

/* Of the IP packet before encryption. */
static const size_t sizes[SIZES] = {60, 100, 250, 1000};

/* With the MOS of Table 2. */
static const SvLoopbackCall ciphers[] = {
    {.name = "None", .paper = 4.1},
    {.name = "DES", .suite = "block auth=none cipher=des", .paper = 3.15},
    {.name = "3DES", .suite = "block auth=none cipher=3des", .paper = 3.01},
    {.name = "IDEA", .suite = "block auth=none cipher=idea", .paper = 3.25},
    {.name = "TEA-CBC", .suite = "tea auth=none cycles=32 mode=cbc", .paper = 3.5},
    {.name = "TEA-CTR", .suite = "tea auth=none cycles=32 mode=ctr", .paper = NAN},
    {.name = "AES-256-GCM", .suite = "boat suite=aes-256-gcm", .paper = NAN},
};

enum { CIPHERS = G_N_ELEMENTS(ciphers) };

static SvTrial trial_of(const char *suite, size_t size) {
  return (SvTrial){.suite = suite,
                   .payload = size - SV_IP_HEADER - SV_UDP_HEADER - SV_RTP_FIXED_HEADER};
}

static double percent_larger(const SvTrial *trial, size_t size) {
  double mean = sv_trial_ip_size(trial) + trial->mean_size - trial->least_size;
  return 100 * (mean / (double)size - 1);
}

/* `trials` has a row of `stride` suites for each size. */
static void add_cipher(SvTable *table, const char *name, const SvTrial *trials, guint stride) {
  g_autoptr(GString) row = g_string_new(name);
  for (int size = 0; size < SIZES; size++)
    g_string_append_printf(row, "|%.1f", percent_larger(&trials[size * stride], sizes[size]));
  for (int size = 0; size < SIZES; size++)
    g_string_append_printf(row, "|%.0f", 1e6 / trials[size * stride].seal_ns);
  sv_table_row(table, "%s", row->str);
}

#define HEADINGS                                                                                   \
  "Cipher|60 B, +%|100 B, +%|250 B, +%|1000 B, +%|60 B, kpps|100 B, kpps|250 B, kpps|1000 B, kpps"

void sv_tea_ciphers(SvBench *bench) {
  g_autoptr(GPtrArray) suites = sv_bench_suites(NULL);
  guint count = suites->len;
  g_autofree SvTrial *trials = g_new(SvTrial, SIZES * count);
  for (int size = 0; size < SIZES; size++) {
    for (guint i = 0; i < count; i++)
      trials[size * count + i] = trial_of(suites->pdata[i], sizes[size]);
    sv_run_trials(bench, trials + size * count, count);
  }
  SvTable *papers = sv_table_new(
      "tea-ciphers", "TEA, Figures 2 and 3: growth of the IP packet, and thousands sealed a second",
      HEADINGS);
  for (guint i = 1, found; i < CIPHERS; i++)
    if (g_ptr_array_find_with_equal_func(suites, ciphers[i].suite, g_str_equal, &found))
      add_cipher(papers, ciphers[i].name, trials + found, count);
  sv_table_finish(papers, bench);
  SvTable *all = sv_table_new("tea-every-suite", "The same for every suite", HEADINGS);
  for (guint i = 0; i < count; i++)
    add_cipher(all, suites->pdata[i], trials + i, count);
  sv_table_finish(all, bench);
}

/* Offers go to a fifth beyond what the fastest cipher can take. */
static double highest_offer(SvPair *const *pairs, size_t payload, double ns) {
  double fastest = 0;
  for (int i = 1; i < CIPHERS; i++)
    fastest = fmax(fastest, sv_engine_throughput(pairs[i], payload, 1e9, ns));
  return 1.2 * fastest;
}

static void saturate(SvBench *bench, SvPair *const *pairs, size_t size, SvTable *table) {
  g_autofree char *name = g_strdup_printf("tea-saturation-%zu", size);
  g_autofree char *title = g_strdup_printf("One core's throughput for packets of %zu bytes", size);
  g_autoptr(SvPlot) plot = sv_plot_new(title, "Offered, thousands of packets a second",
                                       "Sealed, thousands of packets a second");
  size_t payload = trial_of(NULL, size).payload;
  double ns = bench->quick ? 1e6 : 20e6, highest = highest_offer(pairs, payload, ns);
  for (int i = 0; i < CIPHERS; i++)
    sv_plot_add_point(plot, sv_plot_add_line(plot, ciphers[i].name), 0, 0);
  for (int step = 1; step <= OFFERS; step++)
    for (int i = 0; i < CIPHERS; i++) {
      double offered = highest * step / OFFERS;
      double sealed = sv_engine_throughput(pairs[i], payload, offered, ns);
      sv_plot_add_point(plot, i, offered / 1000, sealed / 1000);
      sv_table_row(table, "%s|%zu|%.0f|%.0f", ciphers[i].name, size, offered, sealed);
    }
  sv_bench_save_plot(bench, plot, name);
}

void sv_tea_saturation(SvBench *bench) {
  SvPair *pairs[CIPHERS];
  gboolean running = TRUE;
  for (int i = 0; i < CIPHERS; i++) {
    SvTrial trial = trial_of(ciphers[i].suite, sizes[0]);
    pairs[i] = sv_pair_new(bench, &trial);
    running &= pairs[i] != NULL;
  }
  SvTable *table =
      sv_table_new("tea-saturation", NULL, "Cipher|Bytes|Offered a second|Sealed a second");
  for (int size = 0; running && size < SIZES; size++)
    saturate(bench, pairs, sizes[size], table);
  sv_table_finish(table, bench);
  for (int i = 0; i < CIPHERS; i++)
    sv_pair_free(pairs[i]);
}

typedef struct {
  SvTeaCounterMode *crypt;
  SvTea tea;
  struct gcm_aes256_ctx gcm;
  uint8_t voice[VOICE_SIZE], tag[GCM_DIGEST_SIZE];
} Primitive;

static void run_tea(void *state) {
  Primitive *primitive = state;
  primitive->crypt(&primitive->tea, 1, primitive->voice, VOICE_SIZE);
}

static void run_gcm(void *state) {
  Primitive *primitive = state;
  gcm_aes256_set_iv(&primitive->gcm, GCM_IV_SIZE, primitive->tag);
  gcm_aes256_encrypt(&primitive->gcm, VOICE_SIZE, primitive->voice, primitive->voice);
  sv_gcm_aes256_digest(&primitive->gcm, primitive->tag);
}

void sv_tea_primitives(SvBench *bench) {
  static const uint8_t key[AES256_KEY_SIZE];
  SvTeaEngine engines[SV_TEA_ENGINES];
  Primitive states[SV_TEA_ENGINES + 1] = {0};
  SvJob jobs[SV_TEA_ENGINES + 1];
  int count = sv_tea_engines(engines);
  for (int i = 0; i < count; i++) {
    states[i].crypt = engines[i].crypt;
    sv_tea32.set_encrypt_key(&states[i].tea, key);
    jobs[i] = (SvJob){run_tea, &states[i], 0};
  }
  gcm_aes256_set_key(&states[count].gcm, key);
  jobs[count] = (SvJob){run_gcm, &states[count], 0};
  sv_time_jobs(bench, jobs, count + 1);
  SvTable *table = sv_table_new("tea-primitives", "TEA beside AES: 160 bytes, outside the elements",
                                "Cipher|ns|Against AES-256-GCM");
  sv_table_row(table, "AES-256-GCM, with its tag|%.0f|1.0", jobs[count].ns);
  for (int i = 0; i < count; i++)
    sv_table_row(table, "TEA-CTR, %s|%.0f|%.1f", engines[i].name, jobs[i].ns,
                 jobs[i].ns / jobs[count].ns);
  sv_table_finish(table, bench);
}

void sv_tea_quality(SvBench *bench) {
  SvLoopbackCall calls[CIPHERS];
  memcpy(calls, ciphers, sizeof calls);
  if (!sv_run_loopback_calls(bench, calls, CIPHERS))
    return;
  SvTable *table = sv_table_new("tea-mos", "TEA, Table 2: G.711 on loopback",
                                "Cipher|Paper: MOS|Estimated MOS|Round trip, ms|Loss, %");
  for (const SvLoopbackCall *call = calls; call < calls + CIPHERS; call++)
    sv_table_row(table, "%s|%g|%.2f|%.2f|%.1f", call->name, call->paper, call->summary.mos,
                 call->summary.rtt, call->summary.round_trip.loss_percent);
  sv_table_finish(table, bench);
}
