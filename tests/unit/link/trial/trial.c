#include "unit/link/trial/trial.h"

#include "core/rtp.h"
#include "link/endpoint/endpoint.h"
#include "link/rate/frames.h"
#include "link/stream/padding.h"
#include "sim/keys.h"

#define CAPS "application/x-rtp, clock-rate=(int)48000, encoding-name=(string)OPUS"
enum { CLOCK_RATE = 48000, PAYLOAD_TYPE = 96, USUAL_FRAME_MS = 20, MOST_PAYLOAD = 1300 };
/* On the wire, media that goes by the other port has this for its traffic class. */
enum { OTHER_PORT = 1 };

typedef struct {
  SvCredentials credentials;
  SvEndpoint *endpoint;
  SvPeer *peer;
  SvAddress address;
  Wire *wire; /* away from it */
  double pace;
  bool talks;
  SvRateSettings rates;
  SvRateLaw law;
  int frames, next_packet_ms, captured_ms;
  uint16_t sequence;
} End;

typedef struct {
  const Trial *trial;
  Outcome *outcome;
  SvSuite suite;
  End ends[2]; /* the caller first */
  int now_ms;
  SvVoice voice;
  SvTime next_block;
  GHashTable *heard;
} Call;

static SvTime clock_of(const Call *call, const End *end) {
  return (SvTime)((double)call->now_ms * SV_MS * end->pace);
}

static int frame_ms(const Call *call, const End *end) {
  return call->trial->frame_ms ? call->trial->frame_ms : end->frames * USUAL_FRAME_MS;
}

static void follow(Call *call, End *end, SvReport report) {
  SvFraming framing = {USUAL_FRAME_MS * SV_MS, end->rates.overhead, end->rates.max_bitrate,
                       !call->trial->fixed_rate};
  end->frames = sv_frames_per_packet(framing, end->frames, report.room);
  report.packet_rate = 1000.0 / frame_ms(call, end);
  sv_rate_law_report(&end->law, &end->rates, clock_of(call, end), &report);
}

static void hear(Call *call, const End *end, const SvPacket *plain, SvArrival arrival) {
  if (end != &call->ends[1])
    return;
  int spoken_ms = (int)(sv_get32(plain->data + 4) / (CLOCK_RATE / 1000));
  Spoken *second = &call->outcome->spoken[spoken_ms / 1000];
  bool first = g_hash_table_add(call->heard, GINT_TO_POINTER(spoken_ms + 1));
  second->heard += first;
  second->heard_twice += !first;
  if (arrival.repaired && second->repaired++ == 0)
    second->first_repair_ms = call->now_ms - spoken_ms;
  second->slowest_ms = MAX(second->slowest_ms, call->now_ms - spoken_ms);
  if (call->trial->plays)
    sv_intake_push(&call->voice.intake, plain->data, plain->size, arrival, NULL);
}

static void drain(Call *call, End *end) {
  for (SvEvent *event; (event = sv_endpoint_next_event(end->endpoint)); sv_event_free(event)) {
    if (event->kind == SV_EVENT_REPORT)
      follow(call, end, event->report);
    else if (event->kind == SV_EVENT_PACKET)
      hear(call, end, &event->packet.plain, event->packet.opened.arrival);
    else if (event->kind == SV_EVENT_NOTICE && end == call->ends)
      call->outcome->notices[event->notice.kind]++;
    else if (event->kind == SV_EVENT_LOG && end == call->ends)
      g_printerr("%7.3f %s\n", call->now_ms / 1000.0, (const char *)event->data);
  }
  for (SvDatagram *datagram; (datagram = sv_endpoint_next_datagram(end->endpoint));)
    wire_send(end->wire, datagram, call->now_ms);
}

static void settle(Call *call, End *end) {
  drain(call, end);
  for (int ticks = 0; sv_endpoint_deadline(end->endpoint) <= clock_of(call, end); ticks++) {
    g_assert_cmpint(ticks, <, 4);
    sv_endpoint_tick(end->endpoint, clock_of(call, end));
    drain(call, end);
  }
}

/* Zeros, after the first byte of Opus that has this much wideband speech. */
static size_t encode_nothing(int duration_ms, unsigned bitrate, uint8_t *payload) {
  payload[0] = (uint8_t)((8 + duration_ms / USUAL_FRAME_MS) << 3);
  return bitrate * duration_ms / 8000;
}

static void send_by_other_port(Call *call, End *end, const SvPacket *packet) {
  SvDatagram *datagram = g_malloc0(sizeof *datagram + packet->size);
  datagram->traffic_class = OTHER_PORT;
  datagram->size = packet->size;
  memcpy(datagram->data, packet->data, packet->size);
  wire_send(end->wire, datagram, call->now_ms);
}

static void speak(Call *call, End *end) {
  const Trial *trial = call->trial;
  uint8_t room[SV_MAX_GROWTH + MOST_PAYLOAD] = {0}, *rtp = room + call->suite.cipher->head_room;
  uint8_t *payload = rtp + SV_RTP_FIXED_HEADER;
  int duration = call->now_ms - end->captured_ms;
  sv_put16(rtp, 0x8000 | PAYLOAD_TYPE);
  sv_put16(rtp + 2, end->sequence++);
  sv_put32(rtp + 4, (uint32_t)end->captured_ms * (CLOCK_RATE / 1000));
  size_t size = trial->encode && end == call->ends
                    ? trial->encode(trial->user, duration, end->law.bitrate,
                                    sv_rate_law_loss(&end->law), payload)
                    : encode_nothing(duration, end->law.bitrate, payload);
  SvPacket packet = {rtp, SV_RTP_FIXED_HEADER + size};
  SvTime now = clock_of(call, end);
  if (sv_sender_seal(sv_peer_sender(end->peer, 0), &packet, false, now) == SV_SEALED) {
    call->outcome->spoken[end->captured_ms / 1000].packets += end == call->ends;
    if (trial->by_other_port)
      send_by_other_port(call, end, &packet);
    else
      sv_peer_send(end->peer, 0, packet.data, packet.size, -1, now);
  }
  end->captured_ms = call->now_ms;
  end->next_packet_ms = call->now_ms + frame_ms(call, end);
}

static void receive(Call *call, End *end, const End *from, SvDatagram *datagram) {
  SvTime now = clock_of(call, end);
  SvPacket packet = {datagram->data, datagram->size};
  SvOpened opened;
  if (datagram->traffic_class != OTHER_PORT)
    sv_endpoint_receive(end->endpoint, &(SvRoute){.remote = from->address}, packet.data,
                        packet.size, now);
  else if (sv_receiver_open(sv_peer_receiver(end->peer, 0), &packet, now, now, &opened) ==
           SV_OPENED)
    hear(call, end, &packet, opened.arrival);
}

static void play(Call *call) {
  while (call->next_block <= clock_of(call, &call->ends[1])) {
    SvBlock block = sv_voice_render(&call->voice, call->next_block);
    if (call->trial->on_sound && block.samples)
      call->trial->on_sound(call->trial->user, block, call->next_block);
    call->next_block += block.duration;
  }
}

static void step(Call *call) {
  for (int side = 0; side < 2; side++) {
    End *end = &call->ends[side], *other = &call->ends[!side];
    if (end->talks && call->now_ms == end->next_packet_ms)
      speak(call, end);
    settle(call, end);
    wire_step(end->wire, call->now_ms);
    for (SvDatagram *datagram; (datagram = wire_receive(end->wire, call->now_ms));
         g_free(datagram)) {
      receive(call, other, end, datagram);
      settle(call, other);
    }
  }
  if (call->trial->plays)
    play(call);
  Spoken *second = &call->outcome->spoken[call->now_ms / 1000];
  second->bitrate = call->ends[0].law.bitrate;
  second->frame_ms = frame_ms(call, call->ends);
  second->playout_ms = (int)(call->voice.intake.stats.delay / SV_MS);
}

static void fill_random(void *generator, uint8_t *out, size_t size) {
  for (size_t i = 0; i < size; i++)
    out[i] = (uint8_t)g_rand_int(generator);
}

static void start(Call *call, int side, const SvRandom *random) {
  const Trial *trial = call->trial;
  End *end = &call->ends[side];
  SvLinkSettings settings = SV_LINK_DEFAULTS;
  settings.dials = side == 0;
  settings.repair = trial->repair;
  settings.masquerade = trial->masquerade;
  settings.post_quantum = trial->post_quantum ? SV_POST_QUANTUM_AUTO : SV_POST_QUANTUM_OFF;
  *end = (End){.credentials = sim_credentials(
                   trial->broadcast ? &sv_broadcast_keying : &sv_key_file_keying, side),
               .address = {.ip = {0x20, 1, 0x0d, 0xb8, [15] = (uint8_t)(side + 1)}, .port = 5004},
               .wire = wire_new(&trial->path, trial->seed, side,
                                side == 0 ? call->outcome->forth : call->outcome->back),
               .pace = 1 + side * trial->drift_ppm / 1e6,
               .talks = side == 0 || trial->both_talk,
               .rates = sv_rate_defaults,
               .frames = 1,
               .captured_ms = side * g_rand_int_range(random->user, 0, USUAL_FRAME_MS)};
  end->next_packet_ms = end->captured_ms + frame_ms(call, end);
  end->rates.mode = trial->mode;
  end->rates.max_bitrate = trial->bitrate ? trial->bitrate : 32000;
  end->rates.min_bitrate = trial->fixed_rate ? end->rates.max_bitrate : 6000;
  sv_rate_law_adopt(&end->law, &end->rates, 0, end->rates.max_bitrate);
  end->endpoint = sv_endpoint_new(&settings, &end->credentials, random);
  sv_endpoint_set_log_level(end->endpoint,
                            g_getenv("SIM_VERBOSE") ? SV_LOG_DETAIL : SV_LOG_NOTHING);
  end->peer = sv_endpoint_line(end->endpoint);
  sv_receiver_set_suite(sv_peer_receiver(end->peer, 0), &call->suite);
  if (end->talks)
    sv_sender_set_format(sv_peer_sender(end->peer, 0), &call->suite, CAPS,
                         trial->not_rtp ? 0 : CLOCK_RATE,
                         trial->not_rtp ? 0 : SV_FORMAT_REPAIRABLE);
}

void trial_run(const Trial *trial, Outcome *outcome) {
  g_assert_cmpint(sodium_init(), >=, 0);
  g_assert_cmpint(trial->seconds, <=, TRIAL_MOST_SECONDS);
  g_autoptr(GRand) generator = g_rand_new_with_seed(trial->seed);
  g_autoptr(GHashTable) heard = g_hash_table_new(NULL, NULL);
  SvRandom random = {fill_random, generator};
  Call call = {.trial = trial,
               .outcome = outcome,
               .suite = trial->suite ? *trial->suite : sv_suite_default(sv_ciphers[0]),
               .heard = heard};
  *outcome = (Outcome){0};
  sv_voice_init(&call.voice);
  sv_payloads_name(&call.voice.intake.payloads,
                   &(SvAudioFormat){&sv_opus_decoder, CLOCK_RATE, CLOCK_RATE, 1}, PAYLOAD_TYPE);
  start(&call, 0, &random);
  start(&call, 1, &random);
  sv_peer_set_targets(call.ends[0].peer, &(SvRoute){.remote = call.ends[1].address}, 1, 0);
  for (; call.now_ms < 1000 * trial->seconds; call.now_ms++)
    step(&call);
  outcome->rounds = sv_endpoint_counters(call.ends[0].endpoint)->rounds;
  outcome->playout = sv_intake_stats(&call.voice.intake);
  sv_voice_clear(&call.voice);
  for (End *end = call.ends; end < call.ends + 2; end++) {
    sv_endpoint_free(end->endpoint);
    wire_free(end->wire);
  }
}

Summary trial_summary(const Outcome *outcome, int from, int until) {
  Summary sum = {.least_bitrate = G_MAXUINT};
  double packets = 0, datagrams = 0, seconds = until - from;
  for (int i = from; i < until; i++) {
    const Spoken *spoken = &outcome->spoken[i];
    const Carried *forth = &outcome->forth[i];
    packets += spoken->packets;
    datagrams += forth->datagrams;
    sum.forth_kbps += forth->bytes * 8 / 1000.0 / seconds;
    sum.back_kbps += outcome->back[i].bytes * 8 / 1000.0 / seconds;
    sum.bitrate += spoken->bitrate / seconds;
    sum.lost += spoken->packets - spoken->heard;
    sum.repaired += spoken->repaired;
    sum.heard_twice += spoken->heard_twice;
    sum.overflowed += forth->overflowed;
    sum.long_waits += forth->long_waits;
    sum.longest_queue_ms = MAX(sum.longest_queue_ms, forth->longest_queue_ms);
    sum.slowest_ms = MAX(sum.slowest_ms, spoken->slowest_ms);
    sum.least_bitrate = MIN(sum.least_bitrate, spoken->bitrate);
  }
  sum.lost /= packets;
  sum.repaired /= packets;
  sum.overflowed /= datagrams;
  sum.long_waits /= datagrams;
  return sum;
}
