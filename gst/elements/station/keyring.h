/* From the files that the properties name, or the secrets that an application hands over, to an
 * endpoint's credentials. */
#pragma once

#include "elements/station/options.h"
#include "link/endpoint/endpoint.h"

#define SV_LISTS 2 /* the last two kinds of secret */

typedef struct {
  char *path;          /* of a file that can be read again, or NULL */
  SvAuthorized *good;  /* the latest version that was whole */
  SvAuthorized *draft; /* a later one, which may be half-written */
  gboolean settling;
} SvList;

typedef struct {
  SvCredentials credentials; /* it borrows each list's latest version, unless that is bad */
  SvList lists[SV_LISTS];
  uint8_t relay_key[SV_KEY_SIZE];
} SvKeyring;

/* "key", "passphrase", ...: a property's name without "-file". */
extern const char *const sv_secret_names[SV_SECRET_KINDS];

/* A secret in `given` comes before its file. Sentences for the user are added to `warnings`. */
SvKeyring *sv_keyring_new(const SvOptions *options, SvText *const given[SV_SECRET_KINDS],
                          GPtrArray *warnings, GError **error);
void sv_keyring_free(SvKeyring *keyring);

/* Makes a sentence of the clause in `error`. `path` is NULL for a secret from memory. */
gboolean sv_explain_secret(GError **error, SvSecretKind kind, const char *path);

/* Takes over a new version of a list, which is NULL if that is bad. It decides at once who is let
 * in, but ends calls only when it is good and has `settled`. */
void sv_keyring_replace(SvKeyring *keyring, SvSecretKind kind, SvAuthorized *list, gboolean settled,
                        SvEndpoint *endpoint, SvTime now);
