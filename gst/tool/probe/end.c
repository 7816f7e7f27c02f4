#include "tool/probe/end.h"

#include "link/probe/stamps.h"
#include "tool/probe/tap.h"

enum { CLOSING_SECONDS = 3 };
#define ASK_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
/* How long the last echoes are awaited, beyond twice the longest round trip. */
#define STRAGGLER_TIME G_TIME_SPAN_SECOND

struct SvProbeEnd {
  SvTap tap;
  gboolean echoes;
  int started;           /* atomic */
  uint16_t rtp_sequence; /* the sending thread's */
  SvEcho echo;

  GMutex lock;
  GCond changed;
  uint32_t run, tally;
  SvTrip *trips;
  guint sent, returned;
  gint64 longest_trip;
  gboolean tallied;
};

static void send_stamps(SvProbeEnd *end, const SvStamps *stamps, size_t size) {
  uint8_t *packet = g_malloc0(size);
  sv_stamps_write(stamps, end->rtp_sequence++, g_get_monotonic_time() * SV_US, packet);
  gst_pad_push(end->tap.in, gst_buffer_new_wrapped(packet, size));
}

static void echo(SvProbeEnd *end, SvStamps stamps, size_t size, gint64 now) {
  if (g_atomic_int_get(&end->started) && sv_echo_answer(&end->echo, &stamps, size, now * SV_US))
    send_stamps(end, &stamps, size);
}

static void note_answer(SvProbeEnd *end, const SvStamps *stamps, gint64 now) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&end->lock);
  if (stamps->run != end->run)
    return;
  if (stamps->kind == SV_TALLY && stamps->seq1 == end->sent) {
    end->tally = stamps->seq2;
    end->tallied = TRUE;
    g_cond_signal(&end->changed);
  }
  SvTrip *trip = stamps->seq1 < end->sent ? &end->trips[stamps->seq1] : NULL;
  if (stamps->kind == SV_PROBE_ECHO && trip && !trip->ts3 && stamps->ts1 == (uint32_t)trip->ts1) {
    *trip = (SvTrip){trip->ts1, now, stamps->seq2, stamps->ts2};
    end->longest_trip = MAX(end->longest_trip, now - trip->ts1);
    end->returned++;
    g_cond_signal(&end->changed);
  }
}

static void hear(void *user, GstBuffer *buffer) {
  SvProbeEnd *end = user;
  gint64 now = g_get_monotonic_time();
  GstMapInfo map;
  SvStamps stamps;
  if (gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    gboolean valid = sv_stamps_read(map.data, map.size, &stamps);
    if (valid && end->echoes)
      echo(end, stamps, map.size, now);
    else if (valid)
      note_answer(end, &stamps, now);
    gst_buffer_unmap(buffer, &map);
  }
  gst_buffer_unref(buffer);
}

SvProbeEnd *sv_probe_end_new(GstElement *first, GstElement *last, gboolean echoes) {
  SvProbeEnd *end = g_new0(SvProbeEnd, 1);
  end->echoes = echoes;
  end->run = g_random_int();
  g_mutex_init(&end->lock);
  g_cond_init(&end->changed);
  sv_tap_attach(&end->tap, first, last, hear, end);
  return end;
}

void sv_probe_end_free(SvProbeEnd *end) {
  sv_tap_clear(&end->tap);
  g_mutex_clear(&end->lock);
  g_cond_clear(&end->changed);
  g_free(end->trips);
  g_free(end);
}

void sv_probe_end_start(SvProbeEnd *end) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(SV_PROBE_CAPS);
  sv_tap_announce(&end->tap, caps);
  g_atomic_int_set(&end->started, TRUE);
}

static gboolean is_stopped(const int *stop) {
  return stop && g_atomic_int_get(stop);
}

static gboolean is_tallied(const SvProbeEnd *end) {
  return end->tallied;
}

static gboolean all_returned(const SvProbeEnd *end) {
  return end->returned == end->sent;
}

static gboolean await(SvProbeEnd *end, gboolean (*holds)(const SvProbeEnd *), gint64 deadline) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&end->lock);
  while (!holds(end) && g_cond_wait_until(&end->changed, &end->lock, deadline))
    ;
  return holds(end);
}

static gboolean ask_tally(SvProbeEnd *end, const int *stop, double seconds) {
  gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_TIME_SPAN_SECOND);
  SvStamps question = {.kind = SV_TALLY_ASK, .run = end->run, .seq1 = end->sent};
  while (!is_stopped(stop) && g_get_monotonic_time() < deadline) {
    send_stamps(end, &question, SV_RTP_FIXED_HEADER + SV_STAMPS_SIZE);
    if (await(end, is_tallied, g_get_monotonic_time() + ASK_INTERVAL))
      return TRUE;
  }
  return FALSE;
}

gboolean sv_probe_end_reach(SvProbeEnd *end, const SvProbePlan *plan, double seconds) {
  return ask_tally(end, plan->stop, seconds);
}

static gboolean sleep_until(gint64 due, const int *stop) {
  for (gint64 left; !is_stopped(stop) && (left = due - g_get_monotonic_time()) > 0;)
    g_usleep(MIN(left, ASK_INTERVAL));
  return !is_stopped(stop);
}

static void send_probe(SvProbeEnd *end, size_t payload) {
  g_mutex_lock(&end->lock);
  SvStamps stamps = {.kind = SV_PROBE, .run = end->run, .seq1 = end->sent++};
  stamps.ts1 = end->trips[stamps.seq1].ts1 = g_get_monotonic_time();
  end->tallied = FALSE;
  g_mutex_unlock(&end->lock);
  send_stamps(end, &stamps, SV_RTP_FIXED_HEADER + payload);
}

gboolean sv_probe_end_measure(SvProbeEnd *end, const SvProbePlan *plan, SvSummary *summary) {
  end->trips = g_new0(SvTrip, plan->count);
  gint64 due = g_get_monotonic_time(), interval = (gint64)(plan->interval * 1000);
  for (int i = 0; i < plan->count && sleep_until(due, plan->stop); i++) {
    send_probe(end, plan->size);
    /* After a stall of our own, a burst would measure a queue that no call makes. */
    due = MAX(due + interval, end->trips[i].ts1);
  }
  g_mutex_lock(&end->lock);
  gint64 deadline = g_get_monotonic_time() + 2 * end->longest_trip + STRAGGLER_TIME;
  g_mutex_unlock(&end->lock);
  /* Only the peer knows in which direction the last packets were lost. */
  gboolean closed = await(end, all_returned, deadline) || ask_tally(end, NULL, CLOSING_SECONDS);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&end->lock);
  *summary = sv_summarize(end->trips, end->sent, end->tally, plan->interval);
  return closed;
}
