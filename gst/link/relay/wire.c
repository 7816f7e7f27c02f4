#include "link/relay/wire.h"

#include <glib.h>

enum { CLEAR = 2, ID_SIZE = 8, NONCE = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES };
enum { BODY = SV_RELAY_SEALED_SIZE - CLEAR - NONCE - crypto_aead_xchacha20poly1305_ietf_ABYTES };
G_STATIC_ASSERT(BODY == 8 + 1 + SV_RELAY_COOKIE_SIZE + 18 + 1 + ID_SIZE * SV_MAX_NAME_HOLDERS);

void sv_relay_keys_init(SvRelayKeys *keys, const uint8_t key[SV_KEY_SIZE]) {
  sv_expand(keys->sealing, SV_KEY_SIZE, key, "relay 1 seal", NULL, 0);
  sv_expand(keys->naming, SV_KEY_SIZE, key, "relay 1 names", NULL, 0);
}

SvRelayName sv_relay_name(const SvRelayKeys *keys, const char *name) {
  SvRelayName out = {0};
  if (!name)
    return out;
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  g_autofree char *normal = g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
  uint8_t key[SV_KEY_SIZE];
  sv_extract(key, keys->naming, (const uint8_t *)normal, strlen(normal));
  memcpy(out.digest, key, sizeof out.digest);
  return out;
}

uint64_t sv_relay_id(const uint8_t secret[SV_RELAY_SECRET_SIZE]) {
  uint8_t digest[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(digest, secret, SV_RELAY_SECRET_SIZE);
  return sv_get64(digest);
}

uint64_t sv_relay_sealed_id(const uint8_t datagram[SV_RELAY_SEALED_SIZE]) {
  return sv_get64(datagram + CLEAR);
}

static void seal(const SvRelayKeys *keys, const SvRandom *random, SvRelayType type, uint64_t id,
                 uint8_t body[BODY], uint8_t *datagram) {
  uint8_t *nonce = datagram + CLEAR;
  datagram[0] = type;
  datagram[1] = SV_RELAY_VERSION;
  sv_put64(nonce, id);
  sv_random_fill(random, nonce + ID_SIZE, NONCE - ID_SIZE);
  crypto_aead_xchacha20poly1305_ietf_encrypt(nonce + NONCE, NULL, body, BODY, datagram, CLEAR, NULL,
                                             nonce, keys->sealing);
  sodium_memzero(body, BODY);
}

static bool unseal(const SvRelayKeys *keys, SvRelayType type, const uint8_t *datagram, size_t size,
                   uint8_t body[BODY]) {
  return size == SV_RELAY_SEALED_SIZE && datagram[0] == type && datagram[1] == SV_RELAY_VERSION &&
         crypto_aead_xchacha20poly1305_ietf_decrypt(body, NULL, NULL, datagram + CLEAR + NONCE,
                                                    size - CLEAR - NONCE, datagram, CLEAR,
                                                    datagram + CLEAR, keys->sealing) == 0;
}

void sv_relay_seal_join(const SvRelayKeys *keys, const SvRandom *random, uint64_t id,
                        const SvRelayJoin *join, uint8_t datagram[SV_RELAY_SEALED_SIZE]) {
  uint8_t body[BODY] = {0};
  SvWriter out = sv_writer(body, sizeof body);
  sv_write_bytes(&out, join->secret, sizeof join->secret);
  sv_write64(&out, join->counter);
  sv_write_bytes(&out, join->cookie, sizeof join->cookie);
  sv_write8(&out, join->leaving);
  sv_write_bytes(&out, &join->held, sizeof join->held);
  sv_write_bytes(&out, &join->sought, sizeof join->sought);
  seal(keys, random, SV_RELAY_JOIN, id, body, datagram);
}

bool sv_relay_open_join(const SvRelayKeys *keys, const uint8_t *datagram, size_t size,
                        SvRelayJoin *join) {
  uint8_t body[BODY];
  if (!unseal(keys, SV_RELAY_JOIN, datagram, size, body))
    return false;
  SvReader in = sv_reader(body, sizeof body);
  sv_read_into(&in, join->secret, sizeof join->secret);
  join->counter = sv_read64(&in);
  sv_read_into(&in, join->cookie, sizeof join->cookie);
  join->leaving = sv_read8(&in) & 1;
  sv_read_into(&in, &join->held, sizeof join->held);
  sv_read_into(&in, &join->sought, sizeof join->sought);
  sv_wipe(&body);
  return true;
}

void sv_relay_seal_status(const SvRelayKeys *keys, const SvRandom *random, uint64_t id,
                          const SvRelayStatus *status, uint8_t datagram[SV_RELAY_SEALED_SIZE]) {
  uint8_t body[BODY] = {0};
  SvWriter out = sv_writer(body, sizeof body);
  sv_write64(&out, status->counter);
  sv_write8(&out, status->verdict);
  sv_write_bytes(&out, status->cookie, sizeof status->cookie);
  sv_address_write(&status->observed, &out);
  sv_write8(&out, (uint8_t)status->holder_count);
  for (int i = 0; i < status->holder_count; i++)
    sv_write64(&out, status->holders[i]);
  seal(keys, random, SV_RELAY_STATUS, id, body, datagram);
}

bool sv_relay_open_status(const SvRelayKeys *keys, const uint8_t *datagram, size_t size,
                          SvRelayStatus *status) {
  uint8_t body[BODY];
  if (!unseal(keys, SV_RELAY_STATUS, datagram, size, body))
    return false;
  SvReader in = sv_reader(body, sizeof body);
  status->counter = sv_read64(&in);
  status->verdict = sv_read8(&in);
  sv_read_into(&in, status->cookie, sizeof status->cookie);
  status->observed = sv_address_read(&in);
  status->holder_count = sv_read8(&in);
  for (int i = 0; i < SV_MAX_NAME_HOLDERS; i++)
    status->holders[i] = sv_read64(&in);
  return status->holder_count <= SV_MAX_NAME_HOLDERS;
}
