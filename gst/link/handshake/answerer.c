#include "link/handshake/answerer.h"

/* Smaller datagrams get no refusal, so that none is larger than what caused it. */
#define LEAST_DIAL_BODY 32

void sv_answerer_init(SvAnswerer *answerer, SvContext *context) {
  answerer->context = context;
  answerer->work = sv_budget(SV_HANDSHAKES_PER_SECOND, SV_SECOND / SV_HANDSHAKES_PER_SECOND);
  sv_strangers_init(&answerer->strangers, context->host.random);
}

static void send_reply(const SvAnswerer *answerer, SvStranger *stranger) {
  sv_context_send(answerer->context, &stranger->address,
                  &(SvWriter){.data = stranger->reply, .size = stranger->reply_size});
}

static void send_cookie(const SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  uint8_t bytes[SV_HEADER_SIZE + SV_COOKIE_SIZE];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(answerer->context, SV_DATAGRAM_COOKIE, caller->index, &out);
  sv_strangers_cookie(&answerer->strangers, &caller->address, now,
                      sv_answer_lifetime(answerer->context), sv_write_space(&out, SV_COOKIE_SIZE));
  sv_context_send(answerer->context, &caller->address, &out);
}

static bool is_from(const SvStranger *stranger, const SvAddress *from, uint32_t index) {
  return stranger->index == index && sv_address_equal(&stranger->address, from);
}

static bool answer_repeat(SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  SvTime lifetime = sv_answer_lifetime(answerer->context);
  for (int i = 0; i < answerer->strangers.count; i++) {
    SvStranger *known = answerer->strangers.entries[i];
    if (!is_from(known, &caller->address, caller->index) ||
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

/* Half of each budget is kept back: work for callers with a cookie, guesses for new addresses. */
static bool admit(SvAnswerer *answerer, const SvStranger *caller, SvTime now) {
  SvContext *context = answerer->context;
  const SvKeying *keying = context->credentials->keying;
  bool pressed = sv_budget_left(&answerer->work, now) < SV_HANDSHAKES_PER_SECOND / 2;
  if (!caller->had_cookie &&
      (keying->needs_cookie || pressed ||
       !sv_strangers_make_room(&answerer->strangers, &caller->address, false, now))) {
    send_cookie(answerer, caller, now);
    return false;
  }
  bool seen = sv_strangers_count_at(&answerer->strangers, &caller->address) > 0;
  if (keying->guessable &&
      sv_budget_left(&context->guesses, now) <= (seen ? SV_GUESS_BURST / 2 : 0)) {
    sv_notify(&context->notifier, SV_NOTICE_THROTTLED, now,
              "Too many calls have failed, the latest from %s, so answers are slowed down. "
              "Somebody may be guessing.",
              sv_address_text(&caller->address).text);
    return false;
  }
  return sv_budget_left(&answerer->work, now) > 0 &&
         sv_strangers_make_room(&answerer->strangers, &caller->address, caller->had_cookie, now) &&
         sv_budget_spend(&answerer->work, now) &&
         (!keying->guessable || sv_budget_spend(&context->guesses, now));
}

static bool read_dial(SvAnswerer *answerer, SvStranger *caller, SvReader *body, SvTime now) {
  SvContext *context = answerer->context;
  uint8_t greeting[SV_GREETING_SIZE];
  sv_handshake_start(&caller->handshake, context, false, caller->index);
  SvProof proof = context->credentials->keying->read(&caller->handshake, SV_DIAL, body, greeting);
  if (proof != SV_PROOF_OK) {
    sv_name_own_refusal(context, proof, &caller->handshake.peer, &caller->address, now);
    return false;
  }
  caller->agreement.greeting = sv_greeting_read(greeting);
  if (memcmp(caller->agreement.greeting.instance, context->instance, SV_INSTANCE_SIZE) != 0)
    return true;
  sv_notify(&context->notifier, SV_NOTICE_OWN_MESSAGE, now,
            "This end's own call came back from %s. Check that peer names the other end.",
            sv_address_text(&caller->address).text);
  return false;
}

static bool answer(SvAnswerer *answerer, SvStranger *caller, SvOccupancy occupancy) {
  const SvContext *context = answerer->context;
  SvGreeting greeting = sv_own_greeting(context);
  uint8_t greeting_bytes[SV_GREETING_SIZE];
  if (occupancy.peer_instance &&
      memcmp(occupancy.peer_instance, caller->agreement.greeting.instance, SV_INSTANCE_SIZE) == 0)
    memcpy(greeting.held_session, occupancy.session_id, SV_SESSION_ID_SIZE);
  else
    greeting.busy = occupancy.peer_is_alive;
  sv_greeting_write(&greeting, greeting_bytes);

  SvWriter out = sv_writer(caller->reply, sizeof caller->reply);
  sv_header_write(context, SV_DATAGRAM_ANSWER, caller->index, &out);
  if (!context->credentials->keying->write(&caller->handshake, SV_ANSWER, greeting_bytes, &out))
    return false;
  caller->reply_size = out.size;
  send_reply(answerer, sv_strangers_add(&answerer->strangers, caller));
  return true;
}

bool sv_answerer_take_dial(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                           const SvAddress *from, SvOccupancy occupancy, SvTime now) {
  SvContext *context = answerer->context;
  SvTime lifetime = sv_answer_lifetime(context);
  if (!sv_header_matches(context, header)) {
    if (body->left >= LEAST_DIAL_BODY) {
      sv_header_name_mismatch(context, header, from, now);
      sv_send_refusal(context, from, header->index, SV_PROOF_GARBLED);
    }
    return false;
  }
  if (body->left < context->credentials->keying->answer_size ||
      body->left > SV_COOKIE_SIZE + SV_MAX_OPENING)
    return false;

  SvStranger caller = {
      .address = *from, .index = header->index, .arrived = now, .expires = now + lifetime};
  caller.had_cookie = sv_strangers_check_cookie(&answerer->strangers, from, now, lifetime,
                                                sv_read_bytes(body, SV_COOKIE_SIZE));
  sv_strangers_digest(&answerer->strangers, body, caller.dial_digest);
  bool answered = !answer_repeat(answerer, &caller, now) &&
                  read_dial(answerer, &caller, body, now) && admit(answerer, &caller, now) &&
                  answer(answerer, &caller, occupancy);
  sv_wipe(&caller);
  return answered;
}

bool sv_answerer_take_refusal(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                              const SvAddress *from, SvTime now) {
  for (int i = 0; i < answerer->strangers.count; i++) {
    const SvStranger *stranger = answerer->strangers.entries[i];
    if (stranger->state == SV_ANSWERED && is_from(stranger, from, header->index)) {
      sv_name_peer_refusal(answerer->context, sv_read8(body), from, now);
      return true;
    }
  }
  return false;
}

static bool read_confirm(SvAnswerer *answerer, SvStranger *stranger, SvReader body, SvTime now) {
  SvContext *context = answerer->context;
  const SvKeying *keying = context->credentials->keying;
  SvHandshake handshake = stranger->handshake;
  SvProof proof = keying->read(&handshake, SV_CONFIRM, &body, NULL);
  if (proof == SV_PROOF_OK) {
    stranger->state = SV_PROVED;
    stranger->agreement.address = stranger->address;
    sv_handshake_finish(&handshake, &stranger->agreement);
    if (keying->guessable)
      sv_budget_refund(&context->guesses);
  } else if (proof != SV_PROOF_GARBLED) {
    stranger->state = SV_REFUSED;
    stranger->refusal = proof;
    sv_name_own_refusal(context, proof, &handshake.peer, &stranger->address, now);
  }
  sv_wipe(&handshake);
  if (proof != SV_PROOF_GARBLED)
    sv_wipe(&stranger->handshake);
  return proof != SV_PROOF_GARBLED;
}

SvStranger *sv_answerer_take_confirm(SvAnswerer *answerer, const SvHeader *header, SvReader *body,
                                     const SvAddress *from, SvTime now) {
  uint8_t digest[SV_DIGEST_SIZE];
  if (!sv_header_matches(answerer->context, header))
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
      sv_send_refusal(answerer->context, from, header->index, stranger->refusal);
    if (stranger->state == SV_ACCEPTED)
      send_reply(answerer, stranger);
    return stranger;
  }
  return NULL;
}

static void write_verdict(const SvAnswerer *answerer, const SvStranger *stranger, bool accepted,
                          SvWriter *out) {
  sv_header_write(answerer->context, SV_DATAGRAM_VERDICT, stranger->index, out);
  sv_agreement_verdict(&stranger->agreement, accepted, sv_write_space(out, SV_VERDICT_SIZE));
}

void sv_answerer_accept(SvAnswerer *answerer, SvStranger *stranger) {
  SvWriter out = sv_writer(stranger->reply, sizeof stranger->reply);
  write_verdict(answerer, stranger, true, &out);
  stranger->reply_size = out.size;
  stranger->state = SV_ACCEPTED;
  sv_strangers_clear(&answerer->strangers, stranger);
  sv_wipe(&stranger->agreement);
  send_reply(answerer, stranger);
}

void sv_answerer_say_busy(SvAnswerer *answerer, const SvStranger *stranger) {
  uint8_t bytes[SV_HEADER_SIZE + SV_VERDICT_SIZE];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  write_verdict(answerer, stranger, false, &out);
  sv_context_send(answerer->context, &stranger->address, &out);
}
