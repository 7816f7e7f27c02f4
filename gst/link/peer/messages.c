/* Where each datagram from a peer goes. */
#include "link/peer/peer-private.h"

static void complete_dial(SvPeer *peer, SvTime now) {
  sv_peer_join(peer, sv_paths_route(&peer->session->paths), now);
}

bool sv_peer_take_reply(SvPeer *peer, const SvHeader *header, SvReader *body, const SvRoute *from,
                        SvTime now) {
  const SvSession *session = peer->session;
  SvHeldSession held = {0};
  if (sv_peer_holds_line(peer))
    held = (SvHeldSession){
        session->id, sv_paths_have_beacons(&session->paths) ? NULL : &session->paths.all[0].route,
        &session->peer};
  SvDialOutcome outcome = sv_dialler_receive(&peer->dialler, header, body, from, held, now);
  const SvAgreement *agreement = sv_dialler_agreement(&peer->dialler);
  if ((outcome == SV_DIAL_PROVED || outcome == SV_DIAL_ACCEPTED) &&
      !(session && memcmp(session->id, agreement->session_id, SV_SESSION_ID_SIZE) == 0))
    sv_peer_adopt(peer, agreement, now);
  if (outcome == SV_DIAL_ACCEPTED)
    complete_dial(peer, now);
  if (outcome != SV_DIAL_DROPPED)
    sv_alarm_ring(&peer->alarm);
  return outcome != SV_DIAL_DROPPED;
}

typedef struct {
  SvPeer *peer;
  const SvRoute *from;
  SvTime now;
} Arrival;

static bool take_stream_message(SvPeer *peer, SvMessageType type, SvReader *body, SvTime now) {
  uint8_t stream = sv_read8(body);
  if (body->failed || stream >= SV_MAX_STREAMS)
    return false;
  if (type >= SV_MESSAGE_RESPONSE)
    return peer->outbound[stream] && sv_outbound_take(peer->outbound[stream], type, body, now);
  if (!peer->inbound[stream])
    peer->inbound[stream] = sv_inbound_new(peer->session, sv_peer_receiver(peer, stream), now);
  return sv_inbound_take(peer->inbound[stream], type, body, now);
}

static bool take_exchange_message(SvPeer *peer, SvMessageType type, SvReader *body, SvTime now) {
  if (!peer->exchange || !sv_exchange_take(peer->exchange, type, body, now))
    return false;
  for (GBytes *early; (early = sv_exchange_next_put_off(peer->exchange)); g_bytes_unref(early)) {
    SvReader message = sv_reader(g_bytes_get_data(early, NULL), g_bytes_get_size(early));
    SvMessageType early_type = sv_read8(&message);
    take_stream_message(peer, early_type, &message, now);
  }
  return true;
}

static bool take_nonce(const Arrival *arrival, SvMessageType type, const uint8_t *nonce) {
  SvPeer *peer = arrival->peer;
  if (!nonce)
    return false;
  if (type == SV_MESSAGE_CHALLENGE)
    sv_session_take_challenge(peer->session, arrival->from, nonce);
  else if (!sv_claims_take_proof(&peer->claims, nonce))
    sv_session_take_proof(peer->session, arrival->from, nonce, arrival->now);
  return true;
}

static bool take_message(const Arrival *arrival, SvReader *message) {
  SvPeer *peer = arrival->peer;
  SvReader whole = *message;
  SvMessageType type = sv_read8(message);
  if (type >= SV_MESSAGE_OFFER && type <= SV_LAST_STREAM_MESSAGE)
    return sv_exchange_is_pending(peer->exchange)
               ? sv_exchange_put_off(peer->exchange, &whole)
               : take_stream_message(peer, type, message, arrival->now);
  if (type >= SV_MESSAGE_KEM_PIECE && type <= SV_MESSAGE_KEM_RECEIPT)
    return take_exchange_message(peer, type, message, arrival->now);
  if (type == SV_MESSAGE_CHALLENGE || type == SV_MESSAGE_PROOF)
    return take_nonce(arrival, type, sv_read_bytes(message, SV_NONCE_SIZE));
  if (type == SV_MESSAGE_BEACON)
    return sv_beacons_take(peer->session, arrival->from, message, arrival->now);
  /* A caller that has not been answered is not told where this end is. */
  if (type == SV_MESSAGE_ADDRESSES)
    return !peer->streams.held && sv_punching_take(peer->session, message, arrival->now);
  if (type == SV_MESSAGE_BYE) {
    peer->left_at = MIN(peer->left_at, arrival->now);
    peer->left_for = sv_read8(message);
  }
  return type == SV_MESSAGE_HEARTBEAT || type == SV_MESSAGE_BYE;
}

static void take_from_cell(void *user, SvLane lane, const uint8_t *data, size_t size) {
  const Arrival *arrival = user;
  SvPeer *peer = arrival->peer;
  SvReader message = sv_reader(data, size);
  bool taken = lane == SV_LANE_MEDIA
                   ? sv_peer_take_media(peer, data, size, (SvArrival){.time = arrival->now})
                   : take_message(arrival, &message);
  peer->local->counters.datagrams_dropped += !taken;
}

bool sv_peer_take_sealed(SvPeer *peer, const SvRoute *from, const uint8_t *data, size_t size,
                         bool *opened, SvTime now) {
  uint8_t bytes[SV_MAX_MESSAGE];
  bool newest;
  size = peer->session ? sv_session_open(peer->session, from, data, size, bytes, &newest, now) : 0;
  *opened = size > 0;
  if (size == 0)
    return false;
  sv_alarm_ring(&peer->alarm);
  if (newest)
    sv_streams_hear(&peer->streams, now);
  if (!peer->accepted)
    complete_dial(peer, now);
  Arrival arrival = {peer, from, now};
  bool cell = bytes[0] == SV_MESSAGE_CELL;
  SvReader message = sv_reader(bytes + cell, size - cell);
  return cell ? sv_cell_unpack(&peer->session->unpacker, &message, take_from_cell, &arrival)
              : take_message(&arrival, &message);
}
