#include "link/keying/noise.h"

#include <glib.h>

#include "core/digest.h"

typedef enum { END, E, S, EE, ES, SE, PSK } Token;

struct SvNoisePattern {
  const char *name;
  bool has_psk;
  int length;
  Token messages[3][5];
};

const SvNoisePattern sv_noise_nn = {"NN", false, 2, {{E}, {E, EE}}};
const SvNoisePattern sv_noise_nn_psk0 = {"NNpsk0", true, 2, {{PSK, E}, {E, EE}}};
const SvNoisePattern sv_noise_nn_psk2 = {"NNpsk2", true, 2, {{E}, {E, EE, PSK}}};
const SvNoisePattern sv_noise_xx = {"XX", false, 3, {{E}, {E, EE, S, ES}, {S, SE}}};

static void mix_hash(SvNoise *noise, const uint8_t *data, size_t size) {
  struct sha256_ctx sha;
  sha256_init(&sha);
  sha256_update(&sha, SV_KEY_SIZE, noise->hash);
  if (size > 0)
    sha256_update(&sha, size, data);
  sv_sha256_digest(&sha, noise->hash);
  sv_wipe(&sha);
}

/* Noise's HKDF has no info. Each block is an HMAC under one key, which sv_extract computes. */
static void derive(const SvNoise *noise, const uint8_t *input, size_t input_size, int count,
                   uint8_t *const outputs[]) {
  uint8_t key[SV_KEY_SIZE], block[SV_KEY_SIZE + 1];
  sv_extract(key, noise->chaining_key, input, input_size);
  for (int i = 0; i < count; i++) {
    size_t previous = i == 0 ? 0 : SV_KEY_SIZE;
    block[previous] = (uint8_t)(i + 1);
    sv_extract(block, key, block, previous + 1);
    memcpy(outputs[i], block, SV_KEY_SIZE);
  }
  sv_wipe(&key);
  sv_wipe(&block);
}

static void mix_key(SvNoise *noise, const uint8_t input[SV_KEY_SIZE]) {
  derive(noise, input, SV_KEY_SIZE, 2, (uint8_t *[]){noise->chaining_key, noise->cipher.key});
  noise->cipher.nonce = 0;
  noise->keyed = true;
}

static void mix_psk(SvNoise *noise) {
  uint8_t hashed[SV_KEY_SIZE];
  derive(noise, noise->psk, SV_KEY_SIZE, 3,
         (uint8_t *[]){noise->chaining_key, hashed, noise->cipher.key});
  mix_hash(noise, hashed, sizeof hashed);
  noise->cipher.nonce = 0;
  noise->keyed = true;
  sv_wipe(&hashed);
}

static void mix_ephemeral(SvNoise *noise, const uint8_t share[SV_KEY_SIZE]) {
  mix_hash(noise, share, SV_KEY_SIZE);
  if (noise->pattern->has_psk)
    mix_key(noise, share);
}

/* The tokens that both ends treat alike. */
static bool mix_secret(SvNoise *noise, Token token) {
  if (token == PSK) {
    mix_psk(noise);
    return true;
  }
  bool own_static = token == (noise->initiator ? SE : ES);
  bool remote_static = token == (noise->initiator ? ES : SE);
  uint8_t shared[SV_KEY_SIZE];
  if (!sv_key_pair_agree(own_static ? &noise->identity : &noise->ephemeral,
                         remote_static ? noise->remote_static : noise->remote_ephemeral, shared))
    return false;
  mix_key(noise, shared);
  sv_wipe(&shared);
  return true;
}

static void next_nonce(SvNoiseCipher *cipher, uint8_t nonce[12]) {
  uint64_t little_endian = GUINT64_TO_LE(cipher->nonce);
  cipher->nonce++;
  memset(nonce, 0, 4);
  memcpy(nonce + 4, &little_endian, 8);
}

static bool encrypt(SvNoiseCipher *cipher, const uint8_t *hash, const uint8_t *plain, size_t size,
                    SvWriter *out) {
  uint8_t nonce[12], *sealed = sv_write_space(out, size + SV_NOISE_TAG_SIZE);
  next_nonce(cipher, nonce);
  return sealed && crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, size, hash,
                                                             hash ? SV_KEY_SIZE : 0, NULL, nonce,
                                                             cipher->key) == 0;
}

static bool decrypt(SvNoiseCipher *cipher, const uint8_t *hash, SvReader *in, uint8_t *plain,
                    size_t size) {
  uint8_t nonce[12];
  const uint8_t *sealed = sv_read_bytes(in, size + SV_NOISE_TAG_SIZE);
  next_nonce(cipher, nonce);
  return sealed && crypto_aead_chacha20poly1305_ietf_decrypt(
                       plain, NULL, NULL, sealed, size + SV_NOISE_TAG_SIZE, hash,
                       hash ? SV_KEY_SIZE : 0, nonce, cipher->key) == 0;
}

static bool encrypt_and_hash(SvNoise *noise, const uint8_t *plain, size_t size, SvWriter *out) {
  size_t start = out->size;
  if (noise->keyed)
    encrypt(&noise->cipher, noise->hash, plain, size, out);
  else
    sv_write_bytes(out, plain, size);
  mix_hash(noise, out->data + start, out->size - start);
  return !out->failed;
}

static bool decrypt_and_hash(SvNoise *noise, SvReader *in, uint8_t *plain, size_t size) {
  const uint8_t *start = in->at;
  if (!noise->keyed)
    sv_read_into(in, plain, size);
  else if (!decrypt(&noise->cipher, noise->hash, in, plain, size))
    return false;
  mix_hash(noise, start, in->at - start);
  return !in->failed;
}

static void end_message(SvNoise *noise) {
  if (++noise->message < noise->pattern->length)
    return;
  derive(noise, NULL, 0, 2, (uint8_t *[]){noise->transport[0].key, noise->transport[1].key});
  sv_wipe(&noise->chaining_key);
  sv_wipe(&noise->cipher);
  sv_wipe(&noise->ephemeral.secret);
  sv_wipe(&noise->identity.secret);
  sv_wipe(&noise->psk);
}

void sv_noise_start(SvNoise *noise, const SvNoisePattern *pattern, bool initiator,
                    const uint8_t *prologue, size_t prologue_size) {
  char name[64] = {0};
  size_t length = g_snprintf(name, sizeof name, "Noise_%s_25519_ChaChaPoly_SHA256", pattern->name);
  *noise = (SvNoise){.pattern = pattern, .initiator = initiator};
  if (length <= SV_KEY_SIZE)
    memcpy(noise->hash, name, SV_KEY_SIZE);
  else
    crypto_hash_sha256(noise->hash, (const uint8_t *)name, length);
  memcpy(noise->chaining_key, noise->hash, SV_KEY_SIZE);
  mix_hash(noise, prologue, prologue_size);
}

static bool write_token(SvNoise *noise, Token token, const SvRandom *random, SvWriter *out) {
  if (token == S)
    return encrypt_and_hash(noise, noise->identity.share, SV_KEY_SIZE, out);
  if (token != E)
    return mix_secret(noise, token);
  sv_key_pair_generate(&noise->ephemeral, random);
  sv_write_bytes(out, noise->ephemeral.share, SV_KEY_SIZE);
  mix_ephemeral(noise, noise->ephemeral.share);
  return true;
}

static bool read_token(SvNoise *noise, Token token, SvReader *in) {
  if (token == S)
    return decrypt_and_hash(noise, in, noise->remote_static, SV_KEY_SIZE);
  if (token != E)
    return mix_secret(noise, token);
  sv_read_into(in, noise->remote_ephemeral, SV_KEY_SIZE);
  mix_ephemeral(noise, noise->remote_ephemeral);
  return !in->failed;
}

bool sv_noise_write(SvNoise *noise, const SvRandom *random, const uint8_t *payload,
                    size_t payload_size, SvWriter *out) {
  if (noise->message >= noise->pattern->length)
    return encrypt(&noise->transport[!noise->initiator], NULL, payload, payload_size, out);
  for (const Token *token = noise->pattern->messages[noise->message]; *token != END; token++)
    if (!write_token(noise, *token, random, out))
      return false;
  if (!encrypt_and_hash(noise, payload, payload_size, out))
    return false;
  end_message(noise);
  return true;
}

bool sv_noise_read(SvNoise *noise, SvReader *in, uint8_t *payload, size_t payload_size) {
  if (noise->message >= noise->pattern->length)
    return decrypt(&noise->transport[noise->initiator], NULL, in, payload, payload_size);
  for (const Token *token = noise->pattern->messages[noise->message]; *token != END; token++)
    if (!read_token(noise, *token, in))
      return false;
  if (!decrypt_and_hash(noise, in, payload, payload_size))
    return false;
  end_message(noise);
  return true;
}
