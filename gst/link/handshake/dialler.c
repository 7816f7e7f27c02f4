#include "link/handshake/dialler.h"

#include "core/vault.h"
#include "link/handshake/refusals.h"
#include "link/quantum/policy.h"

/* The peer answers a repeated dial from memory, which costs no public-key work and no guess. A dial
 * that has been answered is made anew after this many sends, since that answer grows stale. */
#define SENDS_PER_ATTEMPT 5
#define PATIENCE_BEFORE_WARNING (3 * SV_SECOND)

struct SvAttempt {
  uint32_t index;
  int sends;
  bool answered;
  SvTime first_sent, last_sent;
  SvHandshake handshake;
  size_t size;
  uint8_t body[SV_MAX_OPENING];
};

struct SvConfirm {
  uint32_t index;
  SvAgreement agreement;
  SvTime next_send, expires;
  size_t size;
  uint8_t datagram[SV_MAX_CONTROL];
};

void sv_dialler_init(SvDialler *dialler, SvLocal *local, SvNotifier *notifier) {
  *dialler = (SvDialler){
      .local = local,
      .notifier = notifier,
      .work = sv_budget(SV_HANDSHAKES_PER_SECOND, SV_SECOND / SV_HANDSHAKES_PER_SECOND)};
  sv_dialler_stop(dialler);
}

static SvTarget *find_target(SvDialler *dialler, const SvRoute *route) {
  for (int i = 0; i < dialler->target_count; i++)
    if (sv_route_equal(&dialler->targets[i].route, route))
      return &dialler->targets[i];
  return NULL;
}

void sv_dialler_set_targets(SvDialler *dialler, const SvRoute *routes, int count) {
  SvTarget targets[SV_MAX_TARGETS];
  count = MIN(count, SV_MAX_TARGETS);
  for (int i = 0; i < count; i++) {
    const SvTarget *known = find_target(dialler, &routes[i]);
    targets[i] = known ? *known : (SvTarget){0};
    targets[i].route = routes[i];
    dialler->next_dial = known ? dialler->next_dial : SV_LONG_AGO;
  }
  memcpy(dialler->targets, targets, count * sizeof(SvTarget));
  dialler->target_count = count;
  if (count == 0)
    dialler->unanswered_since = SV_NEVER;
}

static void drop_attempts(SvDialler *dialler, int first) {
  for (int i = first; i < SV_MAX_ATTEMPTS; i++)
    sv_vault_free(g_steal_pointer(&dialler->attempts[i]));
}

static void drop_confirm(SvDialler *dialler) {
  sv_vault_free(g_steal_pointer(&dialler->confirm));
}

void sv_dialler_stop(SvDialler *dialler) {
  drop_attempts(dialler, 0);
  drop_confirm(dialler);
  dialler->next_dial = dialler->next_lookup = SV_LONG_AGO;
  dialler->unanswered_since = dialler->unjudged_since = dialler->busy_since = SV_NEVER;
}

const SvAgreement *sv_dialler_agreement(const SvDialler *dialler) {
  return dialler->confirm ? &dialler->confirm->agreement : NULL;
}

bool sv_dialler_is_overdue(const SvDialler *dialler, SvTime round_trip, SvTime now) {
  return now - round_trip - sv_redial_interval(dialler->local) > dialler->unjudged_since;
}

static void start_attempt(SvDialler *dialler, SvTime now) {
  const SvLocal *local = dialler->local;
  const SvKeying *keying = local->credentials->keying;
  SvAttempt *attempt = sv_vault_new(SvAttempt);
  SvWriter body = sv_writer(attempt->body, sizeof attempt->body);
  SvGreeting greeting = sv_own_greeting(local);
  uint8_t greeting_bytes[SV_GREETING_SIZE];
  sv_greeting_write(&greeting, greeting_bytes);
  attempt->index = sv_random32(local->random);
  attempt->first_sent = now;
  sv_handshake_start(&attempt->handshake, local, true, attempt->index);
  keying->write(&attempt->handshake, SV_DIAL, greeting_bytes, &body);
  attempt->size = MAX(body.size, keying->answer_size - SV_COOKIE_SIZE);

  drop_attempts(dialler, SV_MAX_ATTEMPTS - 1);
  memmove(dialler->attempts + 1, dialler->attempts, (SV_MAX_ATTEMPTS - 1) * sizeof(SvAttempt *));
  dialler->attempts[0] = attempt;
  SV_LOG(dialler->notifier, STORY, "dialling %s", sv_route_text(&dialler->targets[0].route).text);
}

static void send_dial(SvDialler *dialler, SvAttempt *attempt, const SvTarget *target, SvTime now) {
  uint8_t bytes[SV_HEADER_SIZE + SV_COOKIE_SIZE + SV_MAX_OPENING];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(dialler->local, SV_DATAGRAM_DIAL, attempt->index, &out);
  sv_write_bytes(&out, target->cookie, SV_COOKIE_SIZE);
  sv_write_bytes(&out, attempt->body, attempt->size);
  sv_outbox_send(&dialler->local->outbox, &target->route, &out);
  attempt->last_sent = now;
}

static bool is_spent(const SvDialler *dialler, const SvAttempt *attempt, SvTime now) {
  return attempt->answered ? attempt->sends >= SENDS_PER_ATTEMPT
                           : now - attempt->first_sent >= sv_answer_lifetime(dialler->local);
}

static void name_silence(SvDialler *dialler, SvTime now) {
  const SvRoute *route = &dialler->targets[0].route;
  SvTime patience = PATIENCE_BEFORE_WARNING + dialler->round_trip;
  if (dialler->local->relay_is_silent && sv_address_is_relayed(&route->remote))
    return;
  if (now - patience >= dialler->unjudged_since && now - patience < dialler->unanswered_since)
    sv_notify(
        dialler->notifier, SV_NOTICE_STALLED, now,
        "%s answers, but the last step of the handshake does not get through%s. Still dialling.",
        sv_route_text(route).text,
        dialler->local->credentials->rsa
            ? ". Under RSA it is a large datagram, which this path may drop: set "
              "handshake-transport=tcp at both ends, or use identities"
            : "");
  else if (now - patience >= dialler->unanswered_since)
    sv_notify(dialler->notifier, SV_NOTICE_NO_ANSWER, now,
              "No answer from %s. Nobody is listening there, a firewall is in the way, or the two "
              "ends have different keys%s. Still dialling.",
              sv_route_text(route).text,
              route->transport == SV_TCP ? " or a different handshake-transport" : "");
}

static void dial(SvDialler *dialler, bool linked, SvTime now) {
  SvLocal *local = dialler->local;
  dialler->next_dial = now + sv_redial_interval(local);
  if (now >= dialler->next_lookup) {
    dialler->next_lookup = now + SV_SECOND;
    sv_announce(dialler->notifier, SV_EVENT_LOOK_UP, 0);
  }
  if (dialler->target_count == 0)
    return;
  if (!dialler->attempts[0] || is_spent(dialler, dialler->attempts[0], now))
    start_attempt(dialler, now);
  dialler->attempts[0]->sends++;
  for (int i = 0; i < dialler->target_count; i++) {
    dialler->targets[i].may_repeat = true;
    send_dial(dialler, dialler->attempts[0], &dialler->targets[i], now);
  }
  dialler->unanswered_since = MIN(dialler->unanswered_since, now);
  if (!linked)
    name_silence(dialler, now);
}

static SvTime repeat_confirm(SvDialler *dialler, SvTime now) {
  SvConfirm *confirm = dialler->confirm;
  if (now >= confirm->next_send) {
    sv_outbox_send(&dialler->local->outbox, &confirm->agreement.route,
                   &(SvWriter){.data = confirm->datagram, .size = confirm->size});
    confirm->next_send = now + sv_redial_interval(dialler->local);
  }
  return MIN(confirm->next_send, confirm->expires);
}

SvTime sv_dialler_tick(SvDialler *dialler, bool wanted, bool linked, SvTime now) {
  if (dialler->confirm && now >= dialler->confirm->expires)
    drop_confirm(dialler);
  SvTime next = dialler->confirm ? repeat_confirm(dialler, now) : SV_NEVER;
  if (!wanted || !dialler->local->settings.dials) {
    if (!dialler->confirm)
      sv_dialler_stop(dialler);
    return next;
  }
  for (int i = 0; i < SV_MAX_ATTEMPTS && dialler->attempts[i]; i++)
    if (now - dialler->attempts[i]->last_sent > sv_answer_lifetime(dialler->local))
      drop_attempts(dialler, i);
  if (now >= dialler->next_dial)
    dial(dialler, linked, now);
  return MIN(next, dialler->next_dial);
}

static bool is_held(SvHeldSession held, const SvGreeting *greeting, SvRoute from) {
  from.transport = SV_UDP;
  return held.id && memcmp(held.id, greeting->held_session, SV_SESSION_ID_SIZE) == 0 &&
         (!held.route || sv_route_equal(held.route, &from));
}

static bool is_usurper(SvHeldSession held, const SvIdentity *identity) {
  return held.identity && memcmp(held.identity->key, identity->key, SV_KEY_SIZE) != 0;
}

static SvDialOutcome confirm(SvDialler *dialler, const SvAttempt *attempt, SvHandshake *handshake,
                             const SvGreeting *greeting, const SvRoute *from, SvTime now) {
  const SvLocal *local = dialler->local;
  const SvKeying *keying = local->credentials->keying;
  drop_confirm(dialler);
  SvConfirm *next = dialler->confirm = sv_vault_new(SvConfirm);
  SvWriter out = sv_writer(next->datagram, sizeof next->datagram);
  sv_header_write(local, SV_DATAGRAM_CONFIRM, attempt->index, &out);
  if (!keying->write(handshake, SV_CONFIRM, NULL, &out)) {
    drop_confirm(dialler);
    return SV_DIAL_DROPPED;
  }
  /* Which of the repeats was answered is not known, so this is an upper bound. */
  SvTime round_trip = now - attempt->first_sent;
  dialler->round_trip = round_trip;
  dialler->unjudged_since = MIN(dialler->unjudged_since, now);
  SV_LOG(dialler->notifier, STORY, "confirming to %s", sv_route_text(from).text);
  next->index = attempt->index;
  next->size = out.size;
  next->next_send = now;
  next->expires = now + round_trip + 3 * sv_redial_interval(local);
  next->agreement = (SvAgreement){.route = *from, .round_trip = round_trip, .greeting = *greeting};
  sv_handshake_finish(handshake, &next->agreement);
  drop_attempts(dialler, 0);
  repeat_confirm(dialler, now);
  /* The peer may forget its answer, so dialling soon goes on beside the confirm. */
  dialler->next_dial = MAX(dialler->next_dial, now + 2 * sv_redial_interval(local));
  /* Over TCP the peer has yet to learn where media should go. */
  return keying->answer_proves && !greeting->busy && from->transport != SV_TCP ? SV_DIAL_PROVED
                                                                               : SV_DIAL_HANDLED;
}

/* A caller that has burnt half of its guesses slows down, and so leaves the listener's alone. */
static bool spend_guess(SvDialler *dialler, SvTime now) {
  SvLocal *local = dialler->local;
  if (!local->credentials->keying->guessable)
    return true;
  if (sv_budget_left(&local->guesses, now) <= SV_GUESS_BURST / 2)
    dialler->next_dial = now + 2 * SV_GUESS_INTERVAL;
  return sv_budget_spend(&local->guesses, now);
}

static void refund_guess(SvLocal *local) {
  if (local->credentials->keying->guessable)
    sv_budget_refund(&local->guesses);
}

static SvDialOutcome take_answer(SvDialler *dialler, SvAttempt *attempt, SvReader *body,
                                 const SvRoute *from, SvHeldSession held, SvTime now) {
  SvLocal *local = dialler->local;
  const SvKeying *keying = local->credentials->keying;
  if (body->left != keying->answer_size || !sv_budget_spend(&dialler->work, now) ||
      !spend_guess(dialler, now))
    return SV_DIAL_DROPPED;
  SvHandshake handshake = attempt->handshake;
  uint8_t greeting_bytes[SV_GREETING_SIZE] = {0};
  SvProof proof = keying->read(&handshake, SV_ANSWER, body, greeting_bytes);
  SvGreeting greeting = sv_greeting_read(greeting_bytes);
  SvDialOutcome outcome = SV_DIAL_DROPPED;
  attempt->answered = true;
  if (proof == SV_PROOF_OK && !sv_quantum_admits(local, greeting.features, &handshake.peer))
    proof = SV_PROOF_NOT_POST_QUANTUM;
  if (proof != SV_PROOF_GARBLED)
    dialler->unanswered_since = SV_NEVER;
  if (proof == SV_PROOF_OK && memcmp(greeting.instance, local->instance, SV_INSTANCE_SIZE) != 0) {
    /* Only a peer that has accepted the confirm knows its id, so this is as good as the verdict. */
    bool accepted = dialler->confirm && sv_same_secret(dialler->confirm->agreement.session_id,
                                                       greeting.held_session, SV_SESSION_ID_SIZE);
    bool still_linked = is_held(held, &greeting, *from);
    if (keying->answer_proves || accepted || still_linked)
      refund_guess(local);
    outcome = accepted ? SV_DIAL_ACCEPTED
              : still_linked || is_usurper(held, &handshake.peer)
                  ? SV_DIAL_HANDLED
                  : confirm(dialler, attempt, &handshake, &greeting, from, now);
  } else if (proof != SV_PROOF_OK && proof != SV_PROOF_GARBLED) {
    sv_name_own_refusal(local, dialler->notifier, proof, &handshake.peer, from, now);
    sv_send_refusal(local, from, attempt->index, proof);
  }
  sv_wipe(&handshake);
  return outcome;
}

static bool verdict_is(const SvConfirm *confirm, bool accepted, const uint8_t *tag) {
  uint8_t expected[SV_VERDICT_SIZE];
  sv_agreement_verdict(&confirm->agreement, accepted, expected);
  return sv_same_secret(expected, tag, SV_VERDICT_SIZE);
}

static SvDialOutcome take_verdict(SvDialler *dialler, SvReader *body, const SvRoute *from,
                                  SvTime now) {
  SvLocal *local = dialler->local;
  const uint8_t *tag = sv_read_bytes(body, SV_VERDICT_SIZE);
  if (tag && verdict_is(dialler->confirm, true, tag)) {
    if (!local->credentials->keying->answer_proves)
      refund_guess(local);
    return SV_DIAL_ACCEPTED;
  }
  if (!tag || !verdict_is(dialler->confirm, false, tag))
    return SV_DIAL_DROPPED;
  dialler->unjudged_since = SV_NEVER;
  /* An end that has just restarted is told "busy" for a moment, which is no news. */
  dialler->busy_since = MIN(dialler->busy_since, now);
  if (now - dialler->busy_since >
      sv_silence_limit(dialler->confirm->agreement.greeting.heartbeat_interval))
    sv_name_cause(local, dialler->notifier, sv_read8(body), from, now);
  return SV_DIAL_HANDLED;
}

static SvAttempt *find_attempt(const SvDialler *dialler, uint32_t index) {
  for (int i = 0; i < SV_MAX_ATTEMPTS && dialler->attempts[i]; i++)
    if (dialler->attempts[i]->index == index)
      return dialler->attempts[i];
  return NULL;
}

bool sv_dialler_has_target(SvDialler *dialler, const SvRoute *route) {
  return find_target(dialler, route);
}

SvDialOutcome sv_dialler_receive(SvDialler *dialler, const SvHeader *header, SvReader *body,
                                 const SvRoute *from, SvHeldSession held, SvTime now) {
  SvLocal *local = dialler->local;
  SvAttempt *attempt = find_attempt(dialler, header->index);
  SvTarget *target = find_target(dialler, from);
  bool confirming = dialler->confirm && dialler->confirm->index == header->index;
  bool matches = sv_header_matches(local, header);
  if (!target || (!attempt && !confirming))
    return SV_DIAL_DROPPED;
  if (header->type == SV_DATAGRAM_REFUSAL) {
    dialler->unanswered_since = dialler->unjudged_since = SV_NEVER;
    if (matches)
      sv_name_peer_refusal(local, dialler->notifier, sv_read8(body), from, now);
    else
      sv_name_mismatch(local, dialler->notifier, header, from, now);
    return SV_DIAL_HANDLED;
  }
  if (matches && confirming && header->type == SV_DATAGRAM_VERDICT)
    return take_verdict(dialler, body, from, now);
  if (matches && attempt && header->type == SV_DATAGRAM_ANSWER)
    return take_answer(dialler, attempt, body, &target->route, held, now);
  if (!matches || !attempt || header->type != SV_DATAGRAM_COOKIE || body->left != SV_COOKIE_SIZE)
    return SV_DIAL_DROPPED;
  sv_read_into(body, target->cookie, SV_COOKIE_SIZE);
  if (target->may_repeat)
    send_dial(dialler, attempt, target, now);
  target->may_repeat = false;
  return SV_DIAL_HANDLED;
}
