/* Key, passphrase, identity and authorized files, as people really save them. The keys here are as
 * the first release wrote them, and must open in every later one. */
#include "link/keying/secrets.h"

#define KEY "+/8CAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
#define KEY_HEX "fbff02030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
/* Alice's pair from RFC 7748, 6.1. */
#define IDENTITY "sv1-secret:dwdtCnMYpX08FsFyUbJmRd9ML4frwJkqsXf7pR25LCo="
#define PUBLIC "sv1-public:hSDwCYkwp1R0i33ctD73Wg2/Og0mOBr066SpjqqbTmo="
#define BOM "\xef\xbb\xbf"

static SvText *text_of(const char *text) {
  return sv_text_new(text, strlen(text));
}

/* Every way to save `text`, whose lines end in "\n". */
static GPtrArray *saved_forms(const char *text) {
  static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
  static const char *const line_ends[] = {"\n", "\r\n", "\r", " \t\r\n\r\n", "\xc2\xa0\n  "};
  GPtrArray *forms = g_ptr_array_new();
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (size_t end = 0; end < G_N_ELEMENTS(line_ends); end++)
    for (size_t encoding = 0; encoding < G_N_ELEMENTS(encodings); encoding++)
      for (int bom = encoding > 0; bom < 2; bom++) {
        g_autofree char *joined = g_strjoinv(line_ends[end], lines);
        g_autofree char *marked = g_strconcat(bom ? BOM : "", joined, NULL);
        gsize size;
        g_autofree char *bytes =
            g_convert(marked, -1, encodings[encoding], "UTF-8", NULL, &size, NULL);
        g_ptr_array_add(forms, sv_text_new(bytes, size));
      }
  return forms;
}

static void keys_in_every_form(void) {
  static const char *const spellings[] = {KEY "\n",
                                          KEY,
                                          "\n\n  " KEY,
                                          "# studio\n" KEY "\n",
                                          KEY_HEX "\n",
                                          "0x" KEY_HEX,
                                          "-_8CAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8",
                                          "FB FF 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F\n"
                                          "10:11:12:13:14:15:16:17:18:19:1A:1B:1C:1D:1E:1F\n"};
  uint8_t expected[SV_KEY_SIZE];
  sodium_hex2bin(expected, sizeof expected, KEY_HEX, strlen(KEY_HEX), NULL, NULL, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
    g_autoptr(GPtrArray) forms = saved_forms(spellings[i]);
    for (guint form = 0; form < forms->len; form++) {
      g_autoptr(SvText) bytes = forms->pdata[form];
      SvCredentials credentials = {0};
      g_assert_true(sv_credentials_set_key(&credentials, bytes, NULL));
      g_assert_cmpmem(credentials.secret, SV_KEY_SIZE, expected, sizeof expected);
    }
  }
}

static SvCredentials from_passphrase(SvText *bytes) {
  SvCredentials credentials = {0};
  g_assert_true(sv_credentials_set_passphrase(&credentials, bytes, NULL));
  sv_text_free(bytes);
  return credentials;
}

static void passphrases_in_every_form(void) {
  SvCredentials composed = from_passphrase(text_of("caf\xc3\xa9 \xf0\x9f\x94\x91 horse"));
  SvCredentials other = from_passphrase(text_of("cafe \xf0\x9f\x94\x91 horse"));
  g_assert_false(sv_same_secret(composed.secret, other.secret, SV_KEY_SIZE));
  g_autoptr(GPtrArray) forms = saved_forms("\ncafe\xcc\x81\xc2\xa0\xf0\x9f\x94\x91 horse\n");
  for (guint form = 0; form < forms->len; form++) {
    /* Argon2id is slow, and every third form still covers each encoding and line end. */
    if (form % 3 != 0) {
      sv_text_free(forms->pdata[form]);
      continue;
    }
    SvCredentials credentials = from_passphrase(forms->pdata[form]);
    g_assert_cmpmem(credentials.secret, SV_KEY_SIZE, composed.secret, SV_KEY_SIZE);
  }
}

static void identities_and_authorized_keys_in_every_form(void) {
  g_autoptr(GPtrArray) identities = saved_forms(IDENTITY "\n");
  g_autoptr(GPtrArray) lists =
      saved_forms("# who may call\n\nsv1-public:" KEY "\n" PUBLIC "\tZo\xc3\xab\x1b[2J at home\n");
  for (guint form = 0; form < lists->len; form++) {
    g_autoptr(SvText) identity = identities->pdata[form];
    g_autoptr(SvText) list = lists->pdata[form];
    SvCredentials credentials = {0};
    g_assert_true(sv_credentials_set_identity(&credentials, identity, NULL, NULL));
    g_autofree char *line = sv_credentials_public_text(&credentials);
    g_assert_cmpstr(line, ==, PUBLIC);
    credentials.authorized = sv_authorized_parse(list, NULL);
    g_assert_cmpuint(sv_authorized_count(credentials.authorized, false), ==, 2);
    g_assert_cmpstr(sv_authorized_find(credentials.authorized, credentials.identity.share)->name,
                    ==, "Zo\xc3\xab?[2J at home");
    sv_credentials_clear(&credentials);
  }
}

static void mistakes_are_named(void) {
  static const struct {
    char kind;
    const char *text, *cause;
  } cases[] = {
      {'k', "", "empty"},
      {'k', BOM " \r\n# nothing\n", "empty"},
      {'k', "AAECAwQFBgcICQoLDA0ODw==", "32 bytes"},
      {'k', KEY "\n" KEY, "32 bytes"},
      {'k', "\x89PNG\xff", "not text"},
      {'k', "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", "zeros"},
      {'k', IDENTITY, "identity-file"},
      {'k', "sv2-key:" KEY, "later release"},
      {'p', "one\ntwo\n", "2 lines"},
      {'p', "1\n", "8 characters"},
      {'p',
       "  \xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9"
       "567  ",
       "8 characters"},
      {'p', "caf\xe9", "UTF-8"},
      {'p', "\x1b[1mbold", "control character"},
      {'i', PUBLIC, "public key"},
      {'i', KEY, "neither"},
      {'i', "sv1-secret:dwdtCnMY", "damaged"},
      {'a', PUBLIC "\n\n" IDENTITY, "line 3: this is a private key"},
      {'a', "# one\r\nssh-ed25519 AAAA\r\n", "line 2: this is not a public key"},
      {'a', "sv1-public:hSDwCYkw Bob", "line 1: this public key is cut"},
      {'a', PUBLIC " Bob" PUBLIC " Carol", "line 1: it holds a second key"},
      {'a', "# one\r\n" PUBLIC " Zo\xeb\r\n", "from line 2 on. Save it as UTF-8"},
      {'a', "\n-----BEGIN PUBLIC KEY-----\nAAAA\n", "line 2: its PEM block has no END"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(SvText) bytes = text_of(cases[i].text);
    g_autoptr(GError) error = NULL;
    SvCredentials credentials = {0};
    char kind = cases[i].kind;
    g_assert_false(kind == 'k'   ? sv_credentials_set_key(&credentials, bytes, &error)
                   : kind == 'p' ? sv_credentials_set_passphrase(&credentials, bytes, &error)
                   : kind == 'i' ? sv_credentials_set_identity(&credentials, bytes, NULL, &error)
                                 : sv_authorized_parse(bytes, &error) != NULL);
    if (!strstr(error->message, cases[i].cause))
      g_test_fail_printf("'%s' does not name '%s'", error->message, cases[i].cause);
  }
}

static void other_encodings_are_refused(void) {
  static const char *const cases[][2] = {
      {KEY, "UTF-16LE"}, {KEY, "UTF-16BE"}, {BOM KEY, "UTF-32LE"}, {BOM KEY, "UTF-32BE"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    gsize size;
    g_autofree char *saved = g_convert(cases[i][0], -1, cases[i][1], "UTF-8", NULL, &size, NULL);
    g_autoptr(SvText) bytes = sv_text_new(saved, size);
    g_autoptr(GError) error = NULL;
    g_assert_null(sv_text_decode(bytes, &error));
    g_assert_true(g_str_has_suffix(error->message, "Save it as UTF-8"));
  }
}

static void authorized_keys_have_a_limit(void) {
  g_autoptr(GString) list = g_string_new(NULL);
  for (int i = 0; i <= SV_MAX_AUTHORIZED_KEYS; i++)
    g_string_append(list, PUBLIC "\n");
  g_autoptr(SvText) bytes = text_of(list->str);
  g_autoptr(GError) error = NULL;
  g_assert_null(sv_authorized_parse(bytes, &error));
  g_assert_cmpstr(error->message, ==, "line 4097: this is past the limit of 4096 keys");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_assert_cmpint(sodium_init(), >=, 0);
  g_test_add_func("/files/keys-in-every-form", keys_in_every_form);
  g_test_add_func("/files/passphrases-in-every-form", passphrases_in_every_form);
  g_test_add_func("/files/identities-in-every-form", identities_and_authorized_keys_in_every_form);
  g_test_add_func("/files/mistakes-are-named", mistakes_are_named);
  g_test_add_func("/files/other-encodings-are-refused", other_encodings_are_refused);
  g_test_add_func("/files/authorized-keys-have-a-limit", authorized_keys_have_a_limit);
  return g_test_run();
}
