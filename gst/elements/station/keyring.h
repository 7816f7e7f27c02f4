/* From the files that the properties name, or the secrets that an application hands over, to the
 * link's credentials. */
#pragma once

#include "elements/station/options.h"
#include "link/keying/keying.h"

typedef struct {
  SvCredentials credentials;
  char *authorized_file;
  SvText *authorized_bytes; /* as last parsed */
} SvKeyring;

/* "key", "passphrase", ...: a property's name without "-file". */
extern const char *const sv_secret_names[SV_SECRET_KINDS];

/* A secret in `given` comes before its file. Sentences for the user are added to `warnings`. */
gboolean sv_keyring_load(SvKeyring *keyring, const SvChannelOptions *options,
                         SvText *const given[SV_SECRET_KINDS], GPtrArray *warnings, GError **error);
void sv_keyring_clear(SvKeyring *keyring);

/* Reads the authorized file again, or takes `given`. After an error nobody is authorized. */
gboolean sv_keyring_refresh(SvKeyring *keyring, const SvText *given, GError **error);
