#include "fuzz/end.h"

#include <nettle/knuth-lfib.h>

#include "link/endpoint/endpoint.h"
#include "link/peer/peer-private.h"
#include "sim/keys.h"

#define SPEECH "what the peer says"
#define SPEECH_INTERVAL (100 * SV_MS)
#define LONGEST_RUN (30 * SV_SECOND)

/* The bits of a step's action. */
enum { SEALED = 1, ELSEWHERE = 2, OVER_TCP = 4, LATE = 8, THEN_HANG_UP = 16, THEN_NEW_CAPS = 32 };
enum { MOST_KEYINGS = 8, HANG_UP_TICK = 70 };

struct End {
  SvEndpoint *endpoint;
  SvPeer *line;
  SvCredentials credentials;
  SvRoute peer;
  struct knuth_lfib_ctx generator;
  SvRandom random;
  SvTime now, deadline, next_speech;
  uint64_t announcements, heard;
  GQueue outbox; /* of GByteArray */
  bool keeps_outbox;
};

int end_setups(void) {
  return (int)g_strv_length((char **)sim_keyings) * END_KEYING;
}

static int keying_of(uint8_t setup) {
  return setup % end_setups() / END_KEYING;
}

bool end_listens(uint8_t setup) {
  return sim_keyings[keying_of(setup)] != &sv_broadcast_keying || !(setup & END_DIALS);
}

static void fill(void *generator, uint8_t *out, size_t size) {
  knuth_lfib_random(generator, size, out);
}

static void take_event(End *end, const SvEvent *event) {
  g_assert_cmpint(event->stream, <, SV_MAX_STREAMS);
  if (event->kind == SV_EVENT_NOTICE || event->kind == SV_EVENT_LOG)
    fuzz_assert_printable((const char *)event->data);
  if (event->kind != SV_EVENT_PACKET)
    return;
  const SvPacket *plain = &event->packet.plain;
  g_assert_cmpmem(plain->data + 12, plain->size - 12, SPEECH, sizeof SPEECH);
  end->heard++;
}

static void drain(End *end) {
  for (SvDatagram *datagram; (datagram = sv_endpoint_next_datagram(end->endpoint));
       g_free(datagram)) {
    g_assert_cmpuint(datagram->size, <=, SV_MAX_CONTROL);
    if (end->keeps_outbox)
      g_queue_push_tail(&end->outbox, fuzz_seed_new(datagram->data, datagram->size));
  }
  for (SvEvent *event; (event = sv_endpoint_next_event(end->endpoint)); sv_event_free(event))
    take_event(end, event);
}

static void tick(End *end) {
  sv_endpoint_tick(end->endpoint, end->now);
  end->deadline = sv_endpoint_deadline(end->endpoint);
  g_assert_cmpint(end->deadline, >, end->now);
  drain(end);
}

static void set_caps(End *end, const char *caps) {
  SvSuite suite = sv_suite_default(sv_ciphers[0]);
  sv_sender_set_format(sv_peer_sender(end->line, 0), &suite, caps, 8000,
                       SV_FORMAT_PADDED | SV_FORMAT_REPAIRABLE);
}

End *end_new(uint8_t setup) {
  static SvCredentials credentials[MOST_KEYINGS][2];
  int keying = keying_of(setup), party = setup & END_DIALS;
  if (!credentials[keying][party].keying)
    credentials[keying][party] = sim_credentials(sim_keyings[keying], party);
  End *end = g_new(End, 1);
  *end = (End){.credentials = credentials[keying][party],
               .peer.remote = {.ip = {0x20, 1, 0x0d, 0xb8, [15] = 1 + party}, .port = 5004},
               .random = {fill, &end->generator}};
  knuth_lfib_init(&end->generator, party);
  SvLinkSettings settings = SV_LINK_DEFAULTS;
  settings.rekey_interval = 300 * SV_MS;
  settings.dials = setup & END_DIALS;
  settings.control_cipher = setup & END_BLOWFISH ? SV_CONTROL_BLOWFISH : settings.control_cipher;
  settings.masquerade = setup & END_MASQUERADE;
  settings.cell_size = SV_MIN_CELL;
  settings.cell_interval = FUZZ_TICK;
  settings.post_quantum = setup & END_BLOWFISH ? SV_POST_QUANTUM_OFF : SV_POST_QUANTUM_AUTO;
  settings.auto_answer = true;
  settings.repair = setup & END_BLOWFISH ? SV_REPAIR_AHEAD : SV_REPAIR_AUTO;
  end->endpoint = sv_endpoint_new(&settings, &end->credentials, &end->random);
  end->line = sv_endpoint_line(end->endpoint);
  sv_endpoint_set_log_level(end->endpoint, SV_LOG_PACKET);
  SvSuite suite = sv_suite_default(sv_ciphers[0]);
  sv_receiver_set_suite(sv_peer_receiver(end->line, 0), &suite);
  set_caps(end, "application/x-rtp");
  if (settings.dials)
    sv_peer_set_targets(end->line, &end->peer, 1, 0);
  return end;
}

void end_free(End *end) {
  sv_endpoint_free(end->endpoint);
  while (!g_queue_is_empty(&end->outbox))
    g_byte_array_unref(g_queue_pop_head(&end->outbox));
  g_free(end);
}

bool end_is_secured(End *end) {
  return sv_peer_status(end->line)->state == SV_LINK_SECURED;
}

static void speak(End *end) {
  uint8_t room[256], *data = room + sv_ciphers[0]->head_room;
  uint16_t number = end->now / SPEECH_INTERVAL;
  SvPacket packet = {data, fuzz_rtp(data, 0, number, number * 800, SPEECH, sizeof SPEECH)};
  end->next_speech += SPEECH_INTERVAL;
  if (sv_sender_seal(sv_peer_sender(end->line, 0), &packet, false, end->now) == SV_SEALED)
    sv_peer_send(end->line, 0, packet.data, packet.size, -1, end->now);
}

static void advance(End *end, SvTime wait) {
  SvTime until = end->now + wait;
  while (MIN(end->deadline, end->next_speech) <= until) {
    end->now = MIN(end->deadline, end->next_speech);
    if (end->now == end->next_speech)
      speak(end);
    tick(end);
  }
  end->now = until;
}

static void receive(End *end, const SvRoute *from, const uint8_t *data, size_t size) {
  sv_endpoint_receive(end->endpoint, from, data, size, end->now);
  tick(end);
}

static bool is_broadcast(const End *end) {
  return end->credentials.keying == &sv_broadcast_keying;
}

/* The step holds a bundle without its tag, or a message, which in a broadcast follows the salt. */
static void seal_as_peer(End *end, const FuzzStep *step, SvWriter *out) {
  SvSession *session = end->line->session;
  const uint8_t *bundle_key = session               ? sv_session_bundle_key(session, false)
                              : end->line->listener ? sv_listener_bundle_key(end->line->listener)
                                                    : NULL;
  if (bundle_key && step->size > 0 && step->data[0] == SV_BUNDLE_BYTE) {
    uint8_t tag[crypto_shorthash_BYTES];
    crypto_shorthash(tag, step->data, step->size, bundle_key);
    sv_write_bytes(out, step->data, step->size);
    sv_write_bytes(out, tag, sizeof tag);
  } else if (session) {
    uint64_t counter = session->window.next + 1 - (step->action & LATE ? 3 : 0);
    sv_control_seal(&session->opening_key, counter % G_MAXUINT32, step->data, step->size, out);
  } else if (is_broadcast(end) && step->size >= SV_SALT_SIZE) {
    SvBroadcastKeys keys;
    sv_broadcast_keys_init(&keys, end->line->local, step->data);
    sv_header_write(end->line->local, SV_DATAGRAM_ANNOUNCE, 0, out);
    sv_write_bytes(out, step->data, SV_SALT_SIZE);
    sv_control_seal(&keys.key, step->action & LATE ? 0 : end->announcements++,
                    step->data + SV_SALT_SIZE, step->size - SV_SALT_SIZE, out);
    sv_broadcast_keys_clear(&keys);
  }
}

static void take_step(End *end, const FuzzStep *step, bool with_keys) {
  SvRoute from = end->peer;
  from.remote.port += step->action & ELSEWHERE ? 1 + step->wait % 64 : 0;
  from.transport = step->action & OVER_TCP ? SV_TCP : SV_UDP;
  if (with_keys && step->action & SEALED) {
    uint8_t bytes[SV_MAX_CONTROL];
    SvWriter out = sv_writer(bytes, sizeof bytes);
    seal_as_peer(end, step, &out);
    receive(end, &from, bytes, out.size);
  } else {
    receive(end, &from, step->data, step->size);
  }
  if (step->action & THEN_HANG_UP)
    sv_sender_hang_up(sv_peer_sender(end->line, 0), end->now);
  if (step->action & THEN_NEW_CAPS)
    set_caps(end, step->wait % 2 ? "application/x-rtp" : "audio/x-opus");
  tick(end);
}

void end_play(End *end, SvReader script, bool with_keys) {
  g_auto(FuzzStep) step = {0};
  while (fuzz_next_step(&script, &step) && end->now < LONGEST_RUN) {
    advance(end, fuzz_wait(&step));
    take_step(end, &step, with_keys);
  }
}

/* Turns a datagram that `peer` has sealed into what seal_as_peer takes. */
static bool open_own(End *peer, GByteArray *datagram) {
  bool call = !is_broadcast(peer);
  SvBroadcastKeys keys = {0};
  uint8_t message[SV_MAX_MESSAGE];
  uint64_t counter;
  if (datagram->data[0] == SV_BUNDLE_BYTE)
    return g_byte_array_set_size(datagram, datagram->len - crypto_shorthash_BYTES);
  if (datagram->data[0] != (call ? SV_CONTROL_BYTE : SV_DATAGRAM_ANNOUNCE))
    return false;
  size_t salt = call ? 0 : SV_SALT_SIZE;
  if (!call) {
    g_byte_array_remove_range(datagram, 0, SV_HEADER_SIZE);
    sv_broadcast_keys_init(&keys, peer->line->local, datagram->data);
  }
  size_t size = datagram->len - salt;
  g_assert_true(sv_control_open(call ? &peer->line->session->sealing_key : &keys.key,
                                datagram->data + salt, size, message, &counter));
  sv_broadcast_keys_clear(&keys);
  g_byte_array_append(g_byte_array_set_size(datagram, salt), message, size - SV_CONTROL_OVERHEAD);
  return true;
}

/* So that the seeds have receipts and repairs in them. */
static bool is_lost(const GByteArray *datagram, int tick) {
  return datagram->data[0] >= 0x40 && tick >= HANG_UP_TICK / 4 && tick < HANG_UP_TICK / 2;
}

void end_record(uint8_t setup, int first, int last, bool opened, GByteArray *script) {
  g_autoptr(End) end = end_new(setup), peer = end_new(setup ^ END_DIALS);
  end->keeps_outbox = peer->keeps_outbox = true;
  for (int now = 0, recorded = first; now < last; now++) {
    if (now == HANG_UP_TICK)
      sv_sender_hang_up(sv_peer_sender(peer->line, 0), peer->now);
    advance(end, FUZZ_TICK);
    advance(peer, FUZZ_TICK);
    while (!g_queue_is_empty(&end->outbox)) {
      g_autoptr(GByteArray) datagram = g_queue_pop_head(&end->outbox);
      if (!is_lost(datagram, now))
        receive(peer, &peer->peer, datagram->data, datagram->len);
    }
    while (!g_queue_is_empty(&peer->outbox)) {
      g_autoptr(GByteArray) datagram = g_queue_pop_head(&peer->outbox);
      if (is_lost(datagram, now))
        continue;
      uint8_t action = opened && open_own(peer, datagram) ? SEALED : 0;
      take_step(end, &(FuzzStep){action, 0, datagram->data, datagram->len}, true);
      if (now >= first)
        fuzz_seed_add(script, action, now + 1 - recorded, datagram->data, datagram->len);
      recorded = MAX(recorded, now + 1);
    }
    if (now + 1 == last && now >= first)
      fuzz_seed_add(script, 0, last - recorded, NULL, 0);
  }
  g_assert_true(last < HANG_UP_TICK || end->heard > 0);
}
