/* A spoken code, as in PGPfone: Noise XX between strangers, and words that both read aloud. The
 * dial commits to a nonce that the confirm reveals, so neither end can steer the code. The first
 * peer's key is pinned. */
#include "link/keying/keying.h"

enum { NONCE, COMMITMENT, HASH_AFTER_ANSWER };

/* After its nonce or instead of one, each end sends the code that it has been showing. */
typedef struct {
  uint8_t code[SV_CODE_SIZE], nonce[SV_KEY_SIZE];
} Reveal;

static void commit(const uint8_t nonce[SV_KEY_SIZE], uint8_t commitment[SV_KEY_SIZE]) {
  sv_expand(commitment, SV_KEY_SIZE, nonce, "commitment", NULL, 0);
}

/* A redial between two ends that show the same code keeps it, so nobody has to read again. */
static void settle_code(SvHandshake *handshake) {
  const SvCredentials *credentials = handshake->credentials;
  if (!credentials->pinned || !(handshake->noise.initiator || handshake->familiar) ||
      memcmp(handshake->peer.code, credentials->last_peer.code, SV_CODE_SIZE) != 0)
    sv_expand(handshake->peer.code, SV_CODE_SIZE, handshake->notes[NONCE], "spoken code",
              handshake->notes[HASH_AFTER_ANSWER], SV_KEY_SIZE);
}

static bool write_step(SvHandshake *handshake, SvStep step, const uint8_t *greeting,
                       SvWriter *out) {
  if (step == SV_DIAL) {
    sv_random_fill(handshake->random, handshake->notes[NONCE], SV_KEY_SIZE);
    commit(handshake->notes[NONCE], handshake->notes[COMMITMENT]);
    return sv_handshake_write(handshake, greeting, handshake->notes[COMMITMENT], SV_KEY_SIZE, out);
  }
  Reveal reveal = {0};
  /* Anyone may dial, and is not to learn that there is a call. */
  if (step == SV_CONFIRM || handshake->familiar)
    memcpy(reveal.code, handshake->credentials->last_peer.code, SV_CODE_SIZE);
  memcpy(reveal.nonce, handshake->notes[NONCE], SV_KEY_SIZE);
  handshake->noise.identity = handshake->credentials->identity;
  bool written = sv_handshake_write(handshake, greeting, (const uint8_t *)&reveal,
                                    step == SV_ANSWER ? SV_CODE_SIZE : sizeof reveal, out);
  if (step == SV_ANSWER)
    memcpy(handshake->notes[HASH_AFTER_ANSWER], handshake->noise.hash, SV_KEY_SIZE);
  return written;
}

static SvProof read_step(SvHandshake *handshake, SvStep step, SvReader *in, uint8_t *greeting) {
  if (step == SV_DIAL)
    return sv_handshake_read(handshake, in, greeting, handshake->notes[COMMITMENT], SV_KEY_SIZE)
               ? SV_PROOF_OK
               : SV_PROOF_GARBLED;
  Reveal reveal;
  if (!sv_handshake_read(handshake, in, greeting, (uint8_t *)&reveal,
                         step == SV_ANSWER ? SV_CODE_SIZE : sizeof reveal))
    return SV_PROOF_GARBLED;
  if (step == SV_ANSWER) {
    memcpy(handshake->notes[HASH_AFTER_ANSWER], handshake->noise.hash, SV_KEY_SIZE);
  } else {
    uint8_t commitment[SV_KEY_SIZE];
    commit(reveal.nonce, commitment);
    if (!sv_same_secret(commitment, handshake->notes[COMMITMENT], SV_KEY_SIZE))
      return SV_PROOF_GARBLED;
    memcpy(handshake->notes[NONCE], reveal.nonce, SV_KEY_SIZE);
  }
  const SvCredentials *credentials = handshake->credentials;
  memcpy(handshake->peer.key, handshake->noise.remote_static, SV_KEY_SIZE);
  if (credentials->pinned &&
      memcmp(handshake->peer.key, credentials->last_peer.key, SV_KEY_SIZE) != 0)
    return SV_PROOF_OTHER_PEER;
  memcpy(handshake->peer.code, reveal.code, SV_CODE_SIZE);
  settle_code(handshake);
  return SV_PROOF_OK;
}

const SvKeying sv_spoken_code_keying = {
    .id = 5,
    .name = "a spoken code",
    .pattern = &sv_noise_xx,
    .answer_size = 2 * SV_KEY_SIZE + SV_GREETING_SIZE + SV_CODE_SIZE + 2 * SV_NOISE_TAG_SIZE,
    .needs_cookie = true,
    .guessable = true,
    .tells_peers_apart = true,
    .write = write_step,
    .read = read_step,
};
