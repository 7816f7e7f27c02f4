#include "link/handshake/answerer.h"

#include "link/handshake/refusals.h"

/* Smaller datagrams get no refusal, so that none is larger than what caused it. */
#define LEAST_DIAL_BODY 32

void sv_answerer_init(SvAnswerer *answerer, SvLocal *local, SvNotifier *notifier) {
  answerer->local = local;
  answerer->notifier = notifier;
  answerer->work = sv_budget(SV_HANDSHAKES_PER_SECOND, SV_SECOND / SV_HANDSHAKES_PER_SECOND);
  sv_strangers_init(&answerer->strangers, local->random);
}

static void send_reply(const SvAnswerer *answerer, SvStranger *stranger) {
  sv_outbox_send(&answerer->local->outbox, &stranger->route,
                 &(SvWriter){.data = stranger->reply, .size = stranger->reply_size});
}

static void send_cookie(const SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  uint8_t bytes[SV_HEADER_SIZE + SV_COOKIE_SIZE];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(answerer->local, SV_DATAGRAM_COOKIE, caller->index, &out);
  sv_strangers_cookie(&answerer->strangers, &caller->route, now,
                      sv_answer_lifetime(answerer->local), sv_write_space(&out, SV_COOKIE_SIZE));
  sv_outbox_send(&answerer->local->outbox, &caller->route, &out);
}

static bool is_from(const SvStranger *stranger, const SvRoute *from, uint32_t index) {
  return stranger->index == index && sv_route_equal(&stranger->route, from);
}

static bool answer_repeat(SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  SvTime lifetime = sv_answer_lifetime(answerer->local);
  for (int i = 0; i < answerer->strangers.count; i++) {
    SvStranger *known = answerer->strangers.entries[i];
    if (!is_from(known, &caller->route, caller->index) ||
        memcmp(known->dial_digest, caller->dial_digest, SV_DIGEST_SIZE) != 0)
      continue;
    if (known->state == SV_ANSWERED) {
      known->expires = MIN(now, known->arrived + lifetime) + lifetime;
      send_reply(answerer, known);
    }
    return true;
  }
  return false;
}

static bool is_pressed(const SvAnswerer *answerer, SvTime now) {
  return sv_budget_left(&answerer->work, now) < SV_HANDSHAKES_PER_SECOND / 2;
}

/* Half of each budget is kept back: work for callers with a cookie, guesses for new addresses. */
static bool admit(SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  SvLocal *local = answerer->local;
  const SvKeying *keying = local->credentials->keying;
  if (!caller->had_cookie &&
      (keying->needs_cookie || is_pressed(answerer, now) ||
       !sv_strangers_make_room(&answerer->strangers, &caller->route, false, now))) {
    send_cookie(answerer, caller, now);
    return false;
  }
  bool seen = sv_strangers_count_at(&answerer->strangers, &caller->route) > 0;
  if (keying->guessable &&
      sv_budget_left(&local->guesses, now) <= (seen ? SV_GUESS_BURST / 2 : 0)) {
    sv_notify(answerer->notifier, SV_NOTICE_THROTTLED, now,
              "Too many calls have failed, the latest from %s, so answers are slowed down. "
              "Somebody may be guessing.",
              sv_route_text(&caller->route).text);
    return false;
  }
  return sv_budget_left(&answerer->work, now) > 0 &&
         sv_strangers_make_room(&answerer->strangers, &caller->route, caller->had_cookie, now) &&
         sv_budget_spend(&answerer->work, now) &&
         (!keying->guessable || sv_budget_spend(&local->guesses, now));
}

static bool read_dial(SvAnswerer *answerer, SvStranger *caller, SvReader *body, SvTime now) {
  SvLocal *local = answerer->local;
  uint8_t greeting[SV_GREETING_SIZE];
  sv_handshake_start(&caller->handshake, local, false, caller->index);
  SvProof proof = local->credentials->keying->read(&caller->handshake, SV_DIAL, body, greeting);
  if (proof != SV_PROOF_OK) {
    sv_name_own_refusal(local, answerer->notifier, proof, &caller->handshake.peer, &caller->route,
                        now);
    return false;
  }
  caller->agreement.greeting = sv_greeting_read(greeting);
  if (memcmp(caller->agreement.greeting.instance, local->instance, SV_INSTANCE_SIZE) != 0)
    return true;
  sv_notify(answerer->notifier, SV_NOTICE_OWN_MESSAGE, now,
            "This end's own call came back from %s. Check that peer names the other end.",
            sv_route_text(&caller->route).text);
  return false;
}

bool sv_answerer_answer(SvAnswerer *answerer, SvStranger *caller, SvOutlook outlook) {
  const SvLocal *local = answerer->local;
  SvGreeting greeting = sv_own_greeting(local);
  uint8_t greeting_bytes[SV_GREETING_SIZE];
  if (outlook.session_id)
    memcpy(greeting.held_session, outlook.session_id, SV_SESSION_ID_SIZE);
  /* Under the other keyings anyone who dials can read this. */
  greeting.busy = outlook.busy && local->credentials->keying->answer_proves;
  caller->handshake.familiar = outlook.familiar;
  sv_greeting_write(&greeting, greeting_bytes);

  SvWriter out = sv_writer(caller->reply, sizeof caller->reply);
  sv_header_write(local, SV_DATAGRAM_ANSWER, caller->index, &out);
  if (!local->credentials->keying->write(&caller->handshake, SV_ANSWER, greeting_bytes, &out))
    return false;
  caller->reply_size = out.size;
  SV_LOG(answerer->notifier, STORY, "answering a dial from %s", sv_route_text(&caller->route).text);
  send_reply(answerer, sv_strangers_add(&answerer->strangers, caller));
  return true;
}

bool sv_answerer_read_dial(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                           const SvRoute *from, SvStranger *caller, SvTime now) {
  SvLocal *local = answerer->local;
  SvTime lifetime = sv_answer_lifetime(local);
  if (!sv_header_matches(local, header)) {
    if (body->left >= LEAST_DIAL_BODY) {
      sv_name_mismatch(local, answerer->notifier, header, from, now);
      sv_send_refusal(local, from, header->index, SV_PROOF_GARBLED);
    }
    return false;
  }
  if (body->left < local->credentials->keying->answer_size ||
      body->left > SV_COOKIE_SIZE + SV_MAX_OPENING)
    return false;

  *caller = (SvStranger){
      .route = *from, .index = header->index, .arrived = now, .expires = now + lifetime};
  caller->had_cookie = sv_strangers_check_cookie(&answerer->strangers, from, now, lifetime,
                                                 sv_read_bytes(body, SV_COOKIE_SIZE));
  sv_strangers_digest(&answerer->strangers, body, caller->dial_digest);
  return !answer_repeat(answerer, caller, now) && read_dial(answerer, caller, body, now) &&
         admit(answerer, caller, now);
}

bool sv_answerer_take_refusal(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                              const SvRoute *from, SvTime now) {
  for (int i = 0; i < answerer->strangers.count; i++) {
    const SvStranger *stranger = answerer->strangers.entries[i];
    if (stranger->state == SV_ANSWERED && is_from(stranger, from, header->index)) {
      sv_name_peer_refusal(answerer->local, answerer->notifier, sv_read8(body), from, now);
      return true;
    }
  }
  return false;
}

static bool read_confirm(SvAnswerer *answerer, SvStranger *stranger, SvReader body, SvTime now) {
  SvLocal *local = answerer->local;
  const SvKeying *keying = local->credentials->keying;
  /* The dial has paid for one try. A garbled confirm may cost as much as a good one. */
  if (stranger->tried_to_confirm &&
      (is_pressed(answerer, now) || !sv_budget_spend(&answerer->work, now)))
    return false;
  stranger->tried_to_confirm = true;
  SvHandshake handshake = stranger->handshake;
  SvProof proof = keying->read(&handshake, SV_CONFIRM, &body, NULL);
  if (proof == SV_PROOF_OK) {
    stranger->state = SV_PROVED;
    stranger->agreement.route = stranger->route;
    stranger->agreement.round_trip = now - stranger->arrived;
    sv_handshake_finish(&handshake, &stranger->agreement);
    if (keying->guessable)
      sv_budget_refund(&local->guesses);
  } else if (proof != SV_PROOF_GARBLED) {
    stranger->state = SV_REFUSED;
    stranger->refusal = proof;
    sv_name_own_refusal(local, answerer->notifier, proof, &handshake.peer, &stranger->route, now);
  }
  sv_wipe(&handshake);
  if (proof != SV_PROOF_GARBLED)
    sv_wipe(&stranger->handshake);
  return proof != SV_PROOF_GARBLED;
}

SvStranger *sv_answerer_take_confirm(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                                     const SvRoute *from, SvTime now) {
  uint8_t digest[SV_DIGEST_SIZE];
  if (!sv_header_matches(answerer->local, header))
    return NULL;
  sv_strangers_digest(&answerer->strangers, body, digest);
  for (int i = 0; i < answerer->strangers.count; i++) {
    SvStranger *stranger = answerer->strangers.entries[i];
    if (!is_from(stranger, from, header->index))
      continue;
    if (stranger->state == SV_ANSWERED && read_confirm(answerer, stranger, *body, now))
      memcpy(stranger->confirm_digest, digest, sizeof digest);
    if (stranger->state == SV_ANSWERED ||
        memcmp(stranger->confirm_digest, digest, sizeof digest) != 0)
      continue;
    if (stranger->state == SV_REFUSED)
      sv_send_refusal(answerer->local, from, header->index, stranger->refusal);
    if (stranger->state == SV_ACCEPTED)
      send_reply(answerer, stranger);
    return stranger;
  }
  return NULL;
}

static void write_verdict(const SvAnswerer *answerer, const SvStranger *stranger, bool accepted,
                          SvWriter *out) {
  sv_header_write(answerer->local, SV_DATAGRAM_VERDICT, stranger->index, out);
  sv_agreement_verdict(&stranger->agreement, accepted, sv_write_space(out, SV_VERDICT_SIZE));
}

/* A dial that came by several paths was one guess, and a right one. */
static void refund_copies(SvAnswerer *answerer, const SvStranger *proved) {
  for (int i = 0; i < answerer->strangers.count; i++) {
    const SvStranger *copy = answerer->strangers.entries[i];
    if (copy->state == SV_ANSWERED &&
        memcmp(copy->dial_digest, proved->dial_digest, SV_DIGEST_SIZE) == 0)
      sv_budget_refund(&answerer->local->guesses);
  }
}

void sv_answerer_accept(SvAnswerer *answerer, SvStranger *stranger) {
  if (answerer->local->credentials->keying->guessable)
    refund_copies(answerer, stranger);
  SvWriter out = sv_writer(stranger->reply, sizeof stranger->reply);
  write_verdict(answerer, stranger, true, &out);
  stranger->reply_size = out.size;
  stranger->state = SV_ACCEPTED;
  sv_strangers_clear(&answerer->strangers, stranger, answerer->local->settings.max_peers == 0);
  sv_wipe(&stranger->agreement);
  send_reply(answerer, stranger);
}

void sv_answerer_say_busy(SvAnswerer *answerer, const SvStranger *stranger, SvCause cause) {
  uint8_t bytes[SV_HEADER_SIZE + SV_VERDICT_SIZE + 1];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  write_verdict(answerer, stranger, false, &out);
  if (cause != SV_NO_CAUSE)
    sv_write8(&out, cause);
  sv_outbox_send(&answerer->local->outbox, &stranger->route, &out);
}
