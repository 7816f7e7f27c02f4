#include "elements/station/keyring.h"

#include "link/keying/secrets.h"

const char *const sv_secret_names[SV_SECRET_KINDS] = {"key", "passphrase", "identity", "password",
                                                      "authorized"};

static const char *const remedies[SV_SECRET_KINDS] = {
    [SV_SECRET_KEY] = "Make a key with 'securevoice keygen FILE', and copy it to the other end.",
    [SV_SECRET_PASSPHRASE] = "Put the passphrase on one line, the same at both ends.",
    [SV_SECRET_IDENTITY] =
        "Make one with 'securevoice keygen --identity FILE' or 'openssl genrsa'.",
    [SV_SECRET_PASSWORD] = "Put the identity's password on one line.",
    [SV_SECRET_AUTHORIZED] = "It holds what 'securevoice pubkey' prints for each peer.",
};

/* Makes a sentence of the clause in `error`. `path` is NULL for a secret from memory. */
static gboolean explain(GError **error, SvSecretKind kind, const char *path) {
  g_autoptr(GError) clause = g_steal_pointer(error);
  if (path)
    return sv_fail(error, "Cannot use %s-file '%s': %s. %s", sv_secret_names[kind], path,
                   clause->message, remedies[kind]);
  return sv_fail(error, "Cannot use the '%s' from set-secret: %s.", sv_secret_names[kind],
                 clause->message);
}

typedef struct {
  SvText *bytes[SV_SECRET_KINDS];
  const char *paths[SV_SECRET_KINDS];
} Secrets;

static gboolean check_choice(const SvChannelOptions *options, const gboolean has[SV_SECRET_KINDS],
                             GError **error) {
  gboolean public_keys =
      has[SV_SECRET_AUTHORIZED] || (has[SV_SECRET_IDENTITY] && !options->spoken_code);
  const char *chosen[4];
  int count = 0;
  if (has[SV_SECRET_KEY])
    chosen[count++] = "key-file";
  if (has[SV_SECRET_PASSPHRASE])
    chosen[count++] = "passphrase-file";
  if (public_keys)
    chosen[count++] = has[SV_SECRET_AUTHORIZED] ? "authorized-file" : "identity-file";
  if (options->spoken_code)
    chosen[count++] = "spoken-code";
  if (count == 0)
    return sv_fail(error, "No way of keying is set. Set key-file to a key from 'securevoice keygen "
                          "FILE', or set passphrase-file, or identity-file with authorized-file.");
  if (count > 1)
    return sv_fail(error, "Two ways of keying are set, %s and %s. Keep one.", chosen[0], chosen[1]);
  if (options->broadcast && !has[SV_SECRET_KEY])
    return sv_fail(error, "A broadcast has no handshake, so it needs key-file and not %s.",
                   chosen[0]);
  if (public_keys && !(has[SV_SECRET_IDENTITY] && has[SV_SECRET_AUTHORIZED]))
    return sv_fail(error,
                   "identity-file and authorized-file go together: the one says who this end "
                   "is, the other whom it lets in. Set both.");
  return TRUE;
}

static gboolean read_secret(Secrets *secrets, SvSecretKind kind, const char *path,
                            GPtrArray *warnings, GError **error) {
  bool exposed;
  secrets->paths[kind] = path;
  secrets->bytes[kind] = sv_text_read_file(path, SV_MAX_SECRET_FILE, &exposed, error);
  if (!secrets->bytes[kind])
    return explain(error, kind, path);
  if (exposed)
    g_ptr_array_add(warnings, g_strdup_printf("Other users can read %s-file '%s'. Run 'chmod 600' "
                                              "on it.",
                                              sv_secret_names[kind], path));
  return TRUE;
}

static gboolean parse_secrets(SvCredentials *credentials, const Secrets *secrets, GError **error) {
  SvText *const *bytes = secrets->bytes;
  SvSecretKind kind = bytes[SV_SECRET_KEY]          ? SV_SECRET_KEY
                      : bytes[SV_SECRET_PASSPHRASE] ? SV_SECRET_PASSPHRASE
                                                    : SV_SECRET_IDENTITY;
  if (!bytes[kind]) {
    sv_key_pair_generate(&credentials->identity, &sv_system_random);
    return TRUE;
  }
  bool parsed =
      kind == SV_SECRET_KEY ? sv_credentials_set_key(credentials, bytes[kind], error)
      : kind == SV_SECRET_PASSPHRASE
          ? sv_credentials_set_passphrase(credentials, bytes[kind], error)
          : sv_credentials_set_identity(credentials, bytes[kind], bytes[SV_SECRET_PASSWORD], error);
  return parsed || explain(error, kind, secrets->paths[kind]);
}

static gboolean parse_authorized(SvKeyring *keyring, SvText *bytes, GError **error) {
  SvCredentials *credentials = &keyring->credentials;
  const SvText *old = keyring->authorized_bytes;
  if (bytes && old && old->size == bytes->size && memcmp(old->data, bytes->data, old->size) == 0) {
    sv_text_free(bytes);
    return TRUE;
  }
  sv_authorized_free(credentials->authorized);
  sv_text_free(keyring->authorized_bytes);
  credentials->authorized = bytes ? sv_authorized_parse(bytes, error) : NULL;
  if (!credentials->authorized)
    g_clear_pointer(&bytes, sv_text_free);
  keyring->authorized_bytes = bytes;
  return bytes != NULL;
}

gboolean sv_keyring_refresh(SvKeyring *keyring, const SvText *given, GError **error) {
  if (given)
    g_clear_pointer(&keyring->authorized_file, g_free);
  const char *path = keyring->authorized_file;
  if (!given && !path)
    return TRUE;
  SvText *bytes = given ? sv_text_new(given->data, given->size)
                        : sv_text_read_file(path, SV_MAX_AUTHORIZED_FILE, NULL, error);
  return parse_authorized(keyring, bytes, error) || explain(error, SV_SECRET_AUTHORIZED, path);
}

static gboolean load_authorized(SvKeyring *keyring, const char *path, const SvText *given,
                                GPtrArray *warnings, GError **error) {
  const SvCredentials *credentials = &keyring->credentials;
  keyring->authorized_file = g_strdup(path);
  if (!sv_keyring_refresh(keyring, given, error))
    return FALSE;
  /* A pipe can be read only once, and opening it again would block every channel. */
  if (path && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    g_clear_pointer(&keyring->authorized_file, g_free);
  bool rsa = credentials->rsa;
  if (sv_authorized_count(credentials->authorized, rsa) > 0)
    return TRUE;
  if (sv_authorized_count(credentials->authorized, !rsa) > 0)
    return sv_fail(error,
                   "The identity is %s key, but no authorized key is. Both ends need keys "
                   "of the same kind.",
                   rsa ? "an RSA" : "an X25519");
  g_ptr_array_add(warnings, g_strdup("The authorized file holds no key, so nobody is let in. Add "
                                     "what 'securevoice pubkey' prints for each peer."));
  return TRUE;
}

gboolean sv_keyring_load(SvKeyring *keyring, const SvChannelOptions *options,
                         SvText *const given[SV_SECRET_KINDS], GPtrArray *warnings,
                         GError **error) {
  SvCredentials *credentials = &keyring->credentials;
  Secrets secrets = {0};
  gboolean has[SV_SECRET_KINDS];
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    has[kind] = given[kind] || options->files[kind];
  gboolean loaded = check_choice(options, has, error);
  for (int kind = 0; loaded && kind < SV_SECRET_AUTHORIZED; kind++)
    if (given[kind])
      secrets.bytes[kind] = sv_text_new(given[kind]->data, given[kind]->size);
    else if (has[kind])
      loaded = read_secret(&secrets, kind, options->files[kind], warnings, error);
  loaded = loaded && parse_secrets(credentials, &secrets, error);
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    sv_text_free(secrets.bytes[kind]);
  if (!loaded)
    return FALSE;
  if (options->spoken_code && credentials->rsa)
    return sv_fail(error, "spoken-code cannot use an RSA key. Make the identity with 'securevoice "
                          "keygen --identity FILE'.");
  if (options->spoken_code || options->broadcast)
    credentials->keying = options->broadcast ? &sv_broadcast_keying : &sv_spoken_code_keying;
  return !has[SV_SECRET_AUTHORIZED] ||
         load_authorized(keyring, options->files[SV_SECRET_AUTHORIZED], given[SV_SECRET_AUTHORIZED],
                         warnings, error);
}

void sv_keyring_clear(SvKeyring *keyring) {
  sv_credentials_clear(&keyring->credentials);
  g_clear_pointer(&keyring->authorized_file, g_free);
  g_clear_pointer(&keyring->authorized_bytes, sv_text_free);
}
