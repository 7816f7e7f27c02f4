/* Usage: link-relay SECUREVOICE [CALLS [SECONDS]]
 * Runs the real relay on loopback, and that many calls through it: each end sends 112 bytes every
 * 20 ms. The delay runs from before the send until the kernel has the datagram for the other end.
 * This program takes a core of its own. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "free_port.h"
#include "link/keying/key_text.h"
#include "net/io_loop.h"
#include "net/udp.h"
#include "sim/member.h"

#define FRAME (20 * SV_MS)

enum { PAYLOAD = 112, FIRST_HOST = 0x7f010001, BATCH = SV_UDP_BATCH };

typedef struct {
  SvUdp udp; /* each end is an address of 127/8 on this one socket */
  SvRoute relay;
  SimMember *ends;
  int count, joined;
  GArray *delays;
} Load;

static SvTime on_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * SV_SECOND + time.tv_nsec;
}

static SvDatagram *from_end(const Load *load, int end, size_t size) {
  SvDatagram *datagram = g_malloc0(sizeof *datagram + size);
  *datagram = (SvDatagram){.to = load->relay, .traffic_class = -1, .size = size};
  sv_map_ipv4(datagram->to.local_ip, &(struct in_addr){htonl(FIRST_HOST + end)});
  return datagram;
}

static void send_all(const Load *load, SvDatagram **datagrams, int count) {
  int number;
  sv_udp_send(&load->udp, (const SvDatagram *const *)datagrams, count, &number);
  for (int i = 0; i < count; i++)
    g_free(datagrams[i]);
}

static void take_status(void *user, const SvRoute *from, const uint8_t *data, size_t size) {
  Load *load = user;
  int end = (int)(sv_get32(from->local_ip + 12) - FIRST_HOST);
  load->joined += end == load->joined &&
                  sim_member_take_status(&load->ends[end], data, size) == SV_RELAY_JOINED;
}

static void join_all(Load *load) {
  for (SvTime end = sv_now() + 8 * SV_SECOND; load->joined < load->count;) {
    SvDatagram *join = from_end(load, load->joined, SV_RELAY_SEALED_SIZE);
    sim_member_join(&load->ends[load->joined], join->data);
    send_all(load, &join, 1);
    g_poll(&(GPollFD){load->udp.descriptor, G_IO_IN, 0}, 1, 50);
    sv_udp_receive(&load->udp, take_status, load);
    if (sv_now() > end)
      g_error("only %d ends have joined the relay", load->joined);
  }
}

static void take_deliveries(Load *load) {
  uint8_t buffers[BATCH][SV_RELAY_HEADER_SIZE + PAYLOAD];
  union {
    struct cmsghdr first;
    uint8_t bytes[128];
  } notes[BATCH];
  struct iovec vectors[BATCH];
  struct mmsghdr messages[BATCH];
  for (int i = 0; i < BATCH; i++) {
    vectors[i] = (struct iovec){buffers[i], sizeof buffers[i]};
    messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i],
                                          .msg_iovlen = 1,
                                          .msg_control = &notes[i],
                                          .msg_controllen = sizeof notes[i]};
  }
  int count = recvmmsg(load->udp.descriptor, messages, BATCH, 0, NULL);
  for (int i = 0; i < count; i++) {
    struct timespec arrival;
    memcpy(&arrival, notes[i].bytes + CMSG_LEN(0), sizeof arrival);
    SvTime delay = arrival.tv_sec * SV_SECOND + arrival.tv_nsec -
                   (SvTime)sv_get64(buffers[i] + SV_RELAY_HEADER_SIZE);
    if (buffers[i][0] == SV_RELAY_DELIVER && notes[i].first.cmsg_type == SCM_TIMESTAMPNS)
      g_array_append_val(load->delays, delay);
  }
}

/* The ends take turns, evenly spread over each frame. Returns how many were sent. */
static int64_t talk(Load *load, SvTime length) {
  int64_t sent = 0;
  SvTime start = sv_now();
  for (SvTime passed = 0; passed < length + 10 * FRAME; passed = sv_now() - start) {
    SvDatagram *batch[BATCH];
    int count = 0;
    for (; count < BATCH && sent < MIN(passed, length) * load->count / FRAME; count++, sent++) {
      int end = (int)(sent % load->count);
      batch[count] = from_end(load, end, SV_RELAY_HEADER_SIZE + PAYLOAD + SV_RELAY_TAG_SIZE);
      sv_put64(batch[count]->data + SV_RELAY_HEADER_SIZE, on_clock(CLOCK_REALTIME));
      sim_member_frame(&load->ends[end], load->ends[end ^ 1].id, batch[count]->data, PAYLOAD);
    }
    send_all(load, batch, count);
    take_deliveries(load);
  }
  return sent;
}

static GPid start_relay(const char *program, const uint8_t *key, const char *key_file, guint port) {
  g_autofree char *number = g_strdup_printf("%u", port);
  const char *words[] = {program,      "relay",  "--address",   "127.0.0.1", "--port", number,
                         "--key-file", key_file, "--max-calls", "4096",      NULL};
  g_autoptr(GError) error = NULL;
  GPid pid = 0;
  if (!g_file_set_contents_full(key_file, sv_key_text(SV_SHARED_PREFIX, key).text, -1, 0, 0600,
                                &error) ||
      !g_spawn_async(NULL, (char **)words, NULL,
                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, &pid,
                     &error))
    g_error("%s", error->message);
  return pid;
}

static int compare(const void *one, const void *other) {
  return (*(const SvTime *)one > *(const SvTime *)other) -
         (*(const SvTime *)one < *(const SvTime *)other);
}

static double percentile(const GArray *sorted, double share) {
  return sv_in_ms(g_array_index(sorted, SvTime, (guint)(share * (sorted->len - 1))));
}

static void measure(Load *load, GPid pid, SvTime length) {
  clockid_t relay_s_clock;
  clock_getcpuclockid(pid, &relay_s_clock);
  setsockopt(load->udp.descriptor, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
  talk(load, SV_SECOND);
  g_array_set_size(load->delays, 0);
  SvTime before = on_clock(relay_s_clock);
  int64_t sent = talk(load, length);
  SvTime used = on_clock(relay_s_clock) - before;
  g_assert_cmpuint(load->delays->len, >, 0);
  g_array_sort(load->delays, compare);
  g_print("%d calls: %.0f%% of a core, %.1f us a datagram, %.3f%% lost; delay %.3f ms in the "
          "median, %.3f ms at the 99th percentile\n",
          load->count / 2, 100.0 * (double)used / (double)length,
          (double)used / SV_US / load->delays->len,
          100.0 * (double)(sent - load->delays->len) / (double)sent, percentile(load->delays, 0.5),
          percentile(load->delays, 0.99));
}

int main(int argc, char **argv) {
  guint64 calls = 1000, seconds = 10;
  if (argc < 2 || (argc > 2 && !g_ascii_string_to_unsigned(argv[2], 10, 1, 4096, &calls, NULL)) ||
      (argc > 3 && !g_ascii_string_to_unsigned(argv[3], 10, 1, 120, &seconds, NULL)) ||
      sodium_init() < 0) {
    g_printerr("Usage: %s SECUREVOICE [CALLS [SECONDS]]\n", argv[0]);
    return 2;
  }
  uint8_t key[SV_KEY_SIZE];
  SvRelayKeys keys;
  sv_random_fill(&sv_system_random, key, sizeof key);
  sv_relay_keys_init(&keys, key);
  g_autofree SimMember *ends = g_new(SimMember, 2 * calls);
  g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(SvTime));
  Load load = {.relay.remote.port = (uint16_t)free_port(),
               .ends = ends,
               .count = 2 * (int)calls,
               .delays = delays};
  sv_map_ipv4(load.relay.remote.ip, &(struct in_addr){htonl(INADDR_LOOPBACK)});
  for (int i = 0; i < load.count; i++)
    ends[i] = sim_member(&keys, i, NULL);
  g_assert_true(sv_udp_open(&load.udp, &(SvNetSettings){.address = "0.0.0.0"}, 1, "lo", NULL));
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *key_file = g_build_filename(folder, "relay.key", NULL);
  GPid pid = start_relay(argv[1], key, key_file, load.relay.remote.port);
  join_all(&load);
  g_remove(key_file);
  g_rmdir(folder);
  measure(&load, pid, (SvTime)seconds * SV_SECOND);
  kill(pid, SIGTERM);
  waitpid(pid, NULL, 0);
  return 0;
}
