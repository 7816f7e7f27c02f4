/* Which caller gets a link, and in whose place. */
#include "link/endpoint/endpoint-private.h"
#include "link/handshake/refusals.h"
#include "link/quantum/policy.h"

typedef struct {
  bool admitted;
  SvCause cause; /* of a refusal */
  SvPeer *place; /* whose place it takes or is refused; NULL for a new one at a hub */
  bool is_guest;
} Ruling;

static bool is_same_instance(const SvPeer *peer, const SvAgreement *caller) {
  return memcmp(peer->session->greeting.instance, caller->greeting.instance, SV_INSTANCE_SIZE) == 0;
}

static bool has_same_key(const SvIdentity *one, const SvIdentity *other) {
  return memcmp(one->key, other->key, SV_KEY_SIZE) == 0;
}

/* The line belongs to its peer until that says goodbye or its link is lost. */
static bool line_admits(const SvPeer *line, const SvAgreement *caller, SvTime now) {
  if (!sv_peer_holds_line(line))
    return true;
  if (!has_same_key(&line->session->peer, &caller->peer))
    return false;
  SvClaim claim = sv_claims_of(&line->claims, caller->greeting.instance, now);
  return is_same_instance(line, caller) || claim == SV_CLAIM_OWNER ||
         (claim == SV_CLAIM_OPEN && !sv_peer_is_alive(line, now));
}

static Ruling rule_at_hub(const SvEndpoint *endpoint, const SvAgreement *caller, SvTime now) {
  const SvRoster *roster = &endpoint->roster;
  const uint8_t *instance = caller->greeting.instance;
  SvPeer *place = endpoint->local.credentials->keying->tells_peers_apart
                      ? sv_roster_by_key(roster, caller->peer.key)
                      : sv_roster_by_instance(roster, instance, NULL);
  /* Under a shared key, a restart shows only by its coming from a silent peer's very port. */
  SvPeer *forerunner = sv_roster_by_route(roster, &caller->route);
  if (!place && forerunner && sv_peer_holds_line(forerunner) &&
      !sv_peer_is_alive(forerunner, now) && has_same_key(&forerunner->session->peer, &caller->peer))
    place = forerunner;
  /* Two machines with one identity would otherwise push each other out for ever. */
  if (place)
    return (Ruling){.admitted = sv_claims_of(&place->claims, instance, now) == SV_CLAIM_OPEN,
                    .cause = SV_CAUSE_REPLACED,
                    .place = place};
  return (Ruling){.admitted = roster->peers->len < endpoint->local.settings.max_peers,
                  .cause = SV_CAUSE_FULL};
}

static Ruling rule(SvEndpoint *endpoint, const SvAgreement *caller, SvTime now) {
  SvPeer *line = endpoint->line;
  if (sv_roster_is_barred(&endpoint->roster, caller->greeting.instance))
    return (Ruling){.cause = SV_CAUSE_KICKED};
  if (!sv_quantum_admits(&endpoint->local, caller->greeting.features, &caller->peer))
    return (Ruling){.cause = SV_CAUSE_NOT_POST_QUANTUM};
  if (sv_is_guest(&endpoint->local, &caller->greeting))
    return (Ruling){.admitted = sv_guests_have_room(&endpoint->guests, &caller->greeting),
                    .is_guest = true};
  return line ? (Ruling){.admitted = line_admits(line, caller, now), .place = line}
              : rule_at_hub(endpoint, caller, now);
}

static SvOutlook outlook_for(SvEndpoint *endpoint, const SvStranger *caller, SvTime now) {
  const uint8_t *instance = caller->agreement.greeting.instance;
  const SvPeer *peer = endpoint->line;
  if (!peer) {
    /* One that has moved, and that no search has placed, needs a new handshake. */
    peer = sv_roster_by_instance(&endpoint->roster, instance, NULL);
    peer = peer == sv_roster_by_route(&endpoint->roster, &caller->route) ? peer : NULL;
  }
  bool held = peer && sv_peer_holds_line(peer) && is_same_instance(peer, &caller->agreement);
  return (SvOutlook){.session_id = held ? peer->session->id : NULL,
                     .busy = !rule(endpoint, &caller->agreement, now).admitted,
                     .familiar = peer && endpoint->local.credentials->pinned &&
                                 memcmp(peer->last_instance, instance, SV_INSTANCE_SIZE) == 0};
}

bool sv_endpoint_take_dial(SvEndpoint *endpoint, const SvHeader *header, SvReader *body,
                           const SvRoute *from, SvTime now) {
  SvStranger caller;
  bool answered =
      sv_answerer_read_dial(&endpoint->answerer, header, body, from, &caller, now) &&
      sv_answerer_answer(&endpoint->answerer, &caller, outlook_for(endpoint, &caller, now));
  sv_wipe(&caller);
  return answered;
}

/* When both ends have dialled, the one with the lower id keeps its own handshake. */
static bool prefers_own_dial(const SvPeer *line, const SvAgreement *caller, SvTime now) {
  const SvAgreement *own = sv_dialler_agreement(&line->dialler);
  /* Unless the other has moved, and ours goes to where it was. */
  if (own && !sv_address_equal(&own->route.remote, &caller->route.remote) &&
      sv_dialler_is_overdue(&line->dialler, caller->round_trip, now))
    return false;
  return own && has_same_key(&own->peer, &caller->peer) &&
         memcmp(own->greeting.instance, caller->greeting.instance, SV_INSTANCE_SIZE) == 0 &&
         memcmp(line->local->instance, caller->greeting.instance, SV_INSTANCE_SIZE) < 0;
}

static void keep_line(SvPeer *line, const SvAgreement *caller, SvTime now) {
  const uint8_t *nonce;
  SvTime since =
      sv_claims_refuse(&line->claims, caller->greeting.instance, line->local->random, &nonce, now);
  if (nonce && has_same_key(&line->session->peer, &caller->peer)) {
    SvMessage challenge;
    sv_write_bytes(sv_message_start(&challenge, SV_MESSAGE_CHALLENGE, -1), nonce, SV_NONCE_SIZE);
    sv_session_send(line->session, &challenge, now);
  }
  /* A peer that has just restarted is turned away for a moment, which is no news. */
  if (now - since > sv_peer_silence_limit(line))
    sv_notify(&line->notifier, SV_NOTICE_SECOND_CALLER, now,
              "Refused a second caller at %s: the link is in use.",
              sv_route_text(&caller->route).text);
}

static void turn_away(SvEndpoint *endpoint, const SvStranger *stranger, Ruling ruling, SvTime now) {
  SV_LOG(&endpoint->notifier, DETAIL, "turning %s away", sv_route_text(&stranger->route).text);
  sv_answerer_say_busy(&endpoint->answerer, stranger, ruling.cause);
  if (ruling.cause == SV_NO_CAUSE && !ruling.is_guest)
    keep_line(endpoint->line, &stranger->agreement, now);
  else if (ruling.cause == SV_CAUSE_NOT_POST_QUANTUM)
    sv_name_own_refusal(&endpoint->local, &endpoint->notifier, SV_PROOF_NOT_POST_QUANTUM,
                        &stranger->agreement.peer, &stranger->route, now);
  else if (ruling.cause == SV_CAUSE_FULL)
    sv_notify(&endpoint->notifier, SV_NOTICE_FULL, now,
              "Refused %s: the hub is full, with %u callers. Raise max-callers to take more.",
              sv_route_text(&stranger->route).text, endpoint->local.settings.max_peers);
}

static void displace(SvEndpoint *endpoint, SvPeer *peer, const SvAgreement *caller, SvTime now) {
  const uint8_t *earlier = peer->session->greeting.instance;
  if (endpoint->line) {
    sv_claims_hand_over(&peer->claims, earlier, sv_peer_lost_at(peer), caller->greeting.instance,
                        now);
    return;
  }
  sv_claims_rule_out(&peer->claims, earlier, now);
  sv_session_say_bye(peer->session, SV_CAUSE_REPLACED, now);
}

static void admit(SvEndpoint *endpoint, SvStranger *stranger, SvPeer *peer, SvTime now) {
  const SvAgreement *caller = &stranger->agreement;
  if (!peer)
    sv_roster_add(&endpoint->roster, peer = sv_peer_new(&endpoint->local));
  if (!sv_peer_holds_line(peer))
    sv_claims_clear(&peer->claims);
  else if (!is_same_instance(peer, caller))
    displace(endpoint, peer, caller, now);
  peer->answered &= !peer->session || peer->left_at == SV_NEVER;
  sv_peer_adopt(peer, caller, now);
  sv_answerer_accept(&endpoint->answerer, stranger);
  sv_peer_join(peer, &stranger->route, now);
  if (!endpoint->line)
    sv_roster_follow(&endpoint->roster, peer);
}

static void admit_guest(SvEndpoint *endpoint, SvStranger *stranger, SvTime now) {
  SvAgreement caller = stranger->agreement;
  SV_LOG(&endpoint->notifier, STORY, "echoing a probe from %s",
         sv_route_text(&stranger->route).text);
  sv_answerer_accept(&endpoint->answerer, stranger);
  sv_guests_admit(&endpoint->guests, &caller, &stranger->route, now);
  sv_wipe(&caller);
}

bool sv_endpoint_take_confirm(SvEndpoint *endpoint, const SvHeader *header, SvReader *body,
                              const SvRoute *from, SvTime now) {
  SvStranger *stranger = sv_answerer_take_confirm(&endpoint->answerer, header, body, from, now);
  if (!stranger || stranger->state != SV_PROVED ||
      (endpoint->line && prefers_own_dial(endpoint->line, &stranger->agreement, now)))
    return stranger;
  Ruling ruling = rule(endpoint, &stranger->agreement, now);
  if (ruling.admitted && ruling.is_guest)
    admit_guest(endpoint, stranger, now);
  else if (ruling.admitted)
    admit(endpoint, stranger, ruling.place, now);
  else
    turn_away(endpoint, stranger, ruling, now);
  return true;
}
