/* The secrets that users keep in files, from their bytes to credentials. Errors are clauses. */
#pragma once

#include "link/keying/keying.h"

#define SV_MIN_PASSPHRASE 8 /* characters */

/* Each of these also sets `credentials->keying`. */
bool sv_credentials_set_key(SvCredentials *credentials, const SvText *bytes, GError **error);
/* Runs Argon2id, which takes 64 MiB for a moment. */
bool sv_credentials_set_passphrase(SvCredentials *credentials, const SvText *bytes, GError **error);
/* An X25519 identity or an RSA key. `password` may be NULL. */
bool sv_credentials_set_identity(SvCredentials *credentials, const SvText *bytes,
                                 const SvText *password, GError **error);

/* What belongs in the peer's authorized file. */
char *sv_credentials_public_text(const SvCredentials *credentials);
