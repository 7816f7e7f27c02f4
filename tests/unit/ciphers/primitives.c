/* Published answers for every primitive that a cipher here is built on. */
#include <glib.h>
#include <nettle/arcfour.h>

#include "ciphers/primitives/aes-cm.h"
#include "ciphers/primitives/idea.h"
#include "ciphers/primitives/legacy.h"
#include "ciphers/primitives/tea.h"
#include "core/bytes.h"
#include "core/digest.h"
#include "core/secret.h"

#define ZEROS_16 "00000000000000000000000000000000"
#define COUNT_16 "000102030405060708090a0b0c0d0e0f"
#define AES_PLAIN "00112233445566778899aabbccddeeff"

typedef struct {
  uint8_t at[64];
} Bytes;

static Bytes bytes_of(const char *hex) {
  Bytes bytes = {0};
  g_assert_cmpint(sodium_hex2bin(bytes.at, sizeof bytes, hex, strlen(hex), NULL, NULL, NULL), ==,
                  0);
  return bytes;
}

static void assert_hex(const uint8_t *actual, const char *hex) {
  Bytes expected = bytes_of(hex);
  g_assert_cmpmem(actual, strlen(hex) / 2, expected.at, strlen(hex) / 2);
}

static void block_ciphers(void) {
  static const struct {
    const struct nettle_cipher *cipher;
    const char *key, *plain, *sealed;
  } answers[] = {
      /* Simon Shepherd's, as in Bouncy Castle */
      {&sv_tea32, ZEROS_16, "0000000000000000", "41ea3a0a94baa940"},
      {&sv_tea32, ZEROS_16, "0102030405060708", "6a2f9cf3fccf3c55"},
      {&sv_tea32, "0123456712345678234567893456789a", "0102030405060708", "773dc179878a81c0"},
      /* Halfway through the first of those */
      {&sv_tea16, ZEROS_16, "0000000000000000", "a889f798182d8083"},
      /* Lai's thesis, and NESSIE's key of zeros, where every product has the factor 65536 */
      {&sv_idea, "00010002000300040005000600070008", "0000000100020003", "11fbed2b01986de5"},
      {&sv_idea, ZEROS_16, "0000000000000000", "0001000100000000"},
      /* FIPS 81, NIST SP 800-67, Eric Young's, and RFC 2144 */
      {&sv_des, "0123456789abcdef", "4e6f772069732074", "3fa40e8a984d4815"},
      {&sv_des3, "0123456789abcdef23456789abcdef01456789abcdef0123", "5468652071756663",
       "a826fd8ce53b855f"},
      {&sv_blowfish, "f0e1d2c3b4a5968778695a4b3c2d1e0f", "fedcba9876543210", "93142887ee3be15c"},
      {&nettle_cast128, "0123456712345678234567893456789a", "0123456789abcdef", "238b4fe5847e44b2"},
      /* FIPS 197 */
      {&nettle_aes128, COUNT_16, AES_PLAIN, "69c4e0d86a7b0430d8cdb78070b4c55a"},
      {&nettle_aes192, COUNT_16 "1011121314151617", AES_PLAIN, "dda97ca4864cdfe06eaf70a0ec0d7191"},
      {&nettle_aes256, COUNT_16 "101112131415161718191a1b1c1d1e1f", AES_PLAIN,
       "8ea2b7ca516745bfeafc49904b496089"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
    const struct nettle_cipher *cipher = answers[i].cipher;
    g_autofree void *context = g_malloc(cipher->context_size);
    Bytes key = bytes_of(answers[i].key), block = bytes_of(answers[i].plain);
    g_test_message("%s", cipher->name);
    cipher->set_encrypt_key(context, key.at);
    cipher->encrypt(context, cipher->block_size, block.at, block.at);
    assert_hex(block.at, answers[i].sealed);
    cipher->set_decrypt_key(context, key.at);
    cipher->decrypt(context, cipher->block_size, block.at, block.at);
    assert_hex(block.at, answers[i].plain);
  }
}

/* Each 16-bit value is a subkey that decryption must invert. */
static void idea_inverts_every_subkey(void) {
  for (uint32_t first = 0; first <= UINT16_MAX; first += 2) {
    uint8_t key[16] = {0}, block[8] = "speech!";
    SvIdea idea;
    sv_put16(key, (uint16_t)first);
    sv_put16(key + 6, (uint16_t)(first + 1));
    sv_idea.set_encrypt_key(&idea, key);
    sv_idea.encrypt(&idea, sizeof block, block, block);
    sv_idea.set_decrypt_key(&idea, key);
    sv_idea.decrypt(&idea, sizeof block, block, block);
    g_assert_cmpmem(block, sizeof block, "speech!", sizeof block);
  }
}

static void check_engines(const struct nettle_cipher *cipher) {
  enum { MOST = 600 };
  SvTeaEngine engines[SV_TEA_ENGINES];
  uint8_t expected[MOST];
  SvTea tea;
  Bytes key = bytes_of(AES_PLAIN);
  cipher->set_encrypt_key(&tea, key.at);
  for (size_t at = 0; at < MOST; at += SV_TEA_BLOCK)
    sv_put64(expected + at, (uint64_t)0xfedcba98 << 32 | at / SV_TEA_BLOCK);
  cipher->encrypt(&tea, MOST, expected, expected);
  for (int i = sv_tea_engines(engines) - 1; i >= 0; i--)
    for (size_t size = 0; size <= MOST; size++) {
      uint8_t data[MOST + 2] = {0};
      engines[i].crypt(&tea, 0xfedcba98, data + 1, size);
      g_assert_cmpmem(data + 1, size, expected, size);
      g_assert_cmpuint(data[0] | data[size + 1], ==, 0);
    }
}

static void tea_engines_agree(void) {
  check_engines(&sv_tea16);
  check_engines(&sv_tea32);
}

/* RFC 3711, B.2 and B.3 */
static void srtp_counter_mode_and_derivation(void) {
  Bytes session = bytes_of("2b7e151628aed2a6abf7158809cf4f3cf0f1f2f3f4f5f6f7f8f9fafbfcfd");
  Bytes master = bytes_of("e1f97a0d3e018be0d64fa32c06de41390ec675ad498afeebb6960b3aabe6"), out;
  SvAesCm cm;
  sv_aes_cm_init(&cm, session.at);
  sv_aes_cm_stream(&cm, 0, 0, out.at, 32);
  assert_hex(out.at, "e03ead0935c95e80e166b16dd92b4eb4d23513162b02d0f72a43a2fe4a5f97ab");
  sv_aes_cm_init(&cm, master.at);
  sv_aes_cm_derive(&cm, SV_AES_CM_KEY_LABEL, out.at, 16);
  assert_hex(out.at, "c61e7a93744f39ee10734afe3ff7a087");
  sv_aes_cm_derive(&cm, SV_AES_CM_SALT_LABEL, out.at, 14);
  assert_hex(out.at, "30cbbc08863d8c85d49db34a9ae1");
  sv_aes_cm_derive(&cm, 1, out.at, 32);
  assert_hex(out.at, "cebe321f6ff7716b6fd4ab49af256a156d38baa48f0a0acf3c34e2359e6cdbce");
}

/* The hash of "abc", and the second case of RFC 2202 and RFC 4231. */
static void hashes_and_hmacs(void) {
  const uint8_t *question = (const uint8_t *)"what do ya want for nothing?";
  Bytes out;
#define CHECK(name, digest, hmac)                                                                  \
  struct name##_ctx name;                                                                          \
  name##_init(&(name));                                                                            \
  name##_update(&(name), 3, (const uint8_t *)"abc");                                               \
  sv_##name##_digest(&(name), out.at);                                                             \
  assert_hex(out.at, digest);                                                                      \
  struct hmac_##name##_ctx hmac_##name;                                                            \
  hmac_##name##_set_key(&hmac_##name, 4, (const uint8_t *)"Jefe");                                 \
  hmac_##name##_update(&hmac_##name, 28, question);                                                \
  sv_hmac_##name##_digest(&hmac_##name, out.at);                                                   \
  assert_hex(out.at, hmac)
  CHECK(md5, "900150983cd24fb0d6963f7d28e17f72", "750c783e6ab0b503eaa86e310a5db738");
  CHECK(sha1, "a9993e364706816aba3e25717850c26c9cd0d89d",
        "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79");
  CHECK(sha256, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");

  /* A short tag leaves what follows it alone. */
  out = (Bytes){0};
  hmac_sha256_update(&hmac_sha256, 28, question);
  sv_mac_tag(&nettle_hmac_sha256, &hmac_sha256, 4, out.at);
  assert_hex(out.at, "5bdcc14600000000");
}

/* RFC 6229 */
static void rc4(void) {
  Bytes key = bytes_of("0102030405060708090a0b0c0d0e0f10"), out = {0};
  struct arcfour_ctx context;
  arcfour_set_key(&context, 16, key.at);
  arcfour_crypt(&context, 16, out.at, out.at);
  assert_hex(out.at, "9ac7cc9a609d1ef7b2932899cde41b97");
}

/* The first case in Bernstein's paper */
static void poly1305_aes(void) {
  Bytes key = bytes_of("ec074c835580741701425b623235add6851fc40c3467ac0be05cc20404f3f700");
  Bytes nonce = bytes_of("fb447350c4e868c52ac3275cf9d4327e"), text = bytes_of("f3f6");
  struct poly1305_aes_ctx context;
  poly1305_aes_set_key(&context, key.at);
  poly1305_aes_set_nonce(&context, nonce.at);
  poly1305_aes_update(&context, 2, text.at);
  sv_poly1305_aes_digest(&context, text.at);
  assert_hex(text.at, "f4c633c3044fc145f84f335cb81953de");
}

/* Case 14 in McGrew and Viega's paper */
static void aes_gcm(void) {
  Bytes zeros = {0}, out;
  struct gcm_aes256_ctx context;
  gcm_aes256_set_key(&context, zeros.at);
  gcm_aes256_set_iv(&context, 12, zeros.at);
  gcm_aes256_encrypt(&context, 16, out.at, zeros.at);
  sv_gcm_aes256_digest(&context, out.at + 16);
  assert_hex(out.at, "cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919");
}

/* RFC 8439, 2.8.2 */
static void chacha20_poly1305(void) {
  uint8_t text[] =
      "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for "
      "the future, sunscreen would be it.";
  Bytes key = bytes_of("808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f"), tag;
  Bytes nonce = bytes_of("070000004041424344454647"), data = bytes_of("50515253c0c1c2c3c4c5c6c7");
  crypto_aead_chacha20poly1305_ietf_encrypt_detached(text, tag.at, NULL, text, sizeof text - 1,
                                                     data.at, 12, NULL, nonce.at, key.at);
  assert_hex(text, "d31a8d34648e60db7b86afbc53ef7ec2");
  assert_hex(tag.at, "1ae10b594f09e26a7e902ecbd0600691");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_assert_cmpint(sodium_init(), >=, 0);
  g_test_add_func("/primitives/block-ciphers", block_ciphers);
  g_test_add_func("/primitives/idea-inverts-every-subkey", idea_inverts_every_subkey);
  g_test_add_func("/primitives/tea-engines-agree", tea_engines_agree);
  g_test_add_func("/primitives/srtp-counter-mode-and-derivation", srtp_counter_mode_and_derivation);
  g_test_add_func("/primitives/hashes-and-hmacs", hashes_and_hmacs);
  g_test_add_func("/primitives/rc4", rc4);
  g_test_add_func("/primitives/poly1305-aes", poly1305_aes);
  g_test_add_func("/primitives/aes-gcm", aes_gcm);
  g_test_add_func("/primitives/chacha20-poly1305", chacha20_poly1305);
  return g_test_run();
}
