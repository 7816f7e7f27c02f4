#include "link/handshake/handshake.h"

#include "link/quantum/policy.h"

#define MAGIC 0x5356 /* "SV" */
#define BUSY 1       /* in a greeting's flags */

void sv_header_write(const SvLocal *local, SvDatagramType type, uint32_t index, SvWriter *out) {
  sv_write8(out, type);
  sv_write16(out, MAGIC);
  sv_write8(out, SV_PROTOCOL_VERSION);
  sv_write8(out, local->credentials->keying->id);
  sv_write8(out, local->settings.control_cipher);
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

bool sv_header_matches(const SvLocal *local, const SvHeader *header) {
  return header->version == SV_PROTOCOL_VERSION &&
         header->keying == local->credentials->keying->id &&
         header->control_cipher == local->settings.control_cipher;
}

SvGreeting sv_own_greeting(const SvLocal *local) {
  SvGreeting greeting = {.heartbeat_interval = local->settings.heartbeat_interval,
                         .features = SV_FEATURE_TRAILERS | SV_FEATURE_PATHS |
                                     (local->settings.max_peers > 0 ? SV_FEATURE_HUB : 0)};
  if (local->settings.repair != SV_REPAIR_OFF)
    greeting.features |= SV_FEATURE_REPAIR;
  if (local->settings.probes)
    greeting.features |= SV_FEATURE_PROBE;
  if (sv_quantum_is_offered(local))
    greeting.features |= SV_FEATURE_POST_QUANTUM;
  memcpy(greeting.instance, local->instance, SV_INSTANCE_SIZE);
  return greeting;
}

void sv_greeting_write(const SvGreeting *greeting, uint8_t bytes[SV_GREETING_SIZE]) {
  SvWriter out = sv_writer(bytes, SV_GREETING_SIZE);
  sv_write_bytes(&out, greeting->instance, SV_INSTANCE_SIZE);
  sv_write16(&out, (uint16_t)(greeting->heartbeat_interval / SV_MS));
  sv_write8(&out, greeting->busy | greeting->features);
  sv_write_bytes(&out, greeting->held_session, SV_SESSION_ID_SIZE);
}

SvGreeting sv_greeting_read(const uint8_t bytes[SV_GREETING_SIZE]) {
  SvReader in = sv_reader(bytes, SV_GREETING_SIZE);
  SvGreeting greeting;
  sv_read_into(&in, greeting.instance, SV_INSTANCE_SIZE);
  uint16_t heartbeat_ms = sv_read16(&in);
  greeting.heartbeat_interval = MIN(heartbeat_ms, SV_MAX_HEARTBEAT_MS) * SV_MS;
  uint8_t flags = sv_read8(&in);
  greeting.busy = flags & BUSY;
  greeting.features = flags & ~BUSY;
  sv_read_into(&in, greeting.held_session, SV_SESSION_ID_SIZE);
  return greeting;
}

void sv_handshake_start(SvHandshake *handshake, const SvLocal *local, bool initiator,
                        uint32_t index) {
  uint8_t prologue[SV_HEADER_SIZE];
  SvWriter out = sv_writer(prologue, sizeof prologue);
  sv_header_write(local, SV_DATAGRAM_DIAL, index, &out);
  *handshake = (SvHandshake){.credentials = local->credentials, .random = local->random};
  sv_noise_start(&handshake->noise, local->credentials->keying->pattern, initiator, prologue,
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
