#include "link/handshake/dialler.h"

/* One dial is sent this many times before a new one is made. The peer answers repeats from memory,
 * so they cost no public-key work and no guess. */
#define SENDS_PER_ATTEMPT 5
#define PATIENCE_BEFORE_WARNING (3 * SV_SECOND)

struct SvAttempt {
  uint32_t index;
  int sends;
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

void sv_dialler_init(SvDialler *dialler, SvContext *context) {
  *dialler = (SvDialler){.context = context};
  sv_dialler_stop(dialler);
}

void sv_dialler_set_targets(SvDialler *dialler, const SvAddress *addresses, int count) {
  if (dialler->target_count == 0)
    dialler->next_dial = SV_LONG_AGO;
  dialler->target_count = MIN(count, SV_MAX_PEER_ADDRESSES);
  for (int i = 0; i < dialler->target_count; i++)
    if (!sv_address_equal(&dialler->targets[i].address, &addresses[i]))
      dialler->targets[i] = (SvTarget){.address = addresses[i]};
}

static void drop_attempts(SvDialler *dialler, int first) {
  for (int i = first; i < SV_MAX_ATTEMPTS; i++)
    sv_free_secret(g_steal_pointer(&dialler->attempts[i]), sizeof(SvAttempt));
}

static void drop_confirm(SvDialler *dialler) {
  sv_free_secret(g_steal_pointer(&dialler->confirm), sizeof(SvConfirm));
}

void sv_dialler_stop(SvDialler *dialler) {
  drop_attempts(dialler, 0);
  drop_confirm(dialler);
  dialler->next_dial = dialler->next_lookup = SV_LONG_AGO;
  dialler->unanswered_since = dialler->busy_since = SV_NEVER;
}

const SvAgreement *sv_dialler_agreement(const SvDialler *dialler) {
  return dialler->confirm ? &dialler->confirm->agreement : NULL;
}

static void start_attempt(SvDialler *dialler, SvTime now) {
  const SvContext *context = dialler->context;
  const SvKeying *keying = context->credentials->keying;
  SvAttempt *attempt = g_new0(SvAttempt, 1);
  SvWriter body = sv_writer(attempt->body, sizeof attempt->body);
  SvGreeting greeting = sv_own_greeting(context);
  uint8_t greeting_bytes[SV_GREETING_SIZE];
  sv_greeting_write(&greeting, greeting_bytes);
  attempt->index = sv_random32(context->host.random);
  attempt->first_sent = now;
  sv_handshake_start(&attempt->handshake, context, true, attempt->index);
  keying->write(&attempt->handshake, SV_DIAL, greeting_bytes, &body);
  attempt->size = MAX(body.size, keying->answer_size - SV_COOKIE_SIZE);

  drop_attempts(dialler, SV_MAX_ATTEMPTS - 1);
  memmove(dialler->attempts + 1, dialler->attempts, (SV_MAX_ATTEMPTS - 1) * sizeof(SvAttempt *));
  dialler->attempts[0] = attempt;
}

static void send_dial(SvDialler *dialler, SvAttempt *attempt, const SvTarget *target, SvTime now) {
  uint8_t bytes[SV_HEADER_SIZE + SV_COOKIE_SIZE + SV_MAX_OPENING];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(dialler->context, SV_DATAGRAM_DIAL, attempt->index, &out);
  sv_write_bytes(&out, target->cookie, SV_COOKIE_SIZE);
  sv_write_bytes(&out, attempt->body, attempt->size);
  sv_context_send(dialler->context, &target->address, &out);
  attempt->last_sent = now;
}

static void dial(SvDialler *dialler, SvTime now) {
  SvContext *context = dialler->context;
  dialler->next_dial = now + sv_redial_interval(context);
  if (now >= dialler->next_lookup && context->host.dialling) {
    dialler->next_lookup = now + SV_SECOND;
    context->host.dialling(context->host.user);
  }
  if (dialler->target_count == 0)
    return;
  if (!dialler->attempts[0] || dialler->attempts[0]->sends >= SENDS_PER_ATTEMPT)
    start_attempt(dialler, now);
  dialler->attempts[0]->sends++;
  for (int i = 0; i < dialler->target_count; i++) {
    dialler->targets[i].may_repeat = true;
    send_dial(dialler, dialler->attempts[0], &dialler->targets[i], now);
  }
  dialler->unanswered_since = MIN(dialler->unanswered_since, now);
  if (!context->linked && now - dialler->unanswered_since >= PATIENCE_BEFORE_WARNING)
    sv_notify(&context->notifier, SV_NOTICE_NO_ANSWER, now,
              "No answer from %s. Nobody is listening there, a firewall is in the way, or the two "
              "ends have different keys%s. Still dialling.",
              sv_address_text(&dialler->targets[0].address).text,
              dialler->targets[0].address.tcp ? " or a different handshake-transport" : "");
}

static SvTime repeat_confirm(SvDialler *dialler, SvTime now) {
  SvConfirm *confirm = dialler->confirm;
  if (now >= confirm->next_send) {
    sv_context_send(dialler->context, &confirm->agreement.address,
                    &(SvWriter){.data = confirm->datagram, .size = confirm->size});
    confirm->next_send = now + sv_redial_interval(dialler->context);
  }
  return MIN(confirm->next_send, confirm->expires);
}

SvTime sv_dialler_tick(SvDialler *dialler, bool wanted, SvTime now) {
  if (dialler->confirm && now >= dialler->confirm->expires)
    drop_confirm(dialler);
  SvTime next = dialler->confirm ? repeat_confirm(dialler, now) : SV_NEVER;
  if (!wanted || !dialler->context->settings.dials) {
    if (!dialler->confirm)
      sv_dialler_stop(dialler);
    return next;
  }
  for (int i = 0; i < SV_MAX_ATTEMPTS && dialler->attempts[i]; i++)
    if (now - dialler->attempts[i]->last_sent > sv_answer_lifetime(dialler->context))
      drop_attempts(dialler, i);
  if (now >= dialler->next_dial)
    dial(dialler, now);
  return MIN(next, dialler->next_dial);
}

static bool is_held(SvHeldSession held, const SvGreeting *greeting, SvAddress from) {
  from.tcp = false;
  return held.id && memcmp(held.id, greeting->held_session, SV_SESSION_ID_SIZE) == 0 &&
         sv_address_equal(held.address, &from);
}

static SvDialOutcome confirm(SvDialler *dialler, const SvAttempt *attempt, SvHandshake *handshake,
                             const SvGreeting *greeting, const SvAddress *from, SvTime now) {
  const SvContext *context = dialler->context;
  const SvKeying *keying = context->credentials->keying;
  drop_confirm(dialler);
  SvConfirm *next = dialler->confirm = g_new0(SvConfirm, 1);
  SvWriter out = sv_writer(next->datagram, sizeof next->datagram);
  sv_header_write(context, SV_DATAGRAM_CONFIRM, attempt->index, &out);
  if (!keying->write(handshake, SV_CONFIRM, NULL, &out)) {
    drop_confirm(dialler);
    return SV_DIAL_DROPPED;
  }
  /* Which of the repeats was answered is not known, so this is an upper bound. */
  SvTime round_trip = now - attempt->first_sent;
  next->index = attempt->index;
  next->size = out.size;
  next->next_send = now;
  next->expires = now + round_trip + 3 * sv_redial_interval(context);
  next->agreement = (SvAgreement){.address = *from, .greeting = *greeting};
  sv_handshake_finish(handshake, &next->agreement);
  drop_attempts(dialler, 0);
  repeat_confirm(dialler, now);
  /* The peer may forget its answer, so dialling soon goes on beside the confirm. */
  dialler->next_dial = MAX(dialler->next_dial, now + 2 * sv_redial_interval(context));
  /* Over TCP the peer has yet to learn where media should go. */
  return keying->answer_proves && !greeting->busy && !from->tcp ? SV_DIAL_PROVED : SV_DIAL_HANDLED;
}

/* A caller that has burnt half of its guesses slows down, and so leaves the listener's alone. */
static bool spend_guess(SvDialler *dialler, SvTime now) {
  SvContext *context = dialler->context;
  if (!context->credentials->keying->guessable)
    return true;
  if (sv_budget_left(&context->guesses, now) <= SV_GUESS_BURST / 2)
    dialler->next_dial = now + 2 * SV_GUESS_INTERVAL;
  return sv_budget_spend(&context->guesses, now);
}

static void refund_guess(SvContext *context) {
  if (context->credentials->keying->guessable)
    sv_budget_refund(&context->guesses);
}

static SvDialOutcome take_answer(SvDialler *dialler, const SvAttempt *attempt, SvReader *body,
                                 const SvAddress *from, SvHeldSession held, SvTime now) {
  SvContext *context = dialler->context;
  const SvKeying *keying = context->credentials->keying;
  if (body->left != keying->answer_size || !spend_guess(dialler, now))
    return SV_DIAL_DROPPED;
  SvHandshake handshake = attempt->handshake;
  uint8_t greeting_bytes[SV_GREETING_SIZE] = {0};
  SvProof proof = keying->read(&handshake, SV_ANSWER, body, greeting_bytes);
  SvGreeting greeting = sv_greeting_read(greeting_bytes);
  SvDialOutcome outcome = SV_DIAL_DROPPED;
  if (proof != SV_PROOF_GARBLED)
    dialler->unanswered_since = SV_NEVER;
  if (proof == SV_PROOF_OK && memcmp(greeting.instance, context->instance, SV_INSTANCE_SIZE) != 0) {
    /* Only a peer that has accepted the confirm knows its id, so this is as good as the verdict. */
    bool accepted = dialler->confirm && sv_same_secret(dialler->confirm->agreement.session_id,
                                                       greeting.held_session, SV_SESSION_ID_SIZE);
    bool still_linked = is_held(held, &greeting, *from);
    if (keying->answer_proves || accepted || still_linked)
      refund_guess(context);
    outcome = accepted       ? SV_DIAL_ACCEPTED
              : still_linked ? SV_DIAL_HANDLED
                             : confirm(dialler, attempt, &handshake, &greeting, from, now);
  } else if (proof != SV_PROOF_OK && proof != SV_PROOF_GARBLED) {
    sv_name_own_refusal(context, proof, &handshake.peer, from, now);
    sv_send_refusal(context, from, attempt->index, proof);
  }
  sv_wipe(&handshake);
  return outcome;
}

static bool verdict_is(const SvConfirm *confirm, bool accepted, const uint8_t *tag) {
  uint8_t expected[SV_VERDICT_SIZE];
  sv_agreement_verdict(&confirm->agreement, accepted, expected);
  return sv_same_secret(expected, tag, SV_VERDICT_SIZE);
}

static SvDialOutcome take_verdict(SvDialler *dialler, SvReader *body, const SvAddress *from,
                                  SvTime now) {
  SvContext *context = dialler->context;
  const uint8_t *tag = sv_read_bytes(body, SV_VERDICT_SIZE);
  if (tag && verdict_is(dialler->confirm, true, tag)) {
    if (!context->credentials->keying->answer_proves)
      refund_guess(context);
    return SV_DIAL_ACCEPTED;
  }
  if (!tag || !verdict_is(dialler->confirm, false, tag))
    return SV_DIAL_DROPPED;
  /* An end that has just restarted is told "busy" for a moment, which is no news. */
  dialler->busy_since = MIN(dialler->busy_since, now);
  if (now - dialler->busy_since >
      sv_silence_limit(dialler->confirm->agreement.greeting.heartbeat_interval))
    sv_notify(&context->notifier, SV_NOTICE_BUSY, now,
              "%s is busy with another peer. Still dialling.", sv_address_text(from).text);
  return SV_DIAL_HANDLED;
}

static SvAttempt *find_attempt(const SvDialler *dialler, uint32_t index) {
  for (int i = 0; i < SV_MAX_ATTEMPTS && dialler->attempts[i]; i++)
    if (dialler->attempts[i]->index == index)
      return dialler->attempts[i];
  return NULL;
}

static SvTarget *find_target(SvDialler *dialler, const SvAddress *address) {
  for (int i = 0; i < dialler->target_count; i++)
    if (sv_address_equal(&dialler->targets[i].address, address))
      return &dialler->targets[i];
  return NULL;
}

SvDialOutcome sv_dialler_receive(SvDialler *dialler, const SvHeader *header, SvReader *body,
                                 const SvAddress *from, SvHeldSession held, SvTime now) {
  SvContext *context = dialler->context;
  SvAttempt *attempt = find_attempt(dialler, header->index);
  SvTarget *target = find_target(dialler, from);
  bool confirming = dialler->confirm && dialler->confirm->index == header->index;
  bool matches = sv_header_matches(context, header);
  if (!target || (!attempt && !confirming))
    return SV_DIAL_DROPPED;
  if (header->type == SV_DATAGRAM_REFUSAL) {
    dialler->unanswered_since = SV_NEVER;
    if (matches)
      sv_name_peer_refusal(context, sv_read8(body), from, now);
    else
      sv_header_name_mismatch(context, header, from, now);
    return SV_DIAL_HANDLED;
  }
  if (matches && confirming && header->type == SV_DATAGRAM_VERDICT)
    return take_verdict(dialler, body, from, now);
  if (matches && attempt && header->type == SV_DATAGRAM_ANSWER)
    return take_answer(dialler, attempt, body, &target->address, held, now);
  if (!matches || !attempt || header->type != SV_DATAGRAM_COOKIE || body->left != SV_COOKIE_SIZE)
    return SV_DIAL_DROPPED;
  sv_read_into(body, target->cookie, SV_COOKIE_SIZE);
  if (target->may_repeat)
    send_dial(dialler, attempt, target, now);
  target->may_repeat = false;
  return SV_DIAL_HANDLED;
}
