/* What somebody without a key can cost a listener, and learn from it. */
#include <dlfcn.h>

#include "unit/link/pair.h"

static unsigned agreements;

/* Stands in front of libsodium's, to count. */
int crypto_scalarmult(unsigned char *q, const unsigned char *n, const unsigned char *p) {
  typeof(crypto_scalarmult) *real = dlsym(RTLD_NEXT, "crypto_scalarmult");
  agreements++;
  return real(q, n, p);
}

static bool keep_confirms(void *tape, const SimDatagram *datagram) {
  return datagram->data[0] != SV_DATAGRAM_CONFIRM || !record(tape, datagram);
}

/* Only its last tag is wrong, so each is found out after its X25519. */
static void garbled_confirms_stay_within_the_budget(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  g_autoptr(GPtrArray) confirms = g_ptr_array_new_with_free_func(g_free);
  set_filter(pair.world, keep_confirms, confirms);
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 100 * SV_MS);
  sim_stop(pair.caller, false);
  SimDatagram *confirm = confirms->pdata[0];
  agreements = 0;
  for (unsigned i = 0; i < 20 * SV_HANDSHAKES_PER_SECOND; i++) {
    sv_put32(confirm->data + confirm->size - 4, i);
    inject(pair.world, &confirm->from, &confirm->to, confirm->data, confirm->size, 0);
    sim_run(pair.world, SV_SECOND / (20 * SV_HANDSHAKES_PER_SECOND));
  }
  g_assert_cmpuint(agreements, >, 0);
  g_assert_cmpuint(agreements, <=, 2 * SV_HANDSHAKES_PER_SECOND);
  set_filter(pair.world, NULL, NULL);
  sim_start(pair.caller);
  assert_speech_within(&pair, SV_SECOND);
}

/* Under a shared secret only its holders can read an answer. Under these keyings anyone can. */
static void an_answer_does_not_tell_that_a_call_is_on(gconstpointer keying) {
  g_auto(Pair) pair = pair_connected(keying);
  SimNode *second = sim_add(pair.world, keying, SIM_SECOND_CALLER, pair.listener);
  sim_start(second);
  sim_run(pair.world, 100 * SV_MS);
  const SvGreeting *greeting = &sv_dialler_agreement(&second->line->dialler)->greeting;
  g_assert_cmpint(greeting->busy, ==, keying == KEY_FILE);
  g_assert_true(sodium_is_zero(greeting->held_session, SV_SESSION_ID_SIZE));
}

static bool note_reply(void *replies, const SimDatagram *datagram) {
  if (datagram->data[0] == SV_DATAGRAM_REFUSAL || datagram->data[0] == SV_DATAGRAM_VERDICT)
    g_byte_array_append(replies, datagram->data + SV_HEADER_SIZE, datagram->size - SV_HEADER_SIZE);
  return true;
}

static GByteArray *replies_to_intruder(bool claims_known_key, bool line_is_taken) {
  g_auto(Pair) pair = pair_new(&sv_rsa_keying);
  GByteArray *replies = g_byte_array_new();
  SimNode *intruder = sim_add(pair.world, &sv_rsa_keying, SIM_INTRUDER, pair.listener);
  SvRsaKey key = *intruder->credentials.rsa;
  if (claims_known_key)
    memcpy(key.fingerprint, pair.caller->credentials.rsa->fingerprint, SV_KEY_SIZE);
  intruder->credentials.rsa = &key;
  if (line_is_taken)
    pair_start(&pair);
  else
    sim_start(pair.listener);
  set_filter(pair.world, note_reply, replies);
  sim_start(intruder);
  sim_run(pair.world, 100 * SV_MS);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_BAD_SIGNATURE], ==, claims_known_key);
  return replies;
}

static void an_rsa_refusal_tells_nothing(void) {
  g_autoptr(GByteArray) plain = replies_to_intruder(false, false);
  g_assert_cmpuint(plain->len, >, 0);
  for (int way = 1; way < 4; way++) {
    g_autoptr(GByteArray) other = replies_to_intruder(way & 1, way & 2);
    g_assert_cmpmem(other->data, other->len, plain->data, plain->len);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/strangers/garbled-confirms/identity", &sv_identity_keying,
                       garbled_confirms_stay_within_the_budget);
  g_test_add_data_func("/strangers/garbled-confirms/spoken-code", &sv_spoken_code_keying,
                       garbled_confirms_stay_within_the_budget);
  g_test_add_data_func("/strangers/busy/key-file", KEY_FILE,
                       an_answer_does_not_tell_that_a_call_is_on);
  g_test_add_data_func("/strangers/busy/identity", &sv_identity_keying,
                       an_answer_does_not_tell_that_a_call_is_on);
  for (const SvKeying *const *keying = sim_keyings; *keying; keying++) {
    if (*keying != &sv_rsa_keying)
      continue;
    g_test_add_data_func("/strangers/busy/rsa", *keying, an_answer_does_not_tell_that_a_call_is_on);
    g_test_add_func("/strangers/rsa-refusal", an_rsa_refusal_tells_nothing);
  }
  return g_test_run();
}
