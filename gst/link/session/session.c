#include "link/session/session.h"

#define CHALLENGE_INTERVAL (50 * SV_MS)

SvWriter *sv_message_start(SvMessage *message, SvMessageType type, int stream) {
  message->out = sv_writer(message->bytes, sizeof message->bytes);
  sv_write8(&message->out, type);
  if (stream >= 0)
    sv_write8(&message->out, (uint8_t)stream);
  return &message->out;
}

/* 0 is from the initiator to the responder. */
static uint8_t direction_of(const SvSession *session, bool sending) {
  return session->initiator != sending;
}

static void start_direction(SvSession *session, const uint8_t *master, bool sending) {
  uint8_t direction = direction_of(session, sending), key[SV_KEY_SIZE], id[4];
  sv_expand(key, sizeof key, session->link_key, "control", &direction, 1);
  sv_control_key_init(sending ? &session->sealing_key : &session->opening_key,
                      session->context->settings.control_cipher, key);
  sv_expand(id, sizeof id, session->link_key, "link id", &direction, 1);
  session->link_ids[direction] = sv_get32(id);
  for (uint8_t stream = 0; stream < SV_MAX_STREAMS; stream++)
    sv_expand(session->first_secrets[direction][stream], SV_KEY_SIZE, master, "epoch 0",
              (uint8_t[]){direction, stream}, 2);
  sv_wipe(&key);
}

SvSession *sv_session_new(SvContext *context, const SvAgreement *agreement, SvTime now) {
  SvSession *session = g_new(SvSession, 1);
  *session = (SvSession){.context = context,
                         .initiator = agreement->initiator,
                         .greeting = agreement->greeting,
                         .peer = agreement->peer,
                         .address = agreement->address,
                         .started = now,
                         .last_sent = SV_LONG_AGO,
                         .challenged_at = SV_LONG_AGO,
                         .next_cell = now};
  /* After TCP the responder has no UDP address for its peer until one is proved. */
  if (session->address.tcp && !session->initiator)
    session->address.port = 0;
  session->address.tcp = false;
  sv_expand(session->link_key, SV_KEY_SIZE, agreement->master, "link key", NULL, 0);
  memcpy(session->id, agreement->session_id, sizeof session->id);
  start_direction(session, agreement->master, true);
  start_direction(session, agreement->master, false);
  sv_cell_packer_init(&session->packer, context->settings.cell_size - SV_CONTROL_OVERHEAD - 1);
  return session;
}

void sv_session_free(SvSession *session) {
  sv_control_key_clear(&session->sealing_key);
  sv_control_key_clear(&session->opening_key);
  sv_cell_packer_clear(&session->packer);
  sv_cell_unpacker_clear(&session->unpacker);
  sv_free_secret(session, sizeof *session);
}

/* Only the responder keeps to the address of its own that the peer wrote to. The initiator may
 * roam, and leaves the choice to its routes. */
static void set_address(SvSession *session, const SvAddress *address) {
  session->address = *address;
  if (session->initiator)
    memset(session->address.local_ip, 0, sizeof address->local_ip);
}

static void send_to(SvSession *session, const SvAddress *to, const SvMessage *message) {
  uint8_t bytes[SV_MAX_CONTROL];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_control_seal(&session->sealing_key, session->counter++, message->bytes, message->out.size,
                  &out);
  sv_context_send(session->context, to, &out);
}

void sv_session_send(SvSession *session, const SvMessage *message, SvTime now) {
  g_return_if_fail(!message->out.failed);
  if (session->context->settings.masquerade) {
    sv_cell_packer_add(&session->packer, SV_LANE_CONTROL, message->bytes, message->out.size);
    return;
  }
  send_to(session, &session->address, message);
  session->last_sent = now;
}

static void send_cell(SvSession *session) {
  SvMessage cell;
  sv_cell_packer_fill(&session->packer, sv_message_start(&cell, SV_MESSAGE_CELL, -1));
  send_to(session, &session->address, &cell);
}

SvTime sv_session_tick(SvSession *session, SvTime now) {
  const SvLinkSettings *settings = &session->context->settings;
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

void sv_session_say_bye(SvSession *session, SvTime now) {
  SvMessage bye;
  sv_message_start(&bye, SV_MESSAGE_BYE, -1);
  sv_session_send(session, &bye, now);
  if (session->context->settings.masquerade)
    send_cell(session);
}

static void challenge(SvSession *session, const SvAddress *address, SvTime now) {
  SvMessage message;
  if (now - session->challenged_at < CHALLENGE_INTERVAL)
    return;
  if (!sv_address_equal(&session->challenged, address))
    sv_random_fill(session->context->host.random, session->challenge, sizeof session->challenge);
  session->challenged = *address;
  session->challenged_at = now;
  sv_write_bytes(sv_message_start(&message, SV_MESSAGE_CHALLENGE, -1), session->challenge,
                 sizeof session->challenge);
  send_to(session, address, &message);
}

size_t sv_session_open(SvSession *session, const SvAddress *from, const uint8_t *datagram,
                       size_t size, uint8_t message[SV_MAX_MESSAGE], SvTime now) {
  uint64_t counter;
  if (from->tcp || !sv_control_open(&session->opening_key, datagram, size, message, &counter) ||
      !sv_replay_is_fresh(&session->window, counter))
    return 0;
  bool newest = counter >= session->window.next;
  size -= SV_CONTROL_OVERHEAD;
  sv_replay_mark(&session->window, counter);
  if (!newest)
    return size;
  /* A straggler says nothing about whether its sender is still there. */
  session->context->last_heard = now;
  if (sv_address_equal(from, &session->address))
    set_address(session, from);
  else if (size > sizeof session->challenge && message[0] != SV_MESSAGE_PROOF &&
           message[0] != SV_MESSAGE_CHALLENGE)
    challenge(session, from, now);
  return size;
}

void sv_session_take_challenge(SvSession *session, const SvAddress *from, SvReader *body) {
  SvMessage proof;
  const uint8_t *nonce = sv_read_bytes(body, sizeof session->challenge);
  if (!nonce)
    return;
  sv_write_bytes(sv_message_start(&proof, SV_MESSAGE_PROOF, -1), nonce, sizeof session->challenge);
  send_to(session, from, &proof);
}

void sv_session_take_proof(SvSession *session, const SvAddress *from, SvReader *body, SvTime now) {
  const uint8_t *nonce = sv_read_bytes(body, sizeof session->challenge);
  if (!nonce || !sv_address_equal(from, &session->challenged) ||
      !sv_same_secret(nonce, session->challenge, sizeof session->challenge))
    return;
  if (session->address.port != 0)
    sv_notify(&session->context->notifier, SV_NOTICE_MOVED, now, "The peer has moved to %s.",
              sv_address_text(from).text);
  set_address(session, from);
  session->challenged = (SvAddress){0};
  session->last_sent = SV_LONG_AGO;
}

void sv_session_first_epoch(SvSession *session, bool sending, int stream, SvEpoch *epoch) {
  uint8_t direction = direction_of(session, sending);
  memcpy(epoch->secret, session->first_secrets[direction][stream], SV_KEY_SIZE);
  sv_wipe(&session->first_secrets[direction][stream]);
  epoch->link_id = session->link_ids[direction];
}

void sv_session_next_epoch(const SvSession *session, bool sending, int stream,
                           const uint8_t shared[SV_KEY_SIZE], const uint8_t *const shares[2],
                           SvEpoch *epoch) {
  uint8_t direction = direction_of(session, sending);
  uint8_t key[SV_KEY_SIZE], bytes[2 + 8 + 2 * SV_KEY_SIZE];
  SvWriter info = sv_writer(bytes, sizeof bytes);
  sv_write8(&info, direction);
  sv_write8(&info, (uint8_t)stream);
  sv_write64(&info, epoch->number);
  sv_write_bytes(&info, shares[0], SV_KEY_SIZE);
  sv_write_bytes(&info, shares[1], SV_KEY_SIZE);
  sv_extract(key, session->link_key, shared, SV_KEY_SIZE);
  sv_expand(epoch->secret, SV_KEY_SIZE, key, "epoch", bytes, sizeof bytes);
  epoch->link_id = session->link_ids[direction];
  sv_wipe(&key);
}
