#include "sim/keys.h"

#include <nettle/knuth-lfib.h>

#include "config.h"
#include "link/keying/key_text.h"

const SvKeying *const sim_keyings[] = {
    &sv_key_file_keying,    &sv_passphrase_keying, &sv_identity_keying,
#if HAVE_GNUTLS
    &sv_rsa_keying,
#endif
    &sv_spoken_code_keying, &sv_broadcast_keying,  NULL,
};

static void fill(void *generator, size_t size, uint8_t *out) {
  knuth_lfib_random(generator, size, out);
}

/* The same in every run, so that a seed repeats. */
static SvRsaKey *rsa_key(int party) {
  static SvRsaKey *keys[SIM_PARTIES];
  if (!keys[party]) {
    struct knuth_lfib_ctx generator;
    knuth_lfib_init(&generator, party);
    keys[party] = sv_rsa_key_new();
    mpz_set_ui(keys[party]->public_part.e, 65537);
    g_assert_true(rsa_generate_keypair(&keys[party]->public_part, &keys[party]->private_part,
                                       &generator, fill, NULL, NULL, SV_MIN_RSA_BITS, 0));
    g_assert_true(sv_rsa_key_prepare(keys[party], NULL));
  }
  return keys[party];
}

static SvKeyPair identity(int party) {
  SvKeyPair pair;
  sv_key_pair_from_secret(&pair, (uint8_t[SV_KEY_SIZE]){1, (uint8_t)party});
  return pair;
}

SvAuthorized *sim_authorized(const SvKeying *keying, unsigned parties) {
  static SvAuthorized *lists[2][1 << SIM_INTRUDER];
  bool rsa = keying == &sv_rsa_keying;
  if (!lists[rsa][parties]) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int party = 0; party < SIM_INTRUDER; party++) {
      if (!(parties & 1u << party))
        continue;
      g_autofree char *key =
          rsa ? sv_rsa_key_public_pem(rsa_key(party))
              : g_strdup(sv_key_text(SV_PUBLIC_PREFIX, identity(party).share).text);
      g_string_append_printf(text, "%s party %d\n", key, party);
    }
    g_autoptr(SvText) bytes = sv_text_new(text->str, text->len);
    lists[rsa][parties] = sv_authorized_parse(bytes, NULL);
    g_assert_nonnull(lists[rsa][parties]);
  }
  return lists[rsa][parties];
}

SvCredentials sim_credentials(const SvKeying *keying, int party) {
  bool rsa = keying == &sv_rsa_keying;
  SvCredentials credentials = {.keying = keying,
                               .secret = {7, party == SIM_INTRUDER},
                               .identity = identity(party),
                               .rsa = rsa ? rsa_key(party) : NULL,
                               .authorized = sim_authorized(keying, SIM_TRUSTED)};
  g_snprintf(credentials.callee, sizeof credentials.callee, "party %d", party == 0);
  return credentials;
}
