#include "tool/bench/costs.h"

#include "core/bytes.h"
#include "core/rtp.h"
#include "tool/bench/link.h"
#include "tool/bench/timing.h"
#include "tool/probe/summary.h"
#include "tool/probe/tap.h"

/* A batch is whole groups of SecVoIP's 5 and 15. */
enum { BATCH = 90, SETTLING_BATCHES = 3, PATIENCE_SECONDS = 20, RETRY_US = 1000 };

struct SvPair {
  GstElement *link;
  SvTap sender, receiver;
  GPtrArray *sealed, *opened;
  uint32_t packets;
};

static void keep(void *buffers, GstBuffer *buffer) {
  g_ptr_array_add(buffers, buffer);
}

static GPtrArray *new_buffers(void) {
  return g_ptr_array_new_full(BATCH, (GDestroyNotify)gst_mini_object_unref);
}

static GstBuffer *next_packet(SvPair *pair, size_t payload) {
  uint8_t *packet = g_malloc0(SV_RTP_FIXED_HEADER + payload);
  packet[0] = 0x80;
  sv_put16(packet + 2, ++pair->packets);
  sv_put32(packet + 4, pair->packets * 160);
  sv_put32(packet + 8, 1);
  return gst_buffer_new_wrapped(packet, SV_RTP_FIXED_HEADER + payload);
}

/* Empties `buffers`. */
static double time_pushes(SvTap *tap, GPtrArray *buffers) {
  double start = sv_thread_ns();
  for (guint i = 0; i < buffers->len; i++)
    gst_pad_push(tap->in, buffers->pdata[i]);
  double ns = sv_thread_ns() - start;
  buffers->len = 0; /* the elements have taken them, and the room is kept for the next batch */
  return ns;
}

double sv_pair_seal(SvPair *pair, size_t payload, guint packets) {
  g_autoptr(GPtrArray) plain = new_buffers();
  g_ptr_array_set_size(pair->sealed, 0);
  for (guint i = 0; i < packets; i++)
    g_ptr_array_add(plain, next_packet(pair, payload));
  return time_pushes(&pair->sender, plain);
}

/* Fills in the results. FALSE unless the whole batch came through. */
static gboolean run_batch(SvPair *pair, SvTrial *trial) {
  trial->seal_ns = sv_pair_seal(pair, trial->payload, BATCH) / BATCH;
  trial->mean_size = 0;
  trial->least_size = INFINITY;
  for (guint i = 0; i < pair->sealed->len; i++) {
    double size = (double)gst_buffer_get_size(pair->sealed->pdata[i]);
    trial->mean_size += size / BATCH;
    trial->least_size = fmin(trial->least_size, size);
  }
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pair->sender.out);
  if (caps && !gst_pad_has_current_caps(pair->receiver.in))
    sv_tap_announce(&pair->receiver, caps);
  g_ptr_array_set_size(pair->opened, 0);
  trial->open_ns = time_pushes(&pair->receiver, pair->sealed) / BATCH;
  return pair->opened->len == BATCH;
}

static gboolean settle(SvPair *pair, SvTrial trial) {
  gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
  for (int whole = 0; whole < SETTLING_BATCHES;) {
    if (g_get_monotonic_time() > deadline)
      return FALSE;
    whole = run_batch(pair, &trial) ? whole + 1 : 0;
    if (whole == 0)
      g_usleep(RETRY_US);
  }
  return TRUE;
}

/* Of the elements "in" to "sent", and "received" to "out". Where there is one, it is the first. */
static char *describe(const SvTrial *trial) {
  g_autofree char *encoder = sv_bench_cipher(trial->suite, "enc", "caller");
  g_autofree char *decoder = sv_bench_cipher(trial->suite, "dec", "callee");
  if (!trial->compressed)
    return g_strdup_printf("%s name=in %s name=received", encoder, decoder);

  return g_strdup_printf("cipsecenc context-id=true name=in ! %s name=sent "
                         "%s name=received ! cipsecdec name=out",
                         encoder, decoder);
}

static const char *name_of(const SvTrial *trial) {
  return trial->suite ? trial->suite : "no cipher";
}

SvPair *sv_pair_new(SvBench *bench, const SvTrial *trial) {
  g_autofree char *elements = describe(trial);
  GstElement *link = sv_bench_has_suite(trial->suite) ? sv_bench_link_new(bench, elements) : NULL;
  if (!link)
    return NULL;
  g_autoptr(SvPair) pair = g_new(SvPair, 1);
  *pair = (SvPair){.link = link, .sealed = new_buffers(), .opened = new_buffers()};
  gboolean two = trial->compressed;
  sv_tap_attach(&pair->sender, sv_child(link, "in"), sv_child(link, two ? "sent" : "in"), keep,
                pair->sealed);
  sv_tap_attach(&pair->receiver, sv_child(link, "received"),
                sv_child(link, two ? "out" : "received"), keep, pair->opened);
  sv_bench_link_share_key(link);
  if (!sv_bench_link_play(bench, link))
    return NULL;
  g_autoptr(GstCaps) caps = gst_caps_from_string(trial->caps ? trial->caps : SV_PROBE_CAPS);
  sv_tap_announce(&pair->sender, caps);
  if (settle(pair, *trial))
    return g_steal_pointer(&pair);
  sv_bench_fail(bench, "nothing comes through %s.", name_of(trial));
  return NULL;
}

void sv_pair_free(SvPair *pair) {
  if (!pair)
    return;
  sv_bench_link_free(pair->link);
  sv_tap_clear(&pair->sender);
  sv_tap_clear(&pair->receiver);
  g_ptr_array_unref(pair->sealed);
  g_ptr_array_unref(pair->opened);
  g_free(pair);
}

typedef struct {
  SvPair *pair;
  int rounds; /* in which every packet came through */
  double seal_ns[SV_BENCH_ROUNDS], open_ns[SV_BENCH_ROUNDS];
} Timings;

static void conclude(SvBench *bench, SvTrial *trial, Timings *timings) {
  trial->seal_ns = sv_median(timings->seal_ns, timings->rounds);
  trial->open_ns = sv_median(timings->open_ns, timings->rounds);
  if (timings->rounds == 0)
    trial->mean_size = trial->least_size = NAN;
  if (timings->pair && timings->rounds <= sv_bench_rounds(bench) / 2)
    sv_bench_fail(bench, "%s loses packets of %zu bytes.", name_of(trial), trial->payload);
  sv_pair_free(timings->pair);
}

void sv_run_trials(SvBench *bench, SvTrial *trials, size_t count) {
  g_autofree Timings *all = g_new0(Timings, count);
  for (size_t i = 0; i < count; i++)
    all[i].pair = sv_pair_new(bench, &trials[i]);
  for (int round = 0; round < sv_bench_rounds(bench); round++)
    for (size_t i = 0; i < count; i++) {
      SvTrial batch = trials[i];
      if (!all[i].pair || !run_batch(all[i].pair, &batch))
        continue;
      trials[i] = batch;
      all[i].seal_ns[all[i].rounds] = batch.seal_ns;
      all[i].open_ns[all[i].rounds++] = batch.open_ns;
    }
  for (size_t i = 0; i < count; i++)
    conclude(bench, &trials[i], &all[i]);
}

double sv_trial_ip_size(const SvTrial *trial) {
  gboolean esp = trial->suite && g_str_has_prefix(trial->suite, "esp");
  return SV_IP_HEADER + (esp ? 0 : SV_UDP_HEADER) + trial->least_size;
}

/* The counter moves about once a millisecond, so it is read around many batches. */
double sv_trial_joules(SvBench *bench, const SvTrial *trial) {
  g_autoptr(SvPair) pair = sv_pair_new(bench, trial);
  if (!pair)
    return NAN;
  SvTrial batch = *trial;
  gint64 end = g_get_monotonic_time() + (bench->quick ? 50 : 1000) * G_TIME_SPAN_MILLISECOND;
  double packets = 0, before = sv_joules(bench->energy_counter);
  for (; packets == 0 || g_get_monotonic_time() < end; packets += BATCH)
    run_batch(pair, &batch);
  double joules = sv_joules(bench->energy_counter) - before;
  return joules > 0 ? joules / packets : NAN; /* it may have wrapped */
}
