/* The Noise Protocol Framework, revision 34, with 25519, ChaChaPoly and SHA256. A state is plain
 * data: try a message on a copy, and keep the copy only if it succeeds. */
#pragma once

#include "core/bytes.h"
#include "core/secret.h"

#define SV_NOISE_TAG_SIZE 16

typedef struct SvNoisePattern SvNoisePattern;
extern const SvNoisePattern sv_noise_nn, sv_noise_nn_psk0, sv_noise_nn_psk2, sv_noise_xx;

typedef struct {
  uint8_t key[SV_KEY_SIZE];
  uint64_t nonce;
} SvNoiseCipher;

typedef struct {
  const SvNoisePattern *pattern;
  bool initiator, keyed;
  int message;
  uint8_t chaining_key[SV_KEY_SIZE], hash[SV_KEY_SIZE];
  SvNoiseCipher cipher;
  SvNoiseCipher transport[2]; /* the initiator's, then the responder's, once the pattern is done */
  SvKeyPair ephemeral;
  uint8_t remote_ephemeral[SV_KEY_SIZE], remote_static[SV_KEY_SIZE];
  /* The caller sets these before the message that needs them. */
  SvKeyPair identity;
  uint8_t psk[SV_KEY_SIZE];
} SvNoise;

void sv_noise_start(SvNoise *noise, const SvNoisePattern *pattern, bool initiator,
                    const uint8_t *prologue, size_t prologue_size);

/* After the pattern's last message, these write and read transport messages. */
bool sv_noise_write(SvNoise *noise, const SvRandom *random, const uint8_t *payload,
                    size_t payload_size, SvWriter *out);
bool sv_noise_read(SvNoise *noise, SvReader *in, uint8_t *payload, size_t payload_size);
