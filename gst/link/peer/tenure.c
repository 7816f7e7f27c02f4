/* A peer's time on the line: it joins, may fall silent, and leaves or is lost. */
#include "link/keying/words.h"
#include "link/peer/peer-private.h"
#include "link/quantum/policy.h"

void sv_peer_drop_link(SvPeer *peer, SvTime now) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    g_clear_pointer(&peer->outbound[stream], sv_outbound_free);
    g_clear_pointer(&peer->inbound[stream], sv_inbound_free);
  }
  g_clear_pointer(&peer->exchange, sv_exchange_free);
  g_clear_pointer(&peer->session, sv_session_free);
  peer->streams.linked = peer->accepted = false;
  sv_streams_reset(&peer->streams, now);
}

static void note_leaving(SvPeer *peer, bool for_good) {
  if (for_good)
    sv_streams_note_leaving(&peer->streams);
  if (peer->present)
    sv_announce(&peer->notifier, SV_EVENT_LEFT, 0);
  peer->present = false;
}

/* Whoever dials may be anyone, unless this end is dialling that very address. */
static bool must_ring(SvPeer *peer, const SvAgreement *agreement) {
  return peer->local->credentials->keying == &sv_spoken_code_keying && !peer->answered &&
         !peer->local->settings.auto_answer && !agreement->initiator &&
         !sv_dialler_has_target(&peer->dialler, &agreement->route);
}

void sv_peer_adopt(SvPeer *peer, const SvAgreement *agreement, SvTime now) {
  sv_peer_drop_link(peer, now);
  /* Before a packet can be sealed for it, since speech may leave ahead of the verdict. */
  if (peer->local->counters.links > 0 && peer->status.address.port != 0 &&
      memcmp(peer->last_instance, agreement->greeting.instance, SV_INSTANCE_SIZE) != 0)
    note_leaving(peer, true);
  peer->session = sv_session_new(peer->local, &peer->notifier, agreement, now);
  peer->exchange = sv_exchange_new(peer->session, now);
  peer->streams.linked = true;
  peer->streams.held = must_ring(peer, agreement);
  peer->streams.takes_trailers = agreement->greeting.features & SV_FEATURE_TRAILERS;
  peer->streams.repairs = agreement->greeting.features & SV_FEATURE_REPAIR &&
                          peer->local->settings.repair != SV_REPAIR_OFF;
  peer->streams.round_trip = agreement->round_trip;
  peer->streams.last_heard = now;
  peer->left_at = SV_NEVER;
  sv_alarm_ring(&peer->alarm);
}

static void pin(SvPeer *peer) {
  SvCredentials *credentials = peer->local->credentials;
  peer->answered = credentials->pinned = true;
  credentials->last_peer = peer->status.identity;
  if (peer->exchange)
    sv_quantum_remember(peer->local, &peer->status.identity);
}

static void name_link(SvPeer *peer, SvTime now) {
  const SvKeying *keying = peer->local->credentials->keying;
  const SvIdentity *identity = &peer->status.identity;
  SvAddressText where = sv_address_text(&peer->status.address);
  const char *quantum = peer->exchange ? ", post-quantum" : "";
  if (keying == &sv_spoken_code_keying)
    sv_notify(&peer->notifier, SV_NOTICE_SECURED, now,
              "Link secured with %s%s. Read this code to each other, and hang up if it differs: %s",
              where.text, quantum, sv_code_text(identity->code).text);
  else
    sv_notify(&peer->notifier, SV_NOTICE_SECURED, now, "Link secured with %s%s%s, keyed by %s%s.",
              identity->name, identity->name[0] ? " at " : "", where.text, keying->name, quantum);
  if (peer->status.ringing)
    sv_notify(&peer->notifier, SV_NOTICE_RINGING, now,
              "%s is calling, and is sent nothing until it is answered: by Enter in the "
              "softphone, by the answer signal, or with auto-answer=true.",
              where.text);
}

void sv_peer_join(SvPeer *peer, const SvRoute *route, SvTime now) {
  const SvSession *session = peer->session;
  sv_dialler_stop(&peer->dialler);
  memcpy(peer->last_instance, session->greeting.instance, SV_INSTANCE_SIZE);
  peer->streams.last_heard = now;
  peer->accepted = peer->present = true;
  peer->status = (SvLinkStatus){.state = SV_LINK_SECURED,
                                .address = route->remote,
                                .identity = session->peer,
                                .ringing = peer->streams.held,
                                .post_quantum = peer->exchange != NULL,
                                .is_hub = session->greeting.features & SV_FEATURE_HUB};
  if (!peer->status.ringing)
    pin(peer);
  peer->local->counters.links++;
  sv_announce(&peer->notifier, SV_EVENT_JOINED, 0);
  name_link(peer, now);
}

bool sv_peer_answer(SvPeer *peer, SvTime now) {
  if (!peer->status.ringing)
    return false;
  peer->status.ringing = peer->streams.held = false;
  pin(peer);
  sv_notify(&peer->notifier, SV_NOTICE_ANSWERED, now, "Answered.");
  sv_alarm_ring(&peer->alarm);
  return true;
}

static const char *outlook(const SvPeer *peer) {
  const SvLinkSettings *settings = &peer->local->settings;
  return settings->max_peers > 0 ? ""
         : settings->dials       ? " Dialling again."
                                 : " Waiting for a caller.";
}

/* False if nobody had been told of this link. */
static bool vacate(SvPeer *peer, SvLinkState state, bool for_good, SvTime now) {
  SvLinkStatus *status = &peer->status;
  bool announced = status->state == SV_LINK_SECURED || status->state == SV_LINK_INTERRUPTED;
  /* A late verdict must not start these keys again, with their counters at zero. */
  if (!peer->accepted)
    sv_dialler_stop(&peer->dialler);
  sv_peer_drop_link(peer, now);
  sv_claims_clear(&peer->claims);
  sv_alarm_ring(&peer->alarm);
  if (!announced)
    return false;
  peer->answered &= !for_good;
  if (for_good)
    sv_quantum_note_leaving(peer->local, &status->identity);
  status->state = state;
  status->ringing = status->post_quantum = false;
  note_leaving(peer, for_good);
  return true;
}

static void name_goodbye(SvPeer *peer, SvTime now) {
  SvNotifier *notifier = &peer->notifier;
  if (peer->left_for == SV_CAUSE_REVOKED)
    sv_notify(
        notifier, SV_NOTICE_REVOKED, now,
        "The peer has ended the call, because this end's key is no longer authorized there.%s",
        outlook(peer));
  else if (peer->left_for == SV_CAUSE_KICKED)
    sv_notify(notifier, SV_NOTICE_KICKED, now, "%s has sent this end away.",
              peer->status.is_hub ? "The hub" : "The peer");
  else if (peer->left_for == SV_CAUSE_REPLACED)
    sv_notify(
        notifier, SV_NOTICE_REPLACED, now,
        "The hub has ended the call, because another machine has called with this end's identity.");
  else
    sv_notify(notifier, SV_NOTICE_PEER_LEFT, now, "The peer has left.%s", outlook(peer));
}

void sv_peer_end_link(SvPeer *peer, const char *fault, SvTime now) {
  bool said_goodbye = peer->left_at != SV_NEVER;
  bool expected = said_goodbye || sv_streams_have_ended(&peer->streams);
  peer->left_for = said_goodbye ? peer->left_for : SV_NO_CAUSE;
  if (!vacate(peer, expected ? SV_LINK_WAITING : SV_LINK_LOST, said_goodbye, now))
    return;
  peer->local->counters.links_lost += !expected;
  if (expected)
    name_goodbye(peer, now);
  else
    sv_notify(&peer->notifier, SV_NOTICE_LOST, now,
              "Link lost: %s. The keys are wiped and nothing is sent.%s", fault, outlook(peer));
}

void sv_peer_dismiss(SvPeer *peer, SvCause cause, SvTime now) {
  const SvIdentity *identity = &peer->status.identity;
  SvAddressText where = sv_address_text(&peer->status.address);
  const char *who = identity->name[0] ? identity->name : where.text;
  sv_session_say_bye(peer->session, cause, now);
  if (!vacate(peer, SV_LINK_WAITING, true, now))
    return;
  if (cause == SV_CAUSE_REVOKED)
    sv_notify(&peer->notifier, SV_NOTICE_REVOKED, now,
              "Ended the call with %s, whose key is no longer authorized.%s", who, outlook(peer));
  else if (cause == SV_CAUSE_KICKED)
    sv_notify(&peer->notifier, SV_NOTICE_KICKED, now, "Sent %s away.", who);
}

bool sv_peer_holds_line(const SvPeer *peer) {
  return peer->session && peer->left_at == SV_NEVER;
}

/* On a long path a dial could achieve nothing sooner. */
SvTime sv_peer_silence_limit(const SvPeer *peer) {
  const SvSession *session = peer->session;
  SvTime heartbeat =
      MAX(peer->local->settings.heartbeat_interval, session->greeting.heartbeat_interval);
  return MAX(sv_silence_limit(heartbeat), MIN(session->paths.least_round_trip, SV_MAX_ROUND_TRIP));
}

bool sv_peer_is_alive(const SvPeer *peer, SvTime now) {
  return sv_peer_holds_line(peer) && now - peer->streams.last_heard < sv_peer_silence_limit(peer);
}

SvTime sv_peer_lost_at(const SvPeer *peer) {
  const SvLinkSettings *settings = &peer->local->settings;
  SvTime patience = MAX(SV_LEAST_TIME_TO_LOSE, 5 * sv_peer_silence_limit(peer));
  return peer->streams.last_heard +
         MAX(patience, settings->max_failed_rounds * MIN(settings->rekey_interval, SV_SECOND));
}

SvTime sv_peer_watch(SvPeer *peer, SvTime now) {
  SvLinkState *state = &peer->status.state;
  SvTime limit = sv_peer_silence_limit(peer), heard = peer->streams.last_heard;
  /* After a goodbye, media may still be on its way. */
  SvTime gone =
      peer->left_at == SV_NEVER ? sv_peer_lost_at(peer) : peer->left_at + SV_LAST_PACKET_PATIENCE;
  if (now >= gone) {
    sv_peer_end_link(peer, "the peer has been silent for too long", now);
    return SV_NEVER;
  }
  /* A caller may send nothing until it has the verdict. */
  SvTime awaited =
      peer->session->started + MIN(peer->session->paths.first_round_trip, SV_MAX_ROUND_TRIP);
  SvTime interrupted =
      (peer->session->window.next > 0 ? heard : MAX(heard, awaited)) + limit * 5 / 2;
  if (*state == SV_LINK_SECURED && now >= interrupted && peer->left_at == SV_NEVER &&
      !sv_streams_have_ended(&peer->streams)) {
    *state = SV_LINK_INTERRUPTED;
    sv_notify(&peer->notifier, SV_NOTICE_INTERRUPTED, now,
              "Link interrupted: no word from %s for %.1f s. The line is kept for it.",
              sv_address_text(&peer->status.address).text, (double)(now - heard) / SV_SECOND);
  } else if (*state == SV_LINK_INTERRUPTED && now < interrupted && peer->accepted) {
    *state = SV_LINK_SECURED;
    sv_notify(&peer->notifier, SV_NOTICE_RESUMED, now, "Link secured again: the peer is back.");
  }
  return now < heard + limit ? MIN(heard + limit, gone)
         : now < interrupted ? MIN(interrupted, gone)
                             : gone;
}
