#include "link/keying/keying.h"

#include "link/keying/callee.h"

/* A broadcast has no handshake. It has a row so that a mismatch can name it. */
const SvKeying sv_broadcast_keying = {.id = 6, .name = "a broadcast key"};

static const SvKeying *const keyings[] = {
    &sv_key_file_keying, &sv_passphrase_keying,  &sv_identity_keying,
    &sv_rsa_keying,      &sv_spoken_code_keying, &sv_broadcast_keying,
};

const SvKeying *sv_keying_find(uint8_t id) {
  for (size_t i = 0; i < G_N_ELEMENTS(keyings); i++)
    if (keyings[i]->id == id)
      return keyings[i];
  return NULL;
}

bool sv_handshake_write(SvHandshake *handshake, const uint8_t *greeting, const uint8_t *more,
                        size_t more_size, SvWriter *out) {
  uint8_t bytes[SV_MAX_CONTROL];
  SvWriter payload = sv_writer(bytes, sizeof bytes);
  sv_write_bytes(&payload, greeting, greeting ? SV_GREETING_SIZE : 0);
  sv_write_bytes(&payload, more, more_size);
  return !payload.failed &&
         sv_noise_write(&handshake->noise, handshake->random, bytes, payload.size, out);
}

bool sv_handshake_read(SvHandshake *handshake, SvReader *in, uint8_t *greeting, uint8_t *more,
                       size_t more_size) {
  uint8_t bytes[SV_MAX_CONTROL];
  size_t greeting_size = greeting ? SV_GREETING_SIZE : 0;
  if (greeting_size + more_size > sizeof bytes ||
      !sv_noise_read(&handshake->noise, in, bytes, greeting_size + more_size))
    return false;
  if (greeting)
    memcpy(greeting, bytes, greeting_size);
  if (more)
    memcpy(more, bytes + greeting_size, more_size);
  return true;
}

const SvAuthorizedKey *sv_credentials_identify(const SvCredentials *credentials,
                                               SvIdentity *identity) {
  const SvAuthorizedKey *found = sv_authorized_find(credentials->listen_only, identity->key);
  bool listen_only = found;
  if (!found)
    found = sv_authorized_find(credentials->authorized, identity->key);
  if (!found || !found->rsa != !credentials->rsa)
    return NULL;
  memcpy(identity->name, found->name, sizeof found->name);
  identity->listen_only = listen_only;
  return found;
}

SvProof sv_handshake_authorize(SvHandshake *handshake, const uint8_t key[SV_KEY_SIZE]) {
  const SvCredentials *credentials = handshake->credentials;
  memcpy(handshake->peer.key, key, SV_KEY_SIZE);
  if (!sv_credentials_identify(credentials, &handshake->peer))
    return SV_PROOF_NOT_AUTHORIZED;
  return !handshake->noise.initiator || sv_credentials_is_callee(credentials, key)
             ? SV_PROOF_OK
             : SV_PROOF_OTHER_CALLEE;
}

void sv_credentials_clear(SvCredentials *credentials) {
  sv_rsa_key_free(credentials->rsa);
  sv_authorized_free(credentials->authorized);
  sv_authorized_free(credentials->listen_only);
  sv_wipe(credentials);
}
