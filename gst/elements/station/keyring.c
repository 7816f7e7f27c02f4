#include "elements/station/keyring.h"

#include "core/vault.h"
#include "link/keying/callee.h"
#include "link/keying/secrets.h"

const char *const sv_secret_names[SV_SECRET_KINDS] = {
    "key", "passphrase", "identity", "password", "relay-key", "authorized", "listen-only"};

static const char *const remedies[SV_SECRET_KINDS] = {
    [SV_SECRET_KEY] = "Make a key with 'securevoice keygen FILE', and copy it to the other end.",
    [SV_SECRET_PASSPHRASE] = "Put the passphrase on one line, the same at both ends.",
    [SV_SECRET_IDENTITY] =
        "Make one with 'securevoice keygen --identity FILE' or 'openssl genrsa'.",
    [SV_SECRET_PASSWORD] = "Put the identity's password on one line.",
    [SV_SECRET_RELAY_KEY] = "It is a copy of the key file that 'securevoice relay' runs with.",
    [SV_SECRET_AUTHORIZED] = "It holds what 'securevoice pubkey' prints for each peer.",
    [SV_SECRET_LISTEN_ONLY] = "It holds what 'securevoice pubkey' prints for each peer.",
};

gboolean sv_explain_secret(GError **error, SvSecretKind kind, const char *path) {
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

static gboolean check_choice(const SvOptions *options, const gboolean has[SV_SECRET_KINDS],
                             GError **error) {
  gboolean has_list = has[SV_SECRET_AUTHORIZED] || has[SV_SECRET_LISTEN_ONLY];
  gboolean public_keys = has_list || (has[SV_SECRET_IDENTITY] && !options->spoken_code);
  const char *chosen[4];
  int count = 0;
  if (has[SV_SECRET_KEY])
    chosen[count++] = "key-file";
  if (has[SV_SECRET_PASSPHRASE])
    chosen[count++] = "passphrase-file";
  if (public_keys)
    chosen[count++] = has[SV_SECRET_AUTHORIZED] ? "authorized-file"
                      : has_list                ? "listen-only-file"
                                                : "identity-file";
  if (options->spoken_code)
    chosen[count++] = "spoken-code";
  if (count == 0)
    return sv_fail(error, "No way of keying is set. Set key-file to a key from 'securevoice keygen "
                          "FILE', or set passphrase-file, or identity-file with authorized-file.");
  if (count > 1)
    return sv_fail(error, "Two ways of keying are set, %s and %s. Keep one.", chosen[0], chosen[1]);
  if (options->net.broadcast && !has[SV_SECRET_KEY])
    return sv_fail(error, "A broadcast has no handshake, so it needs key-file and not %s.",
                   chosen[0]);
  if (public_keys && !(has[SV_SECRET_IDENTITY] && has_list))
    return sv_fail(error,
                   "identity-file and authorized-file go together: the one says who this end "
                   "is, the other whom it lets in. Set both.");
  if (options->net.relay && !has[SV_SECRET_RELAY_KEY])
    return sv_fail(error, "relay needs relay-key-file. %s", remedies[SV_SECRET_RELAY_KEY]);
  if (options->callee && !public_keys)
    return sv_fail(error,
                   "callee is a name in the authorized file, so it needs identity-file and "
                   "authorized-file, and not %s.",
                   chosen[0]);
  return TRUE;
}

static gboolean read_secret(Secrets *secrets, SvSecretKind kind, const char *path,
                            GPtrArray *warnings, GError **error) {
  bool exposed;
  secrets->paths[kind] = path;
  secrets->bytes[kind] = sv_text_read_file(path, SV_MAX_SECRET_FILE, &exposed, error);
  if (!secrets->bytes[kind])
    return sv_explain_secret(error, kind, path);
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
  return parsed || sv_explain_secret(error, kind, secrets->paths[kind]);
}

static gboolean parse_relay_key(SvKeyring *keyring, const Secrets *secrets, GError **error) {
  SvCredentials relay = {0};
  if (!secrets->bytes[SV_SECRET_RELAY_KEY])
    return TRUE;
  if (!sv_credentials_set_key(&relay, secrets->bytes[SV_SECRET_RELAY_KEY], error))
    return sv_explain_secret(error, SV_SECRET_RELAY_KEY, secrets->paths[SV_SECRET_RELAY_KEY]);
  memcpy(keyring->relay_key, relay.secret, SV_KEY_SIZE);
  sv_credentials_clear(&relay);
  return !sv_same_secret(keyring->relay_key, keyring->credentials.secret, SV_KEY_SIZE) ||
         sv_fail(error, "relay-key-file holds the call's own key, with which the relay could "
                        "listen. Make the call a new key with 'securevoice keygen FILE'.");
}

static SvAuthorized **slot_of(SvKeyring *keyring, int list) {
  return list == 0 ? &keyring->credentials.authorized : &keyring->credentials.listen_only;
}

static gboolean load_list(SvKeyring *keyring, SvSecretKind kind, const char *path,
                          const SvText *given, GError **error) {
  int number = kind - SV_SECRET_AUTHORIZED;
  SvList *list = &keyring->lists[number];
  g_autoptr(SvText) read =
      given ? NULL : sv_text_read_file(path, SV_MAX_AUTHORIZED_FILE, NULL, error);
  if (given || read)
    *slot_of(keyring, number) = list->good = sv_authorized_parse(given ? given : read, error);
  /* A pipe can be read only once. */
  if (!given && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    list->path = g_strdup(path);
  return list->good || sv_explain_secret(error, kind, given ? NULL : path);
}

static size_t count_keys(const SvKeyring *keyring, bool rsa) {
  size_t count = 0;
  for (int i = 0; i < SV_LISTS; i++)
    count += keyring->lists[i].good ? sv_authorized_count(keyring->lists[i].good, rsa) : 0;
  return count;
}

static gboolean check_lists(SvKeyring *keyring, const SvOptions *options, GPtrArray *warnings,
                            GError **error) {
  SvCredentials *credentials = &keyring->credentials;
  bool rsa = credentials->rsa;
  if (count_keys(keyring, rsa) == 0 && count_keys(keyring, !rsa) > 0)
    return sv_fail(error,
                   "The identity is %s key, but no authorized key is. Both ends need keys "
                   "of the same kind.",
                   rsa ? "an RSA" : "an X25519");
  if (count_keys(keyring, rsa) == 0)
    g_ptr_array_add(warnings, g_strdup("The authorized file holds no key, so nobody is let in. Add "
                                       "what 'securevoice pubkey' prints for each peer."));
  /* Cut and cleaned as the names in the file are. */
  if (options->callee)
    sv_text_printable(credentials->callee, sizeof credentials->callee, options->callee,
                      strlen(options->callee));
  return !options->link.dials || sv_credentials_check_callee(credentials, error);
}

static gboolean load(SvKeyring *keyring, const SvOptions *options,
                     SvText *const given[SV_SECRET_KINDS], GPtrArray *warnings, GError **error) {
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
  loaded = loaded && parse_secrets(credentials, &secrets, error) &&
           parse_relay_key(keyring, &secrets, error);
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    sv_text_free(secrets.bytes[kind]);
  for (int kind = SV_SECRET_AUTHORIZED; loaded && kind < SV_SECRET_KINDS; kind++)
    loaded = !has[kind] || load_list(keyring, kind, options->files[kind], given[kind], error);
  if (!loaded)
    return FALSE;
  if (options->spoken_code && credentials->rsa)
    return sv_fail(error, "spoken-code cannot use an RSA key. Make the identity with 'securevoice "
                          "keygen --identity FILE'.");
  if (options->spoken_code || options->net.broadcast)
    credentials->keying = options->net.broadcast ? &sv_broadcast_keying : &sv_spoken_code_keying;
  return !credentials->keying->lists_peers || check_lists(keyring, options, warnings, error);
}

SvKeyring *sv_keyring_new(const SvOptions *options, SvText *const given[SV_SECRET_KINDS],
                          GPtrArray *warnings, GError **error) {
  SvKeyring *keyring = sv_vault_new(SvKeyring);
  if (!load(keyring, options, given, warnings, error))
    g_clear_pointer(&keyring, sv_keyring_free);
  return keyring;
}

void sv_keyring_free(SvKeyring *keyring) {
  for (int i = 0; i < SV_LISTS; i++) {
    *slot_of(keyring, i) = keyring->lists[i].good;
    sv_authorized_free(keyring->lists[i].draft);
    g_free(keyring->lists[i].path);
  }
  sv_credentials_clear(&keyring->credentials);
  sv_vault_free(keyring);
}

/* A list that is bad lets nobody in, but is no reason to end a call. */
static void review(SvKeyring *keyring, SvEndpoint *endpoint, SvTime now) {
  SvAuthorized *admitting[SV_LISTS];
  for (int i = 0; i < SV_LISTS; i++) {
    admitting[i] = *slot_of(keyring, i);
    *slot_of(keyring, i) = keyring->lists[i].good;
  }
  sv_endpoint_review(endpoint, now);
  for (int i = 0; i < SV_LISTS; i++)
    *slot_of(keyring, i) = admitting[i];
}

void sv_keyring_replace(SvKeyring *keyring, SvSecretKind kind, SvAuthorized *keys, gboolean settled,
                        SvEndpoint *endpoint, SvTime now) {
  int number = kind - SV_SECRET_AUTHORIZED;
  SvList *list = &keyring->lists[number];
  sv_authorized_free(list->draft);
  list->draft = settled ? NULL : keys;
  list->settling = !settled;
  if (keys && settled) {
    sv_authorized_free(list->good);
    list->good = keys;
  }
  *slot_of(keyring, number) = keys;
  /* A key may be on its way from one list to the other. */
  if (!keyring->lists[0].settling && !keyring->lists[1].settling)
    review(keyring, endpoint, now);
}
