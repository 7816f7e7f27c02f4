/* Many one-way streams from one process to another on loopback, 50 packets a second each, through
 * boatdec and adaptiveplayout with a channel for each, then through srtpdec and rtpjitterbuffer,
 * and then through nothing. It prints what the receiving process takes. Usage: link-calls
 * [STREAMS...] */
#include <arpa/inet.h>
#include <gst/gst.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/bytes.h"
#include "core/units.h"
#include "elements/elements.h"

#define RTP "media=audio,encoding-name=PCMU,clock-rate=8000,payload=0,ssrc=(uint)7"
/* It waits for the clock, as a sound card's does. */
#define SINK "fakesink sync=true async=false"

/* The warm-up is longer than a key's life, so that memory has settled. */
enum { RATE = 50, PAYLOAD = 160, MOST_STREAMS = 1000, WARM_UP_S = 8, MEASURED_S = 20 };

typedef enum { OURS, STOCK, BARE } Stack;

typedef struct {
  Stack stack;
  int streams;
  char key[65];
  int ports[2 * MOST_STREAMS]; /* each stream's media and control */
} Plan;

typedef struct {
  double cpu_us, received, late, threads, memory_kib;
} Usage;

static SvTime read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * SV_SECOND + time.tv_nsec;
}

static void find_ports(Plan *plan) {
  int sockets[2 * MOST_STREAMS], count = 2 * plan->streams;
  for (int i = 0; i < count; i++) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    sockets[i] = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(sockets[i], (void *)&address, size) < 0 ||
        getsockname(sockets[i], (void *)&address, &size) < 0)
      g_error("There are not enough ports.");
    plan->ports[i] = ntohs(address.sin_port);
  }
  for (int i = 0; i < count; i++)
    close(sockets[i]);
}

/* Streams without channels share a sender for each ms of the cycle, which leaves their receiver as
 * much of the machine as can be. A receiver that is short of it takes packets in cheaper batches.
 */
static int count_senders(const Plan *plan) {
  return plan->stack == OURS ? plan->streams : MIN(plan->streams, 1000 / RATE);
}

static char *describe_sender(const Plan *plan, int sender) {
  GString *line = g_string_new(NULL);
  if (plan->stack == OURS)
    g_string_printf(
        line, "boatchannel name=channel address=127.0.0.1 peer=127.0.0.1:%d boatenc name=first",
        plan->ports[2 * sender + 1]);
  else if (plan->stack == STOCK)
    g_string_printf(line, "identity name=first ! srtpenc key=%.60s", plan->key);
  else
    g_string_printf(line, "identity name=first");
  g_string_append(line, " ! multiudpsink sync=false async=false clients=");
  for (int stream = sender; stream < plan->streams; stream += count_senders(plan))
    g_string_append_printf(line, "%s127.0.0.1:%d", stream > sender ? "," : "",
                           plan->ports[2 * stream]);
  return g_string_free(line, FALSE);
}

static char *describe_receiver(const Plan *plan, int stream) {
  int media = plan->ports[2 * stream], control = plan->ports[2 * stream + 1];
  if (plan->stack == BARE)
    return g_strdup_printf("udpsrc address=127.0.0.1 port=%d ! " SINK " name=playout", media);
  if (plan->stack == OURS)
    return g_strdup_printf(
        "boatchannel name=channel address=127.0.0.1 port=%d udpsrc address=127.0.0.1 port=%d "
        "! boatdec ! adaptiveplayout name=playout ! " SINK,
        control, media);
  return g_strdup_printf("udpsrc address=127.0.0.1 port=%d caps=\"application/x-srtp," RTP
                         ",srtp-key=(buffer)%.60s,srtp-cipher=aes-128-icm,srtp-auth=hmac-sha1-80,"
                         "srtcp-cipher=aes-128-icm,srtcp-auth=hmac-sha1-80\" ! srtpdec "
                         "! rtpjitterbuffer name=playout ! " SINK,
                         media, plan->key);
}

/* A pipeline for each stream. Returns the element of each that is called `name`. */
static GPtrArray *start_streams(const Plan *plan, gboolean sends, const char *name) {
  g_autoptr(GBytes) key = g_bytes_new_static(plan->key, strlen(plan->key));
  GPtrArray *named = g_ptr_array_new();
  for (int stream = 0; stream < (sends ? count_senders(plan) : plan->streams); stream++) {
    g_autofree char *line = sends ? describe_sender(plan, stream) : describe_receiver(plan, stream);
    GstElement *pipeline = gst_parse_launch(line, NULL);
    g_autoptr(GstElement) channel = gst_bin_get_by_name(GST_BIN(pipeline), "channel");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gboolean taken;
    if (channel)
      g_signal_emit_by_name(channel, "set-secret", "key", key, &taken);
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
      g_error("Cannot start %s", line);
    /* Nobody reads these buses. */
    gst_bus_set_flushing(bus, TRUE);
    g_ptr_array_add(named, gst_bin_get_by_name(GST_BIN(pipeline), name));
  }
  return named;
}

static GstPad *begin_talking(GstElement *first) {
  GstPad *pad = gst_element_get_static_pad(first, "sink");
  g_autoptr(GstCaps) caps = gst_caps_from_string("application/x-rtp," RTP);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(pad, gst_event_new_stream_start("talk"));
  gst_pad_send_event(pad, gst_event_new_caps(caps));
  gst_pad_send_event(pad, gst_event_new_segment(&segment));
  return pad;
}

static void run_sender(const Plan *plan, int ready) {
  g_autoptr(GPtrArray) pads = start_streams(plan, TRUE, "first");
  for (guint i = 0; i < pads->len; i++)
    pads->pdata[i] = begin_talking(pads->pdata[i]);
  uint8_t packet[12 + PAYLOAD] = {0x80, [11] = 7};
  for (int i = 0; i < PAYLOAD; i++)
    packet[12 + i] = (uint8_t)g_random_int();
  /* It stands for many machines, so the receiver's threads must not slow it down. */
  if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) < 0)
    g_printerr("The sender has no real-time priority, and may fall behind.\n");
  g_usleep(G_USEC_PER_SEC);
  g_assert_cmpint(write(ready, "", 1), ==, 1);
  int64_t senders = pads->len;
  SvTime start = read_clock(CLOCK_MONOTONIC);
  for (int64_t sent = 0; sent < senders * RATE * (WARM_UP_S + MEASURED_S + 5); sent++) {
    SvTime due = start + sent * 1000 / RATE / senders * SV_MS;
    if (due > read_clock(CLOCK_MONOTONIC))
      clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                      &(struct timespec){due / SV_SECOND, due % SV_SECOND}, NULL);
    sv_put16(packet + 2, sent / senders);
    sv_put32(packet + 4, sent / senders * PAYLOAD);
    gst_pad_chain(pads->pdata[sent % senders], gst_buffer_new_memdup(packet, sizeof packet));
  }
}

static double status_field(const char *name) {
  g_autofree char *status = NULL;
  g_file_get_contents("/proc/self/status", &status, NULL, NULL);
  return g_ascii_strtod(strstr(status, name) + strlen(name), NULL);
}

static Usage usage_so_far(const Plan *plan, const GPtrArray *playouts) {
  Usage usage = {.threads = status_field("Threads:"), .memory_kib = status_field("VmRSS:")};
  for (guint i = 0; playouts && i < playouts->len; i++) {
    g_autoptr(GstStructure) stats = NULL;
    guint64 received = 0, late = 0;
    g_object_get(playouts->pdata[i], "stats", &stats, NULL);
    gst_structure_get_uint64(
        stats, (const char *[]){"received", "num-pushed", "rendered"}[plan->stack], &received);
    gst_structure_get_uint64(stats, plan->stack == OURS ? "late" : "num-late", &late);
    usage.received += (double)received;
    usage.late += (double)late;
  }
  usage.cpu_us = (double)read_clock(CLOCK_PROCESS_CPUTIME_ID) / SV_US;
  return usage;
}

static pid_t fork_with_gstreamer(void) {
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    gst_init(NULL, NULL);
    sv_register_elements(NULL);
  }
  return child;
}

static void run_receiver(const Plan *plan, int to_parent, int sender_ready) {
  Usage empty = usage_so_far(plan, NULL);
  g_autoptr(GPtrArray) playouts = start_streams(plan, FALSE, "playout");
  char byte;
  g_assert_cmpint(write(to_parent, "", 1), ==, 1);
  g_assert_cmpint(read(sender_ready, &byte, 1), ==, 1);
  g_usleep(WARM_UP_S * G_USEC_PER_SEC);
  Usage before = usage_so_far(plan, playouts);
  g_usleep(MEASURED_S * G_USEC_PER_SEC);
  Usage after = usage_so_far(plan, playouts);
  double received = after.received - before.received;
  Usage each = {.cpu_us = (after.cpu_us - before.cpu_us) / received,
                .received = received / plan->streams / MEASURED_S,
                .late = (after.late - before.late) / received,
                .threads = (after.threads - empty.threads) / plan->streams,
                .memory_kib = (after.memory_kib - empty.memory_kib) / plan->streams};
  g_assert_cmpint(write(to_parent, &each, sizeof each), ==, sizeof each);
}

static Usage measure(Plan *plan, Stack stack) {
  int results[2], ready[2];
  char byte;
  Usage usage;
  plan->stack = stack;
  find_ports(plan);
  g_assert_true(pipe(results) == 0 && pipe(ready) == 0);
  pid_t children[2] = {fork_with_gstreamer()};
  if (children[0] == 0) {
    run_receiver(plan, results[1], ready[0]);
    _exit(0);
  }
  close(results[1]);
  g_assert_cmpint(read(results[0], &byte, 1), ==, 1);
  if ((children[1] = fork_with_gstreamer()) == 0) {
    run_sender(plan, ready[1]);
    _exit(0);
  }
  g_assert_cmpint(read(results[0], &usage, sizeof usage), ==, sizeof usage);
  for (int i = 0; i < 2; i++) {
    kill(children[i], SIGKILL);
    waitpid(children[i], NULL, 0);
    close(ready[i]);
  }
  close(results[0]);
  g_print("%7d %-5s %9.1f %9.1f %8.3f %8.2f %8.0f\n", plan->streams,
          (const char *[]){"ours", "stock", "bare"}[stack], usage.received, usage.cpu_us,
          100 * usage.late, usage.threads, usage.memory_kib);
  return usage;
}

int main(int argc, char **argv) {
  static Plan plan;
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (int i = 0; i < 64; i++)
    plan.key[i] = "0123456789abcdef"[g_random_int_range(0, 16)];
  char **counts = argc > 1 ? argv + 1 : (char *[]){"50", "500", NULL};
  g_print("streams       packets/s us/packet   late %%  threads      KiB\n");
  for (; *counts; counts++) {
    plan.streams = (int)CLAMP(g_ascii_strtoll(*counts, NULL, 10), 1, MOST_STREAMS);
    Usage ours = measure(&plan, OURS), stock = measure(&plan, STOCK);
    measure(&plan, BARE);
    g_print("%7d ratio %19.2f %17.2f %8.2f\n", plan.streams, ours.cpu_us / stock.cpu_us,
            ours.threads / stock.threads, ours.memory_kib / stock.memory_kib);
  }
  return 0;
}
