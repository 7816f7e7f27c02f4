#include "link/session/session.h"

#include "core/vault.h"

/* Nobody acks a goodbye, and without it the line is held for a peer that has gone. */
enum { GOODBYES = 3, NEAR_COUNTERS = 256 };

/* 0 is from the initiator to the responder. */
static uint8_t direction_of(const SvSession *session, bool sending) {
  return session->initiator != sending;
}

static void start_direction(SvSession *session, const uint8_t *master, bool sending) {
  uint8_t direction = direction_of(session, sending), key[SV_KEY_SIZE], id[4];
  sv_expand(key, sizeof key, session->link_key, "control", &direction, 1);
  sv_control_key_init(sending ? &session->sealing_key : &session->opening_key,
                      session->local->settings.control_cipher, key);
  sv_expand(id, sizeof id, session->link_key, "link id", &direction, 1);
  session->link_ids[direction] = sv_get32(id);
  sv_expand(session->bundle_keys[direction], SV_BUNDLE_KEY_SIZE, session->link_key, "bundle",
            &direction, 1);
  for (uint8_t stream = 0; stream < SV_MAX_STREAMS; stream++)
    sv_expand(session->first_secrets[direction][stream], SV_KEY_SIZE, master, "epoch 0",
              (uint8_t[]){direction, stream}, 2);
  sv_wipe(&key);
}

SvSession *sv_session_new(SvLocal *local, SvNotifier *notifier, const SvAgreement *agreement,
                          SvTime now) {
  SvSession *session = sv_vault_new(SvSession);
  *session = (SvSession){.local = local,
                         .notifier = notifier,
                         .initiator = agreement->initiator,
                         .greeting = agreement->greeting,
                         .peer = agreement->peer,
                         .started = now,
                         .last_sent = SV_LONG_AGO,
                         .next_cell = now};
  sv_paths_init(&session->paths, &agreement->route, agreement->initiator, agreement->round_trip);
  sv_punching_init(&session->punching);
  sv_expand(session->link_key, SV_KEY_SIZE, agreement->master, "link key", NULL, 0);
  memcpy(session->id, agreement->session_id, sizeof session->id);
  start_direction(session, agreement->master, true);
  start_direction(session, agreement->master, false);
  sv_cell_packer_init(&session->packer, local->settings.cell_size - SV_CONTROL_OVERHEAD - 1);
  return session;
}

void sv_session_free(SvSession *session) {
  sv_control_key_clear(&session->sealing_key);
  sv_control_key_clear(&session->opening_key);
  sv_cell_packer_clear(&session->packer);
  sv_cell_unpacker_clear(&session->unpacker);
  sv_paths_clear(&session->paths);
  sv_vault_free(session);
}

static void mix(uint8_t key[SV_KEY_SIZE], const uint8_t secret[SV_KEY_SIZE]) {
  uint8_t mixed[SV_KEY_SIZE];
  sv_extract(mixed, key, secret, SV_KEY_SIZE);
  memcpy(key, mixed, SV_KEY_SIZE);
  sv_wipe(&mixed);
}

void sv_session_mix(SvSession *session, const uint8_t secret[SV_KEY_SIZE], SvTime now) {
  mix(session->link_key, secret);
  for (int direction = 0; direction < 2; direction++)
    for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
      mix(session->first_secrets[direction][stream], secret);
  session->started = now;
}

static void seal(SvSession *session, const SvMessage *message, SvWriter *out) {
  sv_control_seal(&session->sealing_key, session->counter++, message->bytes, message->out.size,
                  out);
}

SvDatagram *sv_session_send_by(SvSession *session, const SvRoute *to, const SvMessage *message) {
  SvDatagram *datagram =
      sv_outbox_add_datagram(&session->local->outbox, to, message->out.size + SV_CONTROL_OVERHEAD);
  SvWriter out = sv_writer(datagram->data, datagram->size);
  int path = sv_paths_find(&session->paths, to);
  seal(session, message, &out);
  if (path >= 0)
    session->paths.all[path].sent++;
  return datagram;
}

/* The same bytes go by each, so that the peer knows them for copies. */
static void spread(SvSession *session, const uint8_t *data, size_t size, int traffic_class) {
  SV_FOR_EACH_PATH (path, &session->paths) {
    if (!path->carries)
      continue;
    SvDatagram *datagram = sv_outbox_add_datagram(&session->local->outbox, &path->route, size);
    memcpy(datagram->data, data, size);
    datagram->traffic_class = traffic_class;
    path->sent++;
  }
}

static void seal_and_spread(SvSession *session, const SvMessage *message) {
  uint8_t bytes[SV_MAX_CONTROL];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  seal(session, message, &out);
  spread(session, bytes, out.size, -1);
}

void sv_session_send(SvSession *session, const SvMessage *message, SvTime now) {
  g_return_if_fail(!message->out.failed);
  if (session->local->settings.masquerade) {
    sv_cell_packer_add(&session->packer, SV_LANE_CONTROL, message->bytes, message->out.size);
    return;
  }
  seal_and_spread(session, message);
  session->last_sent = now;
}

bool sv_session_send_media(SvSession *session, const uint8_t *data, size_t size, int traffic_class,
                           SvTime now) {
  SvLocal *local = session->local;
  if (session->paths.count == 0)
    return false;
  if (!local->settings.masquerade) {
    spread(session, data, size, traffic_class);
    return true;
  }
  if (sv_cell_packer_add(&session->packer, SV_LANE_MEDIA, data, size))
    return true;
  local->counters.cell_overflows++;
  sv_notify(session->notifier, SV_NOTICE_CELL_OVERFLOW, now,
            "Media is dropped because it is more than the masquerade carries. Raise "
            "masquerade-size, or lower masquerade-interval or the bitrate.");
  return false;
}

size_t sv_session_media_room(const SvSession *session) {
  return session->local->settings.masquerade ? sv_cell_packer_spare(&session->packer) : SIZE_MAX;
}

const uint8_t *sv_session_bundle_key(const SvSession *session, bool sending) {
  return session->bundle_keys[direction_of(session, sending)];
}

static void send_cell(SvSession *session) {
  SvMessage cell;
  sv_cell_packer_fill(&session->packer, sv_message_start(&cell, SV_MESSAGE_CELL, -1));
  seal_and_spread(session, &cell);
}

SvTime sv_session_tick(SvSession *session, SvTime now) {
  const SvLinkSettings *settings = &session->local->settings;
  if (settings->masquerade) {
    /* Slots missed in a stall are skipped: a burst would not be a constant rate. */
    if (now >= session->next_cell) {
      send_cell(session);
      session->next_cell +=
          ((now - session->next_cell) / settings->cell_interval + 1) * settings->cell_interval;
    }
    return session->next_cell;
  }
  if (now - session->last_sent >= settings->heartbeat_interval) {
    SvMessage heartbeat;
    /* As large as the challenge that it may earn. */
    sv_write64(sv_message_start(&heartbeat, SV_MESSAGE_HEARTBEAT, -1), 0);
    sv_session_send(session, &heartbeat, now);
  }
  return session->last_sent + settings->heartbeat_interval;
}

void sv_session_say_bye(SvSession *session, SvCause cause, SvTime now) {
  SvMessage bye;
  sv_write8(sv_message_start(&bye, SV_MESSAGE_BYE, -1), cause);
  for (int i = 0; i < GOODBYES; i++) {
    sv_session_send(session, &bye, now);
    if (session->local->settings.masquerade)
      send_cell(session);
  }
}

static void send_nonce(SvSession *session, SvMessageType type, const SvRoute *to,
                       const uint8_t *nonce) {
  SvMessage message;
  sv_write_bytes(sv_message_start(&message, type, -1), nonce, SV_NONCE_SIZE);
  sv_session_send_by(session, to, &message);
}

bool sv_session_may_open(const SvSession *session, const uint8_t *datagram, size_t size) {
  return size > SV_CONTROL_OVERHEAD &&
         sv_get64(datagram + 1) - session->window.next + NEAR_COUNTERS < 2 * NEAR_COUNTERS;
}

size_t sv_session_open(SvSession *session, const SvRoute *from, const uint8_t *datagram,
                       size_t size, uint8_t message[SV_MAX_MESSAGE], bool *newest, SvTime now) {
  uint64_t counter;
  if (from->transport == SV_TCP ||
      !sv_control_open(&session->opening_key, datagram, size, message, &counter) ||
      !sv_replay_is_fresh(&session->window, counter))
    return 0;
  *newest = counter >= session->window.next;
  size -= SV_CONTROL_OVERHEAD;
  sv_replay_mark(&session->window, counter);
  if (sv_paths_have_beacons(&session->paths) || message[0] == SV_MESSAGE_BEACON)
    return size;
  /* A challenge is never larger than what earned it. */
  if (!*newest || sv_paths_hear(&session->paths, from) || size <= SV_NONCE_SIZE ||
      message[0] == SV_MESSAGE_PROOF || message[0] == SV_MESSAGE_CHALLENGE)
    return size;
  const uint8_t *nonce = sv_paths_challenge(&session->paths, from, session->local->random, now);
  if (nonce) {
    SV_LOG(session->notifier, STORY, "challenging a new path, %s", sv_route_text(from).text);
    send_nonce(session, SV_MESSAGE_CHALLENGE, from, nonce);
  }
  return size;
}

void sv_session_take_challenge(SvSession *session, const SvRoute *from, const uint8_t *nonce) {
  send_nonce(session, SV_MESSAGE_PROOF, from, nonce);
}

void sv_session_take_proof(SvSession *session, const SvRoute *from, const uint8_t *nonce,
                           SvTime now) {
  bool had_path = sv_paths_route(&session->paths);
  if (!sv_paths_take_proof(&session->paths, from, nonce))
    return;
  if (had_path)
    sv_notify(session->notifier, SV_NOTICE_MOVED, now, "The peer has moved to %s.",
              sv_route_text(from).text);
  session->last_sent = SV_LONG_AGO;
}

uint32_t sv_session_first_epoch(SvSession *session, bool sending, int stream,
                                uint8_t secret[SV_KEY_SIZE]) {
  uint8_t direction = direction_of(session, sending);
  memcpy(secret, session->first_secrets[direction][stream], SV_KEY_SIZE);
  sv_wipe(&session->first_secrets[direction][stream]);
  return session->link_ids[direction];
}

uint32_t sv_session_next_epoch(const SvSession *session, bool sending, int stream, uint64_t number,
                               const uint8_t shared[SV_KEY_SIZE], const uint8_t *const shares[2],
                               uint8_t secret[SV_KEY_SIZE]) {
  uint8_t direction = direction_of(session, sending);
  uint8_t key[SV_KEY_SIZE], bytes[2 + 8 + 2 * SV_KEY_SIZE];
  SvWriter info = sv_writer(bytes, sizeof bytes);
  sv_write8(&info, direction);
  sv_write8(&info, (uint8_t)stream);
  sv_write64(&info, number);
  sv_write_bytes(&info, shares[0], SV_KEY_SIZE);
  sv_write_bytes(&info, shares[1], SV_KEY_SIZE);
  sv_extract(key, session->link_key, shared, SV_KEY_SIZE);
  sv_expand(secret, SV_KEY_SIZE, key, "epoch", bytes, sizeof bytes);
  sv_wipe(&key);
  return session->link_ids[direction];
}
