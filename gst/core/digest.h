/* The one place that knows how nettle 4 differs from nettle 3. There a digest takes no size and is
 * always whole, so a shorter tag must be cut from a buffer that has room for all of it. */
#pragma once

#include <nettle/gcm.h>
#include <nettle/hkdf.h>
#include <nettle/hmac.h>
#include <nettle/poly1305.h>
#include <nettle/version.h>
#include <sodium.h>
#include <string.h>

#if NETTLE_VERSION_MAJOR >= 4
#define SV_SIZE_AND(size, next) next
#else
#define SV_SIZE_AND(size, next) size, next
#endif

/* sv_NAME_digest(context, out) writes the whole digest. The compiler checks the room at `out`. */
#define SV_WHOLE_DIGEST(name, size)                                                                \
  static inline void sv_##name##_digest(struct name##_ctx *context, uint8_t out[static(size)]) {   \
    name##_digest(context, SV_SIZE_AND(size, out));                                                \
  }

SV_WHOLE_DIGEST(md5, MD5_DIGEST_SIZE)
SV_WHOLE_DIGEST(sha1, SHA1_DIGEST_SIZE)
SV_WHOLE_DIGEST(sha256, SHA256_DIGEST_SIZE)
SV_WHOLE_DIGEST(hmac_md5, MD5_DIGEST_SIZE)
SV_WHOLE_DIGEST(hmac_sha1, SHA1_DIGEST_SIZE)
SV_WHOLE_DIGEST(hmac_sha256, SHA256_DIGEST_SIZE)
SV_WHOLE_DIGEST(gcm_aes256, GCM_DIGEST_SIZE)
SV_WHOLE_DIGEST(poly1305_aes, POLY1305_AES_DIGEST_SIZE)

/* The first `size` bytes of a MAC, such as nettle_hmac_sha256. */
static inline void sv_mac_tag(const struct nettle_mac *mac, void *context, size_t size,
                              uint8_t *tag) {
  uint8_t whole[SHA512_DIGEST_SIZE];
  mac->digest(context, SV_SIZE_AND(mac->digest_size, whole));
  memcpy(tag, whole, size);
  sodium_memzero(whole, mac->digest_size);
}

static inline void sv_hkdf_extract(const struct nettle_mac *mac, void *context, size_t size,
                                   const uint8_t *input, uint8_t *out) {
  hkdf_extract(context, mac->update, mac->digest, SV_SIZE_AND(mac->digest_size, size), input, out);
}
