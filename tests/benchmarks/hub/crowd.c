/* Many callers in one process, on 127.0.0.1. Each has a socket and keys of its own, and sends what
 * a securecall would: Opus at 32 kbit/s with its level, whether it talks or not. serve.py runs
 * it.
 *
 * Usage: hub-crowd SPEECH TALKERS sealed CALLERS KEY-FILE PORT
 *        hub-crowd SPEECH TALKERS plain PORT...
 * SPEECH is raw 16-bit sound at 48 kHz. Caller N has the port 20000 + N. It prints "all hear" each
 * time that this becomes true. For each line of input it prints its counts and starts them again,
 * and it ends with its input. */
#include <math.h>
#include <opus.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/input.h"
#include "core/rtp.h"
#include "link/endpoint/endpoint.h"
#include "link/keying/secrets.h"
#include "net/io_loop.h"
#include "net/sockaddr.h"
#include "playout/level.h"

enum { FIRST_PORT = 20000, TYPE = 96, RATE = 48000, LENGTH = 960, BYTES = 80, BATCH = 8 };
enum { ROOM_NOISE = 40, NOISE_FRAMES = 250 }; /* about -63 dB */
#define FRAME (20 * SV_MS)
#define LONGEST_RUN (3600 * SV_SECOND)
#define CAPS                                                                                       \
  "application/x-rtp, media=(string)audio, clock-rate=(int)48000, encoding-name=(string)OPUS, "    \
  "payload=(int)96"

typedef struct {
  uint8_t level, bytes[BYTES];
} Frame;

typedef struct {
  SvRoute hub;
  SvEndpoint *endpoint; /* NULL for plain RTP */
  const GArray *frames;
  int socket;
  uint32_t sent;
  SvTime heard_at;
  uint32_t ssrc, timestamp;
  SvTime due; /* when that timestamp would have come, had it been as quick as the quickest */
} Caller;

static SvSuite suite;
static struct { uint64_t on_time, late; } counts;

static GArray *encode(const int16_t *samples, size_t length) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(Frame));
  OpusEncoder *opus = opus_encoder_create(RATE, 1, OPUS_APPLICATION_VOIP, NULL);
  opus_encoder_ctl(opus, OPUS_SET_VBR(0));
  opus_encoder_ctl(opus, OPUS_SET_BITRATE(BYTES * 8 * RATE / LENGTH));
  opus_encoder_ctl(opus, OPUS_SET_COMPLEXITY(1));
  for (size_t at = 0; at + LENGTH <= length; at += LENGTH) {
    Frame frame = {.level = (uint8_t)lround(-sv_power_in_db(sv_power_of(samples + at, LENGTH)))};
    if (opus_encode(opus, samples + at, LENGTH, frame.bytes, BYTES) == BYTES)
      g_array_append_val(frames, frame);
  }
  opus_encoder_destroy(opus);
  return frames;
}

static GArray *encode_room_noise(void) {
  g_autofree int16_t *noise = g_new(int16_t, (size_t)NOISE_FRAMES * LENGTH);
  for (int i = 0; i < NOISE_FRAMES * LENGTH; i++)
    noise[i] = (int16_t)g_random_int_range(-ROOM_NOISE, ROOM_NOISE);
  return encode(noise, (size_t)NOISE_FRAMES * LENGTH);
}

static SvAddress loopback(int port) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  return sv_address_from_sockaddr((struct sockaddr *)&address);
}

static int open_socket(int port, const SvAddress *hub) {
  SvAddress own = loopback(port);
  SvSockaddr local, remote;
  socklen_t size = sv_address_to_sockaddr(&own, AF_INET, &local);
  int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0), on = 1;
  sv_address_to_sockaddr(hub, AF_INET, &remote);
  if (setsockopt(descriptor, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) < 0 ||
      bind(descriptor, &local.any, size) < 0 || connect(descriptor, &remote.any, size) < 0)
    g_error("cannot open port %d: %s", port, g_strerror(errno));
  return descriptor;
}

/* A packet is late if it comes a whole frame after its time. `stamp` is the kernel's. */
static void hear(Caller *caller, const uint8_t *packet, size_t size, SvTime stamp, SvTime now) {
  SvRtpHeader header;
  if (!sv_rtp_parse(packet, size, &header))
    return;
  SvTime due = caller->due + (int32_t)(header.timestamp - caller->timestamp) * SV_SECOND / RATE;
  caller->due = header.ssrc == caller->ssrc && caller->due ? MIN(due, stamp) : stamp;
  caller->ssrc = header.ssrc;
  caller->timestamp = header.timestamp;
  caller->heard_at = now;
  *(stamp - caller->due > FRAME ? &counts.late : &counts.on_time) += 1;
}

static void drain(Caller *caller, SvTime stamp, SvTime now) {
  for (SvEvent *event; (event = sv_endpoint_next_event(caller->endpoint)); sv_event_free(event))
    if (event->kind == SV_EVENT_PACKET)
      hear(caller, event->packet.plain.data, event->packet.plain.size, stamp, now);
  for (SvDatagram *out; (out = sv_endpoint_next_datagram(caller->endpoint)); g_free(out))
    send(caller->socket, out->data, out->size, 0);
}

static void receive(Caller *caller, SvTime now) {
  static uint8_t bytes[BATCH][2048];
  _Alignas(struct cmsghdr) uint8_t stamps[BATCH][CMSG_SPACE(sizeof(struct timespec))];
  struct iovec vectors[BATCH];
  struct mmsghdr messages[BATCH];
  for (int i = 0; i < BATCH; i++) {
    vectors[i] = (struct iovec){bytes[i], sizeof bytes[i]};
    messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i],
                                          .msg_iovlen = 1,
                                          .msg_control = stamps[i],
                                          .msg_controllen = sizeof stamps[i]};
  }
  int count = recvmmsg(caller->socket, messages, BATCH, 0, NULL);
  for (int i = 0; i < count; i++) {
    struct timespec time;
    memcpy(&time, CMSG_DATA((struct cmsghdr *)(void *)stamps[i]), sizeof time);
    SvTime stamp = time.tv_sec * SV_SECOND + time.tv_nsec;
    if (!caller->endpoint) {
      hear(caller, bytes[i], messages[i].msg_len, stamp, now);
      continue;
    }
    sv_endpoint_receive(caller->endpoint, &caller->hub, bytes[i], messages[i].msg_len, now);
    drain(caller, stamp, now);
  }
}

static void speak(Caller *caller, SvTime now) {
  uint8_t room[2 * SV_MAX_GROWTH], *start = room + SV_MAX_GROWTH / 2;
  const Frame *frame = &g_array_index(caller->frames, Frame, caller->sent % caller->frames->len);
  SvWriter out = sv_writer(start, SV_MAX_GROWTH);
  sv_rtp_write_header(&out, TYPE, (uint16_t)caller->sent, caller->sent * LENGTH, caller->socket);
  sv_write64(&out, 0);
  sv_rtp_write_level(start, frame->level);
  sv_write_bytes(&out, frame->bytes, BYTES);
  caller->sent++;
  SvPacket packet = {start, out.size};
  if (!caller->endpoint) {
    send(caller->socket, packet.data, packet.size, 0);
    return;
  }
  SvPeer *peer = sv_endpoint_line(caller->endpoint);
  if (sv_sender_seal(sv_peer_sender(peer, 0), &packet, false, now) == SV_SEALED)
    sv_peer_send(peer, 0, packet.data, packet.size, -1, now);
  sv_endpoint_tick(caller->endpoint, now);
  drain(caller, 0, now);
}

static void dial(Caller *caller, SvCredentials *credentials) {
  SvLinkSettings settings = SV_LINK_DEFAULTS;
  settings.dials = settings.persistent = true;
  caller->endpoint = sv_endpoint_new(&settings, credentials, &sv_system_random);
  SvPeer *peer = sv_endpoint_line(caller->endpoint);
  sv_receiver_set_suite(sv_peer_receiver(peer, 0), &suite);
  sv_sender_set_format(sv_peer_sender(peer, 0), &suite, CAPS, RATE, SV_FORMAT_REPAIRABLE);
  sv_peer_set_targets(peer, &caller->hub, 1, sv_now());
}

static bool all_hear(const Caller *callers, int count, SvTime now) {
  for (int i = 0; i < count; i++)
    if (now - callers[i].heard_at > 15 * FRAME)
      return false;
  return true;
}

/* False at the end of the input. */
static bool answer_input(void) {
  char letter;
  if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
    return true;
  if (read(STDIN_FILENO, &letter, 1) != 1)
    return false;
  printf("on time %" G_GUINT64_FORMAT ", late %" G_GUINT64_FORMAT "\n", counts.on_time,
         counts.late);
  counts.on_time = counts.late = 0;
  return true;
}

/* The callers take turns, evenly spread over each frame. */
static void run(Caller *callers, int count) {
  bool heard = false;
  for (SvTime start = sv_now(), end = start + LONGEST_RUN; start < end && answer_input();
       start += FRAME) {
    for (int i = 0; i < count; i++) {
      SvTime wait = start + i * FRAME / count - sv_now();
      if (wait > 0)
        g_usleep(wait / SV_US);
      SvTime now = sv_now();
      receive(&callers[i], now);
      speak(&callers[i], now);
    }
    bool hear_now = all_hear(callers, count, sv_now());
    if (hear_now && !heard)
      puts("all hear");
    heard = hear_now;
  }
}

static int number(const char *text) {
  return (int)g_ascii_strtoll(text, NULL, 10);
}

int main(int argc, char **argv) {
  static SvCredentials credentials;
  static Caller callers[SV_MAX_CALLERS];
  g_autofree char *speech = NULL;
  g_autoptr(SvText) key = NULL;
  gsize size;
  bool sealed = argc == 7 && g_str_equal(argv[3], "sealed"), exposed;
  int count = sealed ? number(argv[4]) : argc - 4;
  if (count < 1 || count > SV_MAX_CALLERS || sodium_init() < 0 ||
      !g_file_get_contents(argv[1], &speech, &size, NULL) || size < RATE ||
      (sealed && !((key = sv_text_read_file(argv[5], SV_MAX_SECRET_FILE, &exposed, NULL)) &&
                   sv_credentials_set_key(&credentials, key, NULL))))
    return 2;
  setvbuf(stdout, NULL, _IOLBF, 0);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){2 * SV_MAX_CALLERS, 2 * SV_MAX_CALLERS});
  sv_suite_parse("boat", &suite);
  g_autoptr(GArray) words = encode((const int16_t *)(void *)speech, size / sizeof(int16_t));
  g_autoptr(GArray) noise = encode_room_noise();
  for (int i = 0; i < count; i++) {
    Caller *caller = &callers[i];
    caller->hub.remote = loopback(number(argv[sealed ? 6 : 4 + i]));
    caller->socket = open_socket(FIRST_PORT + i, &caller->hub.remote);
    caller->frames = i < number(argv[2]) ? words : noise;
    caller->sent = g_random_int_range(0, 1 << 15);
    if (sealed)
      dial(caller, &credentials);
  }
  run(callers, count);
  return 0;
}
