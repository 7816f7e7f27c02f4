#include "link/call.h"

#include "link/keying/words.h"
#include "link/stream/streams.h"

SvCall *sv_call_new(SvContext *context, SvLinkStatus *status) {
  SvCall *call = g_new(SvCall, 1);
  *call = (SvCall){.context = context, .status = status, .last_turned_away = SV_LONG_AGO};
  sv_dialler_init(&call->dialler, context);
  sv_answerer_init(&call->answerer, context);
  return call;
}

static void drop_session(SvCall *call, SvTime now) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    g_clear_pointer(&call->outbound[stream], sv_outbound_free);
    g_clear_pointer(&call->inbound[stream], sv_inbound_free);
  }
  g_clear_pointer(&call->session, sv_session_free);
  call->context->linked = call->accepted = false;
  sv_streams_reset(call->context, now);
}

void sv_call_free(SvCall *call, SvTime now) {
  if (call->session)
    sv_session_say_bye(call->session, now);
  drop_session(call, now);
  sv_dialler_stop(&call->dialler);
  sv_strangers_clear(&call->answerer.strangers, NULL);
  sv_free_secret(call, sizeof *call);
}

static void adopt(SvCall *call, const SvAgreement *agreement, SvTime now) {
  drop_session(call, now);
  call->session = sv_session_new(call->context, agreement, now);
  call->context->linked = true;
  call->context->last_heard = now;
  call->left_at = SV_NEVER;
}

static void tell_left(const SvContext *context) {
  if (context->host.left)
    context->host.left(context->host.user);
}

static void note_instance(SvCall *call) {
  const uint8_t *instance = call->session->greeting.instance;
  if (call->context->counters.links > 0 &&
      memcmp(call->last_instance, instance, SV_INSTANCE_SIZE) != 0)
    tell_left(call->context);
  memcpy(call->last_instance, instance, SV_INSTANCE_SIZE);
}

static void announce(SvCall *call, const SvAddress *address, SvTime now) {
  SvContext *context = call->context;
  const SvKeying *keying = context->credentials->keying;
  const SvPeer *peer = &call->session->peer;
  SvAddressText where = sv_address_text(address);
  note_instance(call);
  call->accepted = context->credentials->pinned = true;
  context->credentials->last_peer = call->status->peer = *peer;
  call->status->state = SV_LINK_SECURED;
  call->status->address = *address;
  context->counters.links++;
  if (keying == &sv_spoken_code_keying)
    sv_notify(&context->notifier, SV_NOTICE_SECURED, now,
              "Link secured with %s. Read this code to each other, and hang up if it differs: %s",
              where.text, sv_code_text(peer->code).text);
  else
    sv_notify(&context->notifier, SV_NOTICE_SECURED, now, "Link secured with %s%s%s, keyed by %s.",
              peer->name, peer->name[0] ? " at " : "", where.text, keying->name);
}

/* The peer uses the session that this end dialled. */
static void complete_dial(SvCall *call, SvTime now) {
  call->context->last_heard = now;
  sv_dialler_stop(&call->dialler);
  sv_strangers_clear(&call->answerer.strangers, NULL);
  announce(call, &call->session->address, now);
}

static SvTime silence_limit(const SvCall *call) {
  return sv_silence_limit(
      MAX(call->context->settings.heartbeat_interval, call->session->greeting.heartbeat_interval));
}

static bool peer_is_alive(const SvCall *call, SvTime now) {
  return call->session && call->left_at == SV_NEVER &&
         now - call->context->last_heard < silence_limit(call);
}

static bool is_same_peer(const SvGreeting *greeting, const SvPeer *peer,
                         const SvAgreement *newcomer) {
  return memcmp(greeting->instance, newcomer->greeting.instance, SV_INSTANCE_SIZE) == 0 &&
         memcmp(peer->key, newcomer->peer.key, SV_KEY_SIZE) == 0;
}

/* When both ends have dialled, the one with the lower id keeps its own handshake. */
static bool prefers_own_dial(const SvCall *call, const SvAgreement *newcomer) {
  const SvAgreement *own = sv_dialler_agreement(&call->dialler);
  return own && is_same_peer(&own->greeting, &own->peer, newcomer) &&
         memcmp(call->context->instance, newcomer->greeting.instance, SV_INSTANCE_SIZE) < 0;
}

static void turn_away(SvCall *call, const SvStranger *stranger, SvTime now) {
  sv_answerer_say_busy(&call->answerer, stranger);
  if (now - call->last_turned_away > sv_answer_lifetime(call->context))
    call->turned_away = now;
  call->last_turned_away = now;
  /* A peer that has just restarted is turned away for a moment, which is no news. */
  if (now - call->turned_away > silence_limit(call))
    sv_notify(&call->context->notifier, SV_NOTICE_SECOND_CALLER, now,
              "Refused a second caller at %s: the link is in use.",
              sv_address_text(&stranger->address).text);
}

static void judge(SvCall *call, SvStranger *stranger, SvTime now) {
  const SvAgreement *newcomer = &stranger->agreement;
  if (prefers_own_dial(call, newcomer))
    return;
  if (peer_is_alive(call, now) &&
      !is_same_peer(&call->session->greeting, &call->session->peer, newcomer)) {
    turn_away(call, stranger, now);
    return;
  }
  adopt(call, newcomer, now);
  sv_dialler_stop(&call->dialler);
  sv_answerer_accept(&call->answerer, stranger);
  announce(call, &stranger->address, now);
}

static bool take_reply(SvCall *call, const SvHeader *header, SvReader *body, const SvAddress *from,
                       SvTime now) {
  SvHeldSession held = {0};
  if (call->session && call->left_at == SV_NEVER)
    held = (SvHeldSession){call->session->id, &call->session->address};
  SvDialOutcome outcome = sv_dialler_receive(&call->dialler, header, body, from, held, now);
  const SvAgreement *agreement = sv_dialler_agreement(&call->dialler);
  if ((outcome == SV_DIAL_PROVED || outcome == SV_DIAL_ACCEPTED) &&
      !(call->session && memcmp(call->session->id, agreement->session_id, SV_SESSION_ID_SIZE) == 0))
    adopt(call, agreement, now);
  if (outcome == SV_DIAL_ACCEPTED)
    complete_dial(call, now);
  return outcome != SV_DIAL_DROPPED;
}

bool sv_call_take_handshake(SvCall *call, const SvHeader *header, SvReader *body,
                            const SvAddress *from, SvTime now) {
  if (header->type == SV_DATAGRAM_DIAL) {
    SvOccupancy occupancy = {0};
    if (call->session && call->left_at == SV_NEVER)
      occupancy = (SvOccupancy){call->session->greeting.instance, call->session->id,
                                peer_is_alive(call, now)};
    return sv_answerer_take_dial(&call->answerer, header, body, from, occupancy, now);
  }
  if (header->type == SV_DATAGRAM_CONFIRM) {
    SvStranger *stranger = sv_answerer_take_confirm(&call->answerer, header, body, from, now);
    if (stranger && stranger->state == SV_PROVED)
      judge(call, stranger, now);
    return stranger;
  }
  if (header->type == SV_DATAGRAM_ANNOUNCE && !sv_header_matches(call->context, header))
    sv_header_name_mismatch(call->context, header, from, now);
  return take_reply(call, header, body, from, now) ||
         (header->type == SV_DATAGRAM_REFUSAL &&
          sv_answerer_take_refusal(&call->answerer, header, body, from, now));
}

typedef struct {
  SvCall *call;
  const SvAddress *from;
  SvTime now;
} Arrival;

static bool take_stream_message(SvCall *call, SvMessageType type, SvReader *body, SvTime now) {
  uint8_t stream = sv_read8(body);
  if (body->failed || stream >= SV_MAX_STREAMS)
    return false;
  if (type >= SV_MESSAGE_RESPONSE)
    return call->outbound[stream] && sv_outbound_take(call->outbound[stream], type, body, now);
  if (!call->inbound[stream])
    call->inbound[stream] =
        sv_inbound_new(call->session, sv_receiver_of(call->context, stream), now);
  return sv_inbound_take(call->inbound[stream], type, body, now);
}

static bool take_message(const Arrival *arrival, SvReader *message) {
  SvCall *call = arrival->call;
  SvMessageType type = sv_read8(message);
  if (type >= SV_MESSAGE_PROBE && type <= SV_MESSAGE_FEEDBACK)
    return take_stream_message(call, type, message, arrival->now);
  if (type == SV_MESSAGE_BYE)
    call->left_at = MIN(call->left_at, arrival->now);
  else if (type == SV_MESSAGE_CHALLENGE)
    sv_session_take_challenge(call->session, arrival->from, message);
  else if (type == SV_MESSAGE_PROOF)
    sv_session_take_proof(call->session, arrival->from, message, arrival->now);
  return type >= SV_MESSAGE_HEARTBEAT && type <= SV_MESSAGE_PROOF;
}

static void take_from_cell(void *user, SvLane lane, const uint8_t *data, size_t size) {
  const Arrival *arrival = user;
  SvReader message = sv_reader(data, size);
  SvContext *context = arrival->call->context;
  context->counters.datagrams_dropped += lane == SV_LANE_MEDIA
                                             ? !sv_streams_route(context, data, size)
                                             : !take_message(arrival, &message);
}

bool sv_call_take_sealed(SvCall *call, const SvAddress *from, const uint8_t *data, size_t size,
                         SvTime now) {
  uint8_t bytes[SV_MAX_MESSAGE];
  size = call->session ? sv_session_open(call->session, from, data, size, bytes, now) : 0;
  if (size == 0)
    return false;
  if (!call->accepted)
    complete_dial(call, now);
  Arrival arrival = {call, from, now};
  bool cell = bytes[0] == SV_MESSAGE_CELL;
  SvReader message = sv_reader(bytes + cell, size - cell);
  return cell ? sv_cell_unpack(&call->session->unpacker, &message, take_from_cell, &arrival)
              : take_message(&arrival, &message);
}

bool sv_call_offer_media(SvCall *call, int stream, const uint8_t *data, size_t size, SvTime now) {
  SvContext *context = call->context;
  SvSession *session = call->session;
  if (!session || session->address.port == 0)
    return false;
  if (context->settings.masquerade) {
    if (!sv_cell_packer_add(&session->packer, SV_LANE_MEDIA, data, size)) {
      context->counters.cell_overflows++;
      sv_notify(&context->notifier, SV_NOTICE_CELL_OVERFLOW, now,
                "Media is dropped because it is more than the masquerade carries. Raise "
                "masquerade-size, or lower masquerade-interval or the bitrate.");
    }
    return false;
  }
  /* Media stands in for heartbeats only while the peer is seen to open it, and is heard. */
  const SvOutbound *outbound = call->outbound[stream];
  if (outbound && outbound->sender->authenticates &&
      now - outbound->media_confirmed < SV_REPORT_INTERVAL * 5 / 4 &&
      now - context->last_heard < sv_redial_interval(context))
    session->last_sent = now;
  return true;
}

static void end_session(SvCall *call, const char *cause, SvTime now) {
  SvContext *context = call->context;
  bool expected = call->left_at != SV_NEVER || sv_streams_have_ended(context);
  bool announced =
      call->status->state == SV_LINK_SECURED || call->status->state == SV_LINK_INTERRUPTED;
  const char *outlook = context->settings.dials ? "Dialling again" : "Waiting for a caller";
  /* A late verdict must not start these keys again, with their counters at zero. */
  if (!call->accepted)
    sv_dialler_stop(&call->dialler);
  drop_session(call, now);
  if (!announced)
    return;
  if (call->left_at != SV_NEVER)
    tell_left(context);
  call->status->state = expected ? SV_LINK_WAITING : SV_LINK_LOST;
  context->counters.links_lost += !expected;
  if (expected)
    sv_notify(&context->notifier, SV_NOTICE_PEER_LEFT, now, "The peer has left. %s.", outlook);
  else
    sv_notify(&context->notifier, SV_NOTICE_LOST, now,
              "Link lost: %s. The keys are wiped and nothing is sent. %s.", cause, outlook);
}

static SvTime watch_peer(SvCall *call, SvTime now) {
  SvContext *context = call->context;
  const SvLinkSettings *settings = &context->settings;
  SvLinkState *state = &call->status->state;
  SvTime limit = silence_limit(call), heard = context->last_heard;
  SvTime patience = MAX(SV_LEAST_TIME_TO_LOSE, 5 * limit);
  patience = MAX(patience, settings->max_failed_rounds * MIN(settings->rekey_interval, SV_SECOND));
  /* After a goodbye, media may still be on its way. */
  SvTime gone =
      call->left_at == SV_NEVER ? heard + patience : call->left_at + SV_LAST_PACKET_PATIENCE;
  if (now >= gone) {
    end_session(call, "the peer has been silent for too long", now);
    return SV_NEVER;
  }
  SvTime interrupted = heard + limit * 5 / 2;
  if (*state == SV_LINK_SECURED && now >= interrupted && call->left_at == SV_NEVER &&
      !sv_streams_have_ended(context)) {
    *state = SV_LINK_INTERRUPTED;
    sv_notify(&context->notifier, SV_NOTICE_INTERRUPTED, now,
              "Link interrupted: no word from %s for %.1f s. The present keys stay in use.",
              sv_address_text(&call->status->address).text, (double)(now - heard) / SV_SECOND);
  } else if (*state == SV_LINK_INTERRUPTED && now < interrupted && call->accepted) {
    *state = SV_LINK_SECURED;
    sv_notify(&context->notifier, SV_NOTICE_RESUMED, now, "Link secured again: the peer is back.");
  }
  return now < heard + limit ? MIN(heard + limit, gone)
         : now < interrupted ? MIN(interrupted, gone)
                             : gone;
}

static SvTime run_streams(SvCall *call, SvTime now) {
  SvTime next = SV_NEVER;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    SvSender *sender = call->context->senders[stream];
    if (call->inbound[stream])
      next = sv_earlier(next, sv_inbound_tick(call->inbound[stream], now));
    if (!sender)
      continue;
    if (!call->outbound[stream])
      call->outbound[stream] = sv_outbound_new(call->session, sender);
    next = sv_earlier(next, sv_outbound_tick(call->outbound[stream], now));
    if (sv_outbound_has_failed(call->outbound[stream], now)) {
      end_session(call, "too many sync rounds in a row have failed", now);
      return SV_NEVER;
    }
  }
  return next;
}

SvTime sv_call_tick(SvCall *call, SvTime now) {
  SvTime next = sv_strangers_expire(&call->answerer.strangers, now);
  /* A cell leaves before any work on rounds, which would show in its timing. */
  if (call->session && call->context->settings.masquerade && now > call->session->started)
    sv_session_tick(call->session, now);
  if (call->session)
    next = sv_earlier(next, watch_peer(call, now));
  if (call->session)
    next = sv_earlier(next, run_streams(call, now));
  if (call->session) {
    next = sv_earlier(next, sv_session_tick(call->session, now));
    call->status->round_trip = call->session->round_trip;
    if (call->session->address.port != 0)
      call->status->address = call->session->address;
  }
  return sv_earlier(next, sv_dialler_tick(&call->dialler, !peer_is_alive(call, now), now));
}
