/* The bare-PC softphone's exchange: the caller signs a key and sends it under the callee's public
 * key. It runs inside Noise NN, which adds X25519 and hides who calls. The callee confirms with the
 * link's verdict, which only the holder of its private key can make. */
#include "link/keying/keying.h"

/* Noise's hash covers both nonces (the X25519 shares) and both greetings with their instance ids.
 */
static void digest_to_sign(const SvHandshake *handshake, const SvRsaKey *caller,
                           const SvRsaKey *callee, const uint8_t *ciphertext,
                           uint8_t digest[SV_KEY_SIZE]) {
  static const uint8_t label[] = "gst-securevoice rsa";
  crypto_hash_sha256_state sha;
  crypto_hash_sha256_init(&sha);
  crypto_hash_sha256_update(&sha, label, sizeof label);
  crypto_hash_sha256_update(&sha, handshake->noise.hash, SV_KEY_SIZE);
  crypto_hash_sha256_update(&sha, caller->fingerprint, SV_KEY_SIZE);
  crypto_hash_sha256_update(&sha, callee->fingerprint, SV_KEY_SIZE);
  crypto_hash_sha256_update(&sha, ciphertext, callee->public_part.size);
  crypto_hash_sha256_final(&sha, digest);
}

/* The caller's fingerprint, the ciphertext and the signature. */
enum { MOST_OFFER = SV_KEY_SIZE + 2 * SV_MAX_RSA_SIZE };

static bool write_offer(SvHandshake *handshake, SvWriter *out) {
  const SvRsaKey *caller = handshake->credentials->rsa;
  const SvAuthorizedKey *callee =
      sv_authorized_find(handshake->credentials->authorized, handshake->peer.key);
  if (!callee)
    return false;
  uint8_t offer[MOST_OFFER], digest[SV_KEY_SIZE];
  uint8_t *ciphertext = offer + SV_KEY_SIZE,
          *signature = ciphertext + callee->rsa->public_part.size;
  memcpy(offer, caller->fingerprint, SV_KEY_SIZE);
  sv_rsa_encapsulate(callee->rsa, handshake->random, ciphertext, handshake->extra_secret);
  digest_to_sign(handshake, caller, callee->rsa, ciphertext, digest);
  return sv_rsa_sign(caller, handshake->random, digest, signature) &&
         sv_handshake_write(handshake, NULL, offer, signature + caller->public_part.size - offer,
                            out);
}

static SvProof read_offer(SvHandshake *handshake, SvReader *in) {
  const SvRsaKey *callee = handshake->credentials->rsa;
  uint8_t offer[MOST_OFFER] = {0}, digest[SV_KEY_SIZE];
  if (in->left < SV_KEY_SIZE + SV_NOISE_TAG_SIZE || in->left > MOST_OFFER + SV_NOISE_TAG_SIZE)
    return SV_PROOF_GARBLED;
  size_t size = in->left - SV_NOISE_TAG_SIZE;
  if (!sv_handshake_read(handshake, in, NULL, offer, size))
    return SV_PROOF_GARBLED;
  memcpy(handshake->peer.key, offer, SV_KEY_SIZE);
  const SvAuthorizedKey *known = sv_credentials_identify(handshake->credentials, &handshake->peer);
  /* An unknown caller is checked against our own key, so that its refusal takes as long. */
  const SvRsaKey *caller = known ? known->rsa : callee;
  const uint8_t *ciphertext = offer + SV_KEY_SIZE;
  digest_to_sign(handshake, caller, callee, ciphertext, digest);
  bool is_signed = sv_rsa_verify(caller, digest, ciphertext + callee->public_part.size) &&
                   size == SV_KEY_SIZE + callee->public_part.size + caller->public_part.size;
  if (!known)
    return SV_PROOF_NOT_AUTHORIZED;
  /* Only an authorized caller can make us use the private key. */
  return is_signed &&
                 sv_rsa_decapsulate(callee, handshake->random, ciphertext, handshake->extra_secret)
             ? SV_PROOF_OK
             : SV_PROOF_BAD_SIGNATURE;
}

static bool write_step(SvHandshake *handshake, SvStep step, const uint8_t *greeting,
                       SvWriter *out) {
  if (step == SV_CONFIRM)
    return write_offer(handshake, out);
  return sv_handshake_write(handshake, greeting, handshake->credentials->rsa->fingerprint,
                            step == SV_ANSWER ? SV_KEY_SIZE : 0, out);
}

static SvProof read_step(SvHandshake *handshake, SvStep step, SvReader *in, uint8_t *greeting) {
  uint8_t fingerprint[SV_KEY_SIZE];
  if (step == SV_CONFIRM)
    return read_offer(handshake, in);
  if (!sv_handshake_read(handshake, in, greeting, fingerprint, step == SV_ANSWER ? SV_KEY_SIZE : 0))
    return SV_PROOF_GARBLED;
  return step == SV_DIAL ? SV_PROOF_OK : sv_handshake_authorize(handshake, fingerprint);
}

const SvKeying sv_rsa_keying = {
    .id = 4,
    .name = "RSA",
    .pattern = &sv_noise_nn,
    .answer_size = 2 * SV_KEY_SIZE + SV_GREETING_SIZE + SV_NOISE_TAG_SIZE,
    .needs_cookie = true,
    .lists_peers = true,
    .tells_peers_apart = true,
    .write = write_step,
    .read = read_step,
};
