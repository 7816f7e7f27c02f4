/* The authorized file: public keys, each with an optional name. */
#pragma once

#include "link/keying/rsa_key.h"

typedef struct {
  uint8_t key[SV_KEY_SIZE]; /* X25519, or the fingerprint of `rsa` */
  SvRsaKey *rsa;
  char name[SV_MAX_NAME + 1];
} SvAuthorizedKey;

typedef struct SvAuthorized SvAuthorized;

/* Takes the file's bytes. An error is a clause that names the line. */
SvAuthorized *sv_authorized_parse(const SvText *bytes, GError **error);
void sv_authorized_free(SvAuthorized *authorized);

/* `authorized` may be NULL, which authorizes nobody. */
const SvAuthorizedKey *sv_authorized_find(const SvAuthorized *authorized,
                                          const uint8_t key[SV_KEY_SIZE]);
size_t sv_authorized_count(const SvAuthorized *authorized, bool rsa);
/* Of either kind, in the file's order. NULL past the last. */
const SvAuthorizedKey *sv_authorized_at(const SvAuthorized *authorized, size_t position);
