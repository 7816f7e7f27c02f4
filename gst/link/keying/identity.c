/* X25519 identities: Noise XX, with each end's key looked up in the other's authorized file. */
#include "link/keying/keying.h"

static bool write_step(SvHandshake *handshake, SvStep step, const uint8_t *greeting,
                       SvWriter *out) {
  if (step != SV_DIAL)
    handshake->noise.identity = handshake->credentials->identity;
  return sv_handshake_write(handshake, greeting, NULL, 0, out);
}

static SvProof read_step(SvHandshake *handshake, SvStep step, SvReader *in, uint8_t *greeting) {
  if (!sv_handshake_read(handshake, in, greeting, NULL, 0))
    return SV_PROOF_GARBLED;
  return step == SV_DIAL ? SV_PROOF_OK
                         : sv_handshake_authorize(handshake, handshake->noise.remote_static);
}

const SvKeying sv_identity_keying = {
    .id = 3,
    .name = "an identity",
    .pattern = &sv_noise_xx,
    .answer_size = 2 * SV_KEY_SIZE + SV_GREETING_SIZE + 2 * SV_NOISE_TAG_SIZE,
    .lists_peers = true,
    .tells_peers_apart = true,
    .write = write_step,
    .read = read_step,
};
