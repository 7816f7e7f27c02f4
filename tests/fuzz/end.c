#include "fuzz/end.h"

#include <nettle/knuth-lfib.h>

#include "link/broadcast/broadcast.h"
#include "link/call.h"
#include "link/link.h"
#include "sim/keys.h"

#define SPEECH "what the peer says"
#define SPEECH_INTERVAL (100 * SV_MS)
#define LONGEST_RUN (30 * SV_SECOND)

/* The bits of a step's action. */
enum { SEALED = 1, ELSEWHERE = 2, OVER_TCP = 4, LATE = 8, THEN_HANG_UP = 16, THEN_NEW_CAPS = 32 };
enum { MOST_KEYINGS = 8, HANG_UP_TICK = 70 };

struct End {
  SvLink *link;
  SvCredentials credentials;
  SvAddress peer;
  struct knuth_lfib_ctx generator;
  SvRandom random;
  SvTime now, deadline, next_speech;
  uint64_t announcements, heard;
  GQueue inbox, outbox; /* of GByteArray */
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

static void on_send(void *user, const SvAddress *to G_GNUC_UNUSED, const uint8_t *data,
                    size_t size) {
  End *end = user;
  g_assert_cmpuint(size, <=, SV_MAX_CONTROL);
  if (end->keeps_outbox)
    g_queue_push_tail(&end->outbox, fuzz_seed_new(data, size));
}

static void on_notice(void *user G_GNUC_UNUSED, const SvNotice *notice) {
  fuzz_assert_printable(notice->text);
}

static bool on_media(void *user, int stream, const uint8_t *data, size_t size) {
  if (stream == 0)
    g_queue_push_tail(&((End *)user)->inbox, fuzz_seed_new(data, size));
  return stream == 0;
}

static void on_ended(void *user G_GNUC_UNUSED, int stream) {
  g_assert_cmpint(stream, <, SV_MAX_STREAMS);
}

static void tick(End *end) {
  end->deadline = sv_link_tick(end->link, end->now);
  g_assert_cmpint(end->deadline, >, end->now);
}

static void set_caps(End *end, const char *caps) {
  SvSuite suite = sv_suite_default(sv_ciphers[0]);
  sv_sender_set_format(sv_link_sender(end->link, 0), &suite, caps, 8000);
}

End *end_new(uint8_t setup) {
  static SvCredentials credentials[MOST_KEYINGS][2];
  int keying = keying_of(setup), party = setup & END_DIALS;
  if (!credentials[keying][party].keying)
    credentials[keying][party] = sim_credentials(sim_keyings[keying], party);
  End *end = g_new(End, 1);
  *end = (End){.credentials = credentials[keying][party],
               .peer = {.ip = {0x20, 1, 0x0d, 0xb8, [15] = 1 + party}, .port = 5004},
               .random = {fill, &end->generator}};
  knuth_lfib_init(&end->generator, party);
  SvLinkSettings settings = SV_LINK_DEFAULTS;
  settings.rekey_interval = 300 * SV_MS;
  settings.dials = setup & END_DIALS;
  settings.control_cipher = setup & END_BLOWFISH ? SV_CONTROL_BLOWFISH : settings.control_cipher;
  settings.masquerade = setup & END_MASQUERADE;
  settings.cell_size = SV_MIN_CELL;
  SvHost host = {end, &end->random, on_send, on_notice, on_media, .ended = on_ended};
  end->link = sv_link_new(&settings, &end->credentials, &host);
  SvSuite suite = sv_suite_default(sv_ciphers[0]);
  sv_receiver_set_suite(sv_link_receiver(end->link, 0), &suite);
  set_caps(end, "application/x-rtp");
  if (settings.dials)
    sv_link_set_peer(end->link, &end->peer, 1, 0);
  return end;
}

void end_free(End *end) {
  sv_link_free(end->link, end->now);
  while (!g_queue_is_empty(&end->outbox))
    g_byte_array_unref(g_queue_pop_head(&end->outbox));
  g_free(end);
}

bool end_is_secured(End *end) {
  return sv_link_status(end->link)->state == SV_LINK_SECURED;
}

static void speak(End *end) {
  uint8_t room[256], *data = room + sv_ciphers[0]->head_room;
  uint16_t number = end->now / SPEECH_INTERVAL;
  SvPacket packet = {data, fuzz_rtp(data, 0, number, number * 800, SPEECH, sizeof SPEECH)};
  end->next_speech += SPEECH_INTERVAL;
  if (sv_sender_seal(sv_link_sender(end->link, 0), &packet, false) == SV_SEALED &&
      sv_link_route_media(end->link, 0, packet.data, packet.size, end->now))
    on_send(end, NULL, packet.data, packet.size);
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

static void receive(End *end, const SvAddress *from, const uint8_t *data, size_t size) {
  sv_link_receive(end->link, from, data, size, end->now);
  while (!g_queue_is_empty(&end->inbox)) {
    g_autoptr(GByteArray) sealed = g_queue_pop_head(&end->inbox);
    SvPacket packet = {sealed->data, sealed->len};
    uint64_t counter;
    if (sv_receiver_open(sv_link_receiver(end->link, 0), &packet, end->now, &counter) != SV_OPENED)
      continue;
    g_assert_cmpmem(packet.data + 12, packet.size - 12, SPEECH, sizeof SPEECH);
    end->heard++;
  }
  tick(end);
}

/* The step holds a message, and for a broadcast the salt before it. */
static void seal_as_peer(End *end, const FuzzStep *step, SvWriter *out) {
  SvCall *call = sv_link_call(end->link);
  if (call && call->session) {
    uint64_t counter = call->session->window.next + 1 - (step->action & LATE ? 3 : 0);
    sv_control_seal(&call->session->opening_key, counter % G_MAXUINT32, step->data, step->size,
                    out);
  } else if (!call && step->size >= SV_SALT_SIZE) {
    SvBroadcastKeys keys;
    sv_broadcast_keys_init(&keys, sv_link_context(end->link), step->data);
    sv_header_write(sv_link_context(end->link), SV_DATAGRAM_ANNOUNCE, 0, out);
    sv_write_bytes(out, step->data, SV_SALT_SIZE);
    sv_control_seal(&keys.key, step->action & LATE ? 0 : end->announcements++,
                    step->data + SV_SALT_SIZE, step->size - SV_SALT_SIZE, out);
    sv_broadcast_keys_clear(&keys);
  }
}

static void take_step(End *end, const FuzzStep *step, bool with_keys) {
  SvAddress from = end->peer;
  from.port += step->action & ELSEWHERE ? 1 + step->wait % 64 : 0;
  from.tcp = step->action & OVER_TCP;
  if (with_keys && step->action & SEALED) {
    uint8_t bytes[SV_MAX_CONTROL];
    SvWriter out = sv_writer(bytes, sizeof bytes);
    seal_as_peer(end, step, &out);
    receive(end, &from, bytes, out.size);
  } else {
    receive(end, &from, step->data, step->size);
  }
  if (step->action & THEN_HANG_UP)
    sv_sender_hang_up(sv_link_sender(end->link, 0), end->now);
  if (step->action & THEN_NEW_CAPS)
    set_caps(end, step->wait % 2 ? "application/x-rtp" : "audio/x-opus");
  if (sv_link_context(end->link)->wants_tick)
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
  SvCall *call = sv_link_call(peer->link);
  SvBroadcastKeys keys = {0};
  uint8_t message[SV_MAX_MESSAGE];
  uint64_t counter;
  if (datagram->data[0] != (call ? SV_CONTROL_BYTE : SV_DATAGRAM_ANNOUNCE))
    return false;
  size_t salt = call ? 0 : SV_SALT_SIZE;
  if (!call) {
    g_byte_array_remove_range(datagram, 0, SV_HEADER_SIZE);
    sv_broadcast_keys_init(&keys, sv_link_context(peer->link), datagram->data);
  }
  size_t size = datagram->len - salt;
  g_assert_true(sv_control_open(call ? &call->session->sealing_key : &keys.key,
                                datagram->data + salt, size, message, &counter));
  sv_broadcast_keys_clear(&keys);
  g_byte_array_append(g_byte_array_set_size(datagram, salt), message, size - SV_CONTROL_OVERHEAD);
  return true;
}

void end_record(uint8_t setup, int first, int last, bool opened, GByteArray *script) {
  g_autoptr(End) end = end_new(setup), peer = end_new(setup ^ END_DIALS);
  end->keeps_outbox = peer->keeps_outbox = true;
  for (int now = 0, recorded = first; now < last; now++) {
    if (now == HANG_UP_TICK)
      sv_sender_hang_up(sv_link_sender(peer->link, 0), peer->now);
    advance(end, FUZZ_TICK);
    advance(peer, FUZZ_TICK);
    while (!g_queue_is_empty(&end->outbox)) {
      g_autoptr(GByteArray) datagram = g_queue_pop_head(&end->outbox);
      receive(peer, &peer->peer, datagram->data, datagram->len);
    }
    while (!g_queue_is_empty(&peer->outbox)) {
      g_autoptr(GByteArray) datagram = g_queue_pop_head(&peer->outbox);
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
