/* Key, passphrase, identity and authorized files. Each is taken, or refused in printable words. */
#include "config.h"
#include "fuzz/fuzz.h"
#include "link/keying/key_text.h"
#include "link/keying/secrets.h"

#if HAVE_GNUTLS
#include <gnutls/x509.h>
#endif

enum { KEY, PASSPHRASE, IDENTITY, IDENTITY_WITH_PASSWORD, AUTHORIZED, KINDS };

/* Stands in for libsodium's Argon2id, which would take all of the time. */
int crypto_pwhash(unsigned char *const out, unsigned long long size, const char *const password,
                  unsigned long long length, const unsigned char *const salt G_GNUC_UNUSED,
                  unsigned long long passes G_GNUC_UNUSED, size_t memory G_GNUC_UNUSED,
                  int algorithm G_GNUC_UNUSED) {
  g_assert_true(g_utf8_validate_len(password, length, NULL));
  return crypto_generichash(out, size, (const uint8_t *)password, length, NULL, 0);
}

static bool read_authorized(const SvText *bytes, GError **error) {
  SvAuthorized *authorized = sv_authorized_parse(bytes, error);
  if (!authorized)
    return false;
  const SvAuthorizedKey *key = sv_authorized_find(authorized, (uint8_t[SV_KEY_SIZE]){9});
  if (key)
    fuzz_assert_printable(key->name);
  sv_authorized_free(authorized);
  return true;
}

static bool read_file(SvReader input) {
  int kind = sv_read8(&input) % KINDS;
  g_autoptr(SvText) bytes = sv_text_new(input.at, input.left);
  g_autoptr(SvText) password = kind == IDENTITY_WITH_PASSWORD ? sv_text_new("word\n", 5) : NULL;
  g_autoptr(GError) error = NULL;
  SvCredentials credentials = {0};
  bool taken = kind == KEY          ? sv_credentials_set_key(&credentials, bytes, &error)
               : kind == PASSPHRASE ? sv_credentials_set_passphrase(&credentials, bytes, &error)
               : kind == AUTHORIZED
                   ? read_authorized(bytes, &error)
                   : sv_credentials_set_identity(&credentials, bytes, password, &error);
  g_assert_true(taken == !error);
  if (error)
    fuzz_assert_printable(error->message);
  else if (kind == IDENTITY)
    g_free(sv_credentials_public_text(&credentials));
  sv_credentials_clear(&credentials);
  return taken;
}

void fuzz_run(SvReader input) {
  read_file(input);
}

static void make_seeds(uint8_t kind, const char *text) {
  static const char *const encodings[] = {"UTF-8", "UTF-16"};
  for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
    gsize size;
    g_autofree char *bytes = g_convert(text, -1, encodings[i], "UTF-8", NULL, &size, NULL);
    GByteArray *seed = g_byte_array_append(fuzz_seed_new(&kind, 1), (uint8_t *)bytes, size);
    g_assert_true(read_file(sv_reader(seed->data, seed->len)));
    fuzz_seed_save(seed);
  }
}

static void make_rsa_seeds(void) {
#if HAVE_GNUTLS
  char pem[4096];
  gnutls_x509_privkey_t key;
  gnutls_x509_privkey_init(&key);
  gnutls_x509_privkey_generate(key, GNUTLS_PK_RSA, SV_MIN_RSA_BITS, 0);
  gnutls_x509_privkey_export(key, GNUTLS_X509_FMT_PEM, pem, &(size_t){sizeof pem});
  make_seeds(IDENTITY_WITH_PASSWORD, pem);
  gnutls_x509_privkey_export_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN, pem,
                                   &(size_t){sizeof pem});
  make_seeds(IDENTITY, pem);
  gnutls_x509_privkey_deinit(key);
  SvRsaKey *rsa = sv_rsa_key_parse_private(pem, NULL, NULL);
  g_autofree char *public_pem = sv_rsa_key_public_pem(rsa);
  make_seeds(AUTHORIZED, public_pem);
  sv_rsa_key_free(rsa);
#endif
}

void fuzz_make_seeds(void) {
  const uint8_t key[SV_KEY_SIZE] = {9};
  g_autofree char *list = g_strdup_printf("# Studio\r\n%s Zo\xc3\xab's desk\r\n\r\n",
                                          sv_key_text(SV_PUBLIC_PREFIX, key).text);
  g_autofree char *hex = g_strnfill(2 * SV_KEY_SIZE, 'a');
  make_seeds(KEY, sv_key_text(SV_SHARED_PREFIX, key).text);
  make_seeds(KEY, hex);
  make_seeds(PASSPHRASE, " cafe\xcc\x81 au lait\r\n");
  make_seeds(IDENTITY, sv_key_text(SV_IDENTITY_PREFIX, key).text);
  make_seeds(AUTHORIZED, list);
  make_rsa_seeds();
}
