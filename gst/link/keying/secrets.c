#include "link/keying/secrets.h"

#include "link/keying/key_text.h"

/* Both ends must agree on these, so they are part of the protocol. */
#define ARGON2_SALT "gst-securevoice1"
#define ARGON2_PASSES 2
#define ARGON2_MEMORY (64u << 20)

/* The lines that are not blank, without the blanks around them, joined into one. */
static SvText *tidy_lines(const SvText *bytes, bool skip_comments, int *count, GError **error) {
  g_autoptr(SvText) text = sv_text_decode(bytes, error);
  if (!text)
    return NULL;
  g_autoptr(SvText) tidy = sv_text_new(text->data, text->size);
  char *rest = text->data, *end = tidy->data;
  *count = 0;
  for (char *line; (line = sv_text_next_line(&rest));)
    if (line[0] != '\0' && !(skip_comments && line[0] == '#')) {
      end = stpcpy(end, line);
      ++*count;
    }
  tidy->size = end - tidy->data;
  if (*count > 0)
    return g_steal_pointer(&tidy);
  sv_fail(error, "it is empty");
  return NULL;
}

static SvText *only_line(const SvText *bytes, GError **error) {
  int count;
  SvText *line = tidy_lines(bytes, false, &count, error);
  if (line && count > 1) {
    sv_fail(error, "it has %d lines, and must have one", count);
    g_clear_pointer(&line, sv_text_free);
  }
  return line;
}

bool sv_credentials_set_key(SvCredentials *credentials, const SvText *bytes, GError **error) {
  int count;
  g_autoptr(SvText) text = tidy_lines(bytes, true, &count, error);
  if (!text)
    return false;
  if (sv_key_text_is_newer(text->data))
    return sv_fail(error, "it is from a later release");
  if (g_str_has_prefix(text->data, "sv1-") || strstr(text->data, "-----BEGIN "))
    return sv_fail(error, "it holds an identity or a public key, which belong in identity-file "
                          "and authorized-file");
  if (!sv_key_text_parse(text->data, text->size, credentials->secret))
    return sv_fail(error, "it does not hold one key of 32 bytes (44 characters of base64, or 64 "
                          "of hex)");
  if (sodium_is_zero(credentials->secret, SV_KEY_SIZE))
    return sv_fail(error, "its key is all zeros");
  credentials->keying = &sv_key_file_keying;
  return true;
}

static SvText *normalized(const SvText *text) {
  /* GLib leaves unwiped copies behind, so it is spared what needs no change. */
  if (g_str_is_ascii(text->data))
    return sv_text_new(text->data, text->size);
  char *composed = g_utf8_normalize(text->data, (gssize)text->size, G_NORMALIZE_NFC);
  SvText *result = sv_text_new(composed, strlen(composed));
  sv_free_secret(composed, result->size);
  return result;
}

bool sv_credentials_set_passphrase(SvCredentials *credentials, const SvText *bytes,
                                   GError **error) {
  g_autoptr(SvText) line = only_line(bytes, error);
  if (!line)
    return false;
  for (size_t i = 0; i < line->size; i++)
    if (g_ascii_iscntrl(line->data[i]) && line->data[i] != '\t')
      return sv_fail(error, "it holds a control character, which the other end could not type");
  g_autoptr(SvText) passphrase = normalized(line);
  if (g_utf8_strlen(passphrase->data, -1) < SV_MIN_PASSPHRASE)
    return sv_fail(
        error,
        "its passphrase is too easy to guess. Choose one of %d characters or more, at both ends",
        SV_MIN_PASSPHRASE);
  if (crypto_pwhash(credentials->secret, SV_KEY_SIZE, passphrase->data, passphrase->size,
                    (const uint8_t *)ARGON2_SALT, ARGON2_PASSES, ARGON2_MEMORY,
                    crypto_pwhash_ALG_ARGON2ID13) != 0)
    return sv_fail(error, "hashing it needs 64 MiB of memory, which is not to be had");
  credentials->keying = &sv_passphrase_keying;
  return true;
}

static bool set_rsa_identity(SvCredentials *credentials, const SvText *bytes,
                             const SvText *password_bytes, GError **error) {
  g_autoptr(SvText) password = NULL;
  if (password_bytes && !(password = only_line(password_bytes, error))) {
    g_prefix_error(error, "its password is of no use, because ");
    return false;
  }
  /* Line by line again, since the older encrypted form needs the blank line after its headers. */
  g_autoptr(SvText) text = sv_text_decode(bytes, error);
  g_autoptr(SvText) pem = sv_text_new(text->data, text->size + 1);
  char *rest = text->data, *end = pem->data;
  for (char *line; (line = sv_text_next_line(&rest));)
    end = stpcpy(stpcpy(end, line), "\n");
  credentials->rsa = sv_rsa_key_parse_private(pem->data, password ? password->data : NULL, error);
  credentials->keying = &sv_rsa_keying;
  return credentials->rsa;
}

bool sv_credentials_set_identity(SvCredentials *credentials, const SvText *bytes,
                                 const SvText *password, GError **error) {
  int count;
  g_autoptr(SvText) text = tidy_lines(bytes, true, &count, error);
  if (!text)
    return false;
  if (strstr(text->data, "PRIVATE KEY-----"))
    return set_rsa_identity(credentials, bytes, password, error);
  if (g_str_has_prefix(text->data, SV_PUBLIC_PREFIX) || strstr(text->data, "PUBLIC KEY-----"))
    return sv_fail(error, "it holds a public key, where the private one belongs");
  if (sv_key_text_is_newer(text->data))
    return sv_fail(error, "it is from a later release");
  if (!g_str_has_prefix(text->data, SV_IDENTITY_PREFIX))
    return sv_fail(error, "it holds neither an identity nor an RSA key in PEM");
  uint8_t secret[SV_KEY_SIZE];
  size_t prefix = strlen(SV_IDENTITY_PREFIX);
  if (!sv_key_text_parse(text->data + prefix, text->size - prefix, secret))
    return sv_fail(error, "its identity is cut or damaged");
  sv_key_pair_from_secret(&credentials->identity, secret);
  sv_wipe(&secret);
  credentials->keying = &sv_identity_keying;
  return true;
}

char *sv_credentials_public_text(const SvCredentials *credentials) {
  return credentials->rsa
             ? sv_rsa_key_public_pem(credentials->rsa)
             : g_strdup(sv_key_text(SV_PUBLIC_PREFIX, credentials->identity.share).text);
}
