#include "link/handshake/handshake.h"

#include "link/keying/key_text.h"

#define MAGIC 0x5356 /* "SV" */

void sv_header_write(const SvContext *context, SvDatagramType type, uint32_t index, SvWriter *out) {
  sv_write8(out, type);
  sv_write16(out, MAGIC);
  sv_write8(out, SV_PROTOCOL_VERSION);
  sv_write8(out, context->credentials->keying->id);
  sv_write8(out, context->settings.control_cipher);
  sv_write32(out, index);
}

bool sv_header_read(SvReader *in, SvHeader *header) {
  header->type = sv_read8(in);
  uint16_t magic = sv_read16(in);
  header->version = sv_read8(in);
  header->keying = sv_read8(in);
  header->control_cipher = sv_read8(in);
  header->index = sv_read32(in);
  return !in->failed && magic == MAGIC;
}

bool sv_header_matches(const SvContext *context, const SvHeader *header) {
  return header->version == SV_PROTOCOL_VERSION &&
         header->keying == context->credentials->keying->id &&
         header->control_cipher == context->settings.control_cipher;
}

void sv_header_name_mismatch(SvContext *context, const SvHeader *header, const SvAddress *from,
                             SvTime now) {
  const SvKeying *own = context->credentials->keying, *other = sv_keying_find(header->keying);
  if (header->version != SV_PROTOCOL_VERSION)
    sv_notify(&context->notifier, SV_NOTICE_OTHER_VERSION, now,
              "%s speaks version %u of the protocol, and this end version %u. Upgrade the older "
              "one.",
              sv_address_text(from).text, header->version, SV_PROTOCOL_VERSION);
  else if (other != own)
    sv_notify(&context->notifier, SV_NOTICE_OTHER_KEYING, now,
              "%s is keyed by %s, and this end by %s. Use the same way of keying at both ends.",
              sv_address_text(from).text, other ? other->name : "something unknown", own->name);
  else
    sv_notify(&context->notifier, SV_NOTICE_OTHER_CIPHER, now,
              "%s has another control-cipher than this end. Set the same at both ends.",
              sv_address_text(from).text);
}

SvGreeting sv_own_greeting(const SvContext *context) {
  SvGreeting greeting = {.heartbeat_interval = context->settings.heartbeat_interval};
  memcpy(greeting.instance, context->instance, SV_INSTANCE_SIZE);
  return greeting;
}

void sv_greeting_write(const SvGreeting *greeting, uint8_t bytes[SV_GREETING_SIZE]) {
  SvWriter out = sv_writer(bytes, SV_GREETING_SIZE);
  sv_write_bytes(&out, greeting->instance, SV_INSTANCE_SIZE);
  sv_write16(&out, (uint16_t)(greeting->heartbeat_interval / SV_MS));
  sv_write8(&out, greeting->busy);
  sv_write_bytes(&out, greeting->held_session, SV_SESSION_ID_SIZE);
}

SvGreeting sv_greeting_read(const uint8_t bytes[SV_GREETING_SIZE]) {
  SvReader in = sv_reader(bytes, SV_GREETING_SIZE);
  SvGreeting greeting;
  sv_read_into(&in, greeting.instance, SV_INSTANCE_SIZE);
  uint16_t heartbeat_ms = sv_read16(&in);
  greeting.heartbeat_interval = MIN(heartbeat_ms, SV_MAX_HEARTBEAT_MS) * SV_MS;
  greeting.busy = sv_read8(&in) & 1;
  sv_read_into(&in, greeting.held_session, SV_SESSION_ID_SIZE);
  return greeting;
}

void sv_handshake_start(SvHandshake *handshake, const SvContext *context, bool initiator,
                        uint32_t index) {
  uint8_t prologue[SV_HEADER_SIZE];
  SvWriter out = sv_writer(prologue, sizeof prologue);
  sv_header_write(context, SV_DATAGRAM_DIAL, index, &out);
  *handshake = (SvHandshake){.credentials = context->credentials, .random = context->host.random};
  sv_noise_start(&handshake->noise, context->credentials->keying->pattern, initiator, prologue,
                 sizeof prologue);
}

void sv_handshake_finish(SvHandshake *handshake, SvAgreement *agreement) {
  uint8_t input[3][SV_KEY_SIZE];
  memcpy(input[0], handshake->noise.transport[0].key, SV_KEY_SIZE);
  memcpy(input[1], handshake->noise.transport[1].key, SV_KEY_SIZE);
  memcpy(input[2], handshake->extra_secret, SV_KEY_SIZE);
  sv_extract(agreement->master, handshake->noise.hash, (const uint8_t *)input, sizeof input);
  sv_expand(agreement->session_id, SV_SESSION_ID_SIZE, agreement->master, "session id", NULL, 0);
  agreement->initiator = handshake->noise.initiator;
  agreement->peer = handshake->peer;
  sv_wipe(&input);
  sv_wipe(handshake);
}

void sv_agreement_verdict(const SvAgreement *agreement, bool accepted,
                          uint8_t tag[SV_VERDICT_SIZE]) {
  sv_expand(tag, SV_VERDICT_SIZE, agreement->master, accepted ? "accepted" : "busy", NULL, 0);
}

void sv_send_refusal(const SvContext *context, const SvAddress *to, uint32_t index,
                     SvProof reason) {
  uint8_t bytes[SV_HEADER_SIZE + 1];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_header_write(context, SV_DATAGRAM_REFUSAL, index, &out);
  sv_write8(&out, reason);
  sv_context_send(context, to, &out);
}

static void name_wrong_secret(SvContext *context, const char *who, SvTime now) {
  if (context->credentials->keying == &sv_passphrase_keying)
    sv_notify(&context->notifier, SV_NOTICE_WRONG_KEY, now,
              "%s has the wrong passphrase. Both ends need the same one.", who);
  else
    sv_notify(&context->notifier, SV_NOTICE_WRONG_KEY, now,
              "Refused %s: it has the wrong key. Both ends need a copy of the same key file.", who);
}

void sv_name_own_refusal(SvContext *context, SvProof reason, const SvPeer *peer,
                         const SvAddress *from, SvTime now) {
  SvNotifier *notifier = &context->notifier;
  SvAddressText who = sv_address_text(from);
  if (reason == SV_PROOF_WRONG_SECRET)
    name_wrong_secret(context, who.text, now);
  else if (reason == SV_PROOF_NOT_AUTHORIZED)
    sv_notify(notifier, SV_NOTICE_NOT_AUTHORIZED, now,
              "Refused %s: its key (%s) is not in the authorized file.", who.text,
              sv_key_text(context->credentials->rsa ? "RSA " : SV_PUBLIC_PREFIX, peer->key).text);
  else if (reason == SV_PROOF_BAD_SIGNATURE)
    sv_notify(notifier, SV_NOTICE_BAD_SIGNATURE, now,
              "Refused %s: its signature failed. It does not hold the private key that it claims.",
              who.text);
  else if (reason == SV_PROOF_OTHER_PEER)
    sv_notify(notifier, SV_NOTICE_OTHER_PEER, now,
              "Refused %s: it is not the peer whose code was shown. To take a new peer, restart "
              "this end and compare the new code.",
              who.text);
}

void sv_name_peer_refusal(SvContext *context, uint8_t reason, const SvAddress *from, SvTime now) {
  SvNotifier *notifier = &context->notifier;
  SvAddressText who = sv_address_text(from);
  if (reason == SV_PROOF_WRONG_SECRET)
    name_wrong_secret(context, who.text, now);
  else if (reason == SV_PROOF_NOT_AUTHORIZED)
    sv_notify(notifier, SV_NOTICE_NOT_AUTHORIZED, now,
              "%s says that this end's key is not in its authorized file. Add there what "
              "'securevoice pubkey' prints here.",
              who.text);
  else if (reason == SV_PROOF_BAD_SIGNATURE)
    sv_notify(notifier, SV_NOTICE_BAD_SIGNATURE, now,
              "%s says that this end's signature failed. Check the identity file here against the "
              "authorized file there.",
              who.text);
  else if (reason == SV_PROOF_OTHER_PEER)
    sv_notify(notifier, SV_NOTICE_OTHER_PEER, now,
              "%s says that it is pinned to an earlier peer. Restart it, and compare the new code.",
              who.text);
}
