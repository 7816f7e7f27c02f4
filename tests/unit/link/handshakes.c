/* What holds for every way of keying, and what each adds. */
#include "unit/link/pair.h"

#define ANY_REFUSAL(node)                                                                          \
  ((node)->notices[SV_NOTICE_WRONG_KEY] + (node)->notices[SV_NOTICE_NOT_AUTHORIZED] +              \
   (node)->notices[SV_NOTICE_OTHER_PEER])

static void wrong_peer_hears_nothing(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  bool broadcast = keying == &sv_broadcast_keying;
  SimNode *intruder = sim_add(pair.world, keying, SIM_INTRUDER, broadcast ? NULL : pair.listener);
  sim_start(pair.listener);
  /* A spoken code takes whoever comes first. */
  if (keying != &sv_spoken_code_keying) {
    sim_start(intruder);
    sim_run(pair.world, 60 * SV_SECOND);
  }
  sim_start(pair.caller);
  assert_speech_within(&pair, 200 * SV_MS);
  sim_restart(intruder);
  sim_run(pair.world, 120 * SV_SECOND);
  assert_undisturbed(&pair);
  sim_restart(pair.caller);
  assert_speech_within(&pair, SV_SECOND);
  g_assert_cmpuint(intruder->heard, ==, 0);
  g_assert_cmpuint(sim_counters(intruder)->links, ==, 0);
  const SimNode *told = broadcast ? intruder : pair.listener;
  g_assert_cmpuint(ANY_REFUSAL(told), >, 0);
  g_assert_cmpuint(ANY_REFUSAL(told), <, 10);
  g_assert_cmpuint(ANY_REFUSAL(intruder) + intruder->notices[SV_NOTICE_NO_ANSWER], >, 0);
}

static void restarts_heal(gconstpointer keying) {
  g_auto(Pair) pair = pair_connected(keying);
  for (int i = 0; i < 40; i++) {
    sim_restart(i % 2 ? pair.caller : pair.listener);
    assert_speech_within(&pair, SV_SECOND);
    sim_run(pair.world, i * 53 * SV_MS);
  }
}

static void connects_on_bad_paths(gconstpointer keying) {
  const SimFaults paths[] = {{.delay = 10 * SV_MS, .loss = 0.3},
                             {.delay = 350 * SV_MS},
                             {.delay = 350 * SV_MS, .loss = 0.3}};
  for (int run = 0; run < 15; run++) {
    g_auto(Pair) pair = pair_new(keying);
    g_rand_set_seed(pair.world->network.dice, run);
    pair.world->network.faults = paths[run % 3];
    sim_start(pair.listener);
    sim_start(pair.caller);
    assert_speech_within(&pair, 10 * SV_SECOND);
    sim_run(pair.world, 60 * SV_SECOND);
    g_assert_cmpuint(sim_counters(pair.caller)->links_lost, ==, 0);
    g_assert_cmpuint(sv_peer_sender(pair.caller->line, 0)->epoch, >, 15);
    g_assert_cmpuint(pair.listener->heard, >, 60 * 50 * 6 / 10);
  }
}

static void both_dial_at_once(gconstpointer keying) {
  for (int run = 0; run < 40; run++) {
    g_auto(Pair) pair = pair_new(keying);
    g_rand_set_seed(pair.world->network.dice, run);
    pair.world->network.faults.jitter = run % 2 * 15 * SV_MS;
    pair.listener->peer = pair.caller->address;
    sim_start(pair.listener);
    sim_run(pair.world, run / 4 * SV_MS);
    sim_start(pair.caller);
    sim_run(pair.world, 300 * SV_MS);
    assert_speech_within(&pair, 4 * SIM_FRAME);
    sim_run(pair.world, 3 * SV_SECOND);
    g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 1);
    g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 1);
  }
}

static void second_caller_waits_its_turn(gconstpointer keying) {
  g_auto(Pair) pair = pair_connected(keying);
  SimNode *second = sim_add(pair.world, keying, SIM_SECOND_CALLER, pair.listener);
  sim_start(second);
  sim_run(pair.world, 60 * SV_SECOND);
  assert_undisturbed(&pair);
  g_assert_cmpuint(second->heard + sim_counters(second)->links, ==, 0);
  g_assert_cmpuint(second->notices[SV_NOTICE_BUSY], >, 0);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_SECOND_CALLER], >, 0);
  sim_stop(pair.caller, false);
  SvTime wait = sim_run_until_heard(pair.listener, second, SV_LEAST_TIME_TO_LOSE + SV_SECOND);
  g_assert_cmpint(wait, >, SV_LEAST_TIME_TO_LOSE - SIM_FRAME);
  g_assert_cmpint(wait, <, SV_NEVER);
}

typedef struct {
  const SvAddress *listener;
  int64_t balance; /* bytes to the listener, less bytes from it */
  int dials;
} Account;

static bool keep_account(void *user, const SimDatagram *datagram) {
  Account *account = user;
  bool from_listener = sv_address_equal(&datagram->from, account->listener);
  account->balance += from_listener ? -(int64_t)datagram->size : (int64_t)datagram->size;
  account->dials += from_listener ? -1 : 1;
  g_assert_cmpint(account->balance, >=, 0);
  g_assert_cmpint(account->dials, >=, 0);
  /* Each reply must be paid for by the one datagram before it. */
  if (from_listener)
    account->balance = 0;
  return datagram->data[0] != SV_DATAGRAM_CONFIRM;
}

static void no_amplification(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  Account account = {.listener = &pair.listener->address};
  pair.caller->talks = false;
  set_filter(pair.world, keep_account, &account);
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 10 * SV_SECOND);
  g_assert_cmpuint(pair.world->network.sent, >, 20);
  g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 0);
}

/* Dials that were genuine once, from ever new addresses, and noise. */
static void flood(Pair *pair, const GPtrArray *dials, SvTime duration) {
  SimNetwork *network = &pair->world->network;
  for (SvTime end = pair->world->now + duration; pair->world->now < end;) {
    const SimDatagram *dial = dials->pdata[g_rand_int_range(network->dice, 0, (int)dials->len)];
    SvAddress from = dial->from;
    uint8_t bytes[SV_MAX_CONTROL];
    memcpy(bytes, dial->data, dial->size);
    if (sim_chance(network, 0.7))
      sv_random_fill(&network->random, from.ip + 8, 8);
    if (sim_chance(network, 0.3))
      sv_random_fill(&network->random, bytes + 6, dial->size - 6);
    inject(pair->world, &from, &dial->to, bytes, dial->size, 0);
    sim_run(pair->world, 100 * SV_US);
  }
}

static void flood_of_first_messages(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  g_autoptr(GPtrArray) dials = g_ptr_array_new_with_free_func(g_free);
  set_filter(pair.world, record, dials);
  sim_start(pair.caller);
  sim_run(pair.world, 40 * SV_SECOND);
  set_filter(pair.world, NULL, NULL);
  sim_stop(pair.caller, false);
  sim_start(pair.listener);
  flood(&pair, dials, 500 * SV_MS);
  sim_start(pair.caller);
  flood(&pair, dials, 700 * SV_MS);
  g_assert_cmpuint(pair.listener->heard, >, 0);
  flood(&pair, dials, 2500 * SV_MS);
  assert_undisturbed(&pair);
  g_assert_cmpuint(pair.listener->notices[SV_NOTICE_WRONG_KEY], <=, 1);
}

static bool drop_verdicts(void *user G_GNUC_UNUSED, const SimDatagram *datagram) {
  return datagram->data[0] != SV_DATAGRAM_VERDICT;
}

static void connects_though_every_verdict_is_lost(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  set_filter(pair.world, drop_verdicts, NULL);
  pair_start(&pair);
  g_assert_cmpuint(sim_counters(pair.listener)->links, ==, 1);
}

static void speech_within_two_round_trips(void) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  pair.caller->settings.post_quantum = SV_POST_QUANTUM_OFF;
  pair.world->network.faults.delay = 150 * SV_MS;
  sim_start(pair.listener);
  sim_start(pair.caller);
  assert_speech_within(&pair, 600 * SV_MS + SIM_FRAME);
}

static bool hold_back_verdicts(void *tape, const SimDatagram *datagram) {
  if (datagram->data[0] == SV_DATAGRAM_VERDICT)
    record(tape, datagram);
  return datagram->data[0] >= SV_DATAGRAM_DIAL && datagram->data[0] <= SV_DATAGRAM_CONFIRM;
}

/* The audit fails if the keys that were used ahead of the verdict are made a second time. */
static void late_verdict_revives_no_keys(void) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  g_autoptr(GPtrArray) verdicts = g_ptr_array_new_with_free_func(g_free);
  pair.caller->settings.heartbeat_interval = 10 * SV_SECOND;
  pair.caller->settings.post_quantum = SV_POST_QUANTUM_OFF;
  set_filter(pair.world, hold_back_verdicts, verdicts);
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpuint(pair.caller->sealed, >, 0);
  pair.world->network.faults.loss = 1;
  sim_run(pair.world, 12 * SV_SECOND);
  replay(pair.world, verdicts);
  sim_run(pair.world, SV_SECOND);
  g_assert_cmpuint(sim_counters(pair.caller)->links, ==, 0);
}

static void mismatches_are_named_at_both_ends(void) {
  g_auto(Pair) pair = pair_new(&sv_key_file_keying);
  pair.caller->credentials.keying = &sv_passphrase_keying;
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 4 * SV_SECOND);
  pair.caller->credentials.keying = &sv_key_file_keying;
  pair.caller->settings.control_cipher = SV_CONTROL_BLOWFISH;
  sim_restart(pair.caller);
  sim_run(pair.world, 4 * SV_SECOND);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(node->notices[SV_NOTICE_OTHER_KEYING], ==, 1);
    g_assert_cmpuint(node->notices[SV_NOTICE_OTHER_CIPHER], ==, 1);
    g_assert_cmpuint(node->notices[SV_NOTICE_NO_ANSWER] + node->heard, ==, 0);
  }
  pair.listener->settings.control_cipher = SV_CONTROL_BLOWFISH;
  sim_restart(pair.listener);
  assert_speech_within(&pair, SV_SECOND);
}

static bool count_answers(void *indexes, const SimDatagram *datagram) {
  if (datagram->data[0] == SV_DATAGRAM_ANSWER)
    g_hash_table_add(indexes, GUINT_TO_POINTER(sv_get32(datagram->data + SV_HEADER_SIZE)));
  return true;
}

/* The guesser starts afresh, at a new address, as fast as it can. */
static void passphrase_guesses_are_limited(gconstpointer guesser_calls) {
  g_auto(Pair) pair = pair_new(&sv_passphrase_keying);
  g_autoptr(GHashTable) shares = g_hash_table_new(NULL, NULL);
  SimNode *guesser = guesser_calls ? pair.caller : pair.listener;
  guesser->credentials = sim_credentials(&sv_passphrase_keying, SIM_INTRUDER);
  set_filter(pair.world, count_answers, shares);
  sim_start(pair.listener);
  sim_start(pair.caller);
  while (pair.world->now < 100 * SV_SECOND) {
    sim_run(pair.world, 100 * SV_MS);
    guesser->address.port += guesser == pair.caller;
    sim_restart(guesser);
  }
  g_assert_cmpuint(g_hash_table_size(shares), >, SV_GUESS_BURST / 2);
  g_assert_cmpuint(g_hash_table_size(shares), <=,
                   SV_GUESS_BURST + 100 * SV_SECOND / SV_GUESS_INTERVAL);
}

static void caller_refuses_an_unknown_callee(gconstpointer keying) {
  g_auto(Pair) pair = pair_new(keying);
  pair.listener->credentials = sim_credentials(keying, SIM_INTRUDER);
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 2 * SV_SECOND);
  for (SimNode *node = pair.listener; node <= pair.caller; node++) {
    g_assert_cmpuint(node->notices[SV_NOTICE_NOT_AUTHORIZED], ==, 1);
    g_assert_cmpuint(node->heard + node->sealed, ==, 0);
  }
}

/* It claims the fingerprint of a trusted key, but holds another. */
static void rsa_impostor(gconstpointer calls) {
  g_auto(Pair) pair = pair_new(&sv_rsa_keying);
  SimNode *impostor = calls ? pair.caller : pair.listener;
  SvRsaKey stolen_name = *sim_credentials(&sv_rsa_keying, SIM_INTRUDER).rsa;
  memcpy(stolen_name.fingerprint, impostor->credentials.rsa->fingerprint, SV_KEY_SIZE);
  impostor->credentials.rsa = &stolen_name;
  sim_start(pair.listener);
  sim_start(pair.caller);
  sim_run(pair.world, 3 * SV_SECOND);
  g_assert_cmpuint(pair.caller->heard + pair.listener->heard + pair.caller->sealed, ==, 0);
  if (calls) {
    g_assert_cmpuint(pair.caller->notices[SV_NOTICE_NOT_AUTHORIZED], ==, 1);
    g_assert_cmpuint(pair.listener->notices[SV_NOTICE_BAD_SIGNATURE], ==, 1);
  }
}

static const uint8_t *code_of(const SimNode *node) {
  return sv_peer_status(node->line)->identity.code;
}

static void spoken_code_is_shared_and_pinned(void) {
  g_auto(Pair) pair = pair_connected(&sv_spoken_code_keying);
  uint8_t first[SV_CODE_SIZE];
  memcpy(first, code_of(pair.caller), sizeof first);
  g_assert_cmpmem(first, sizeof first, code_of(pair.listener), SV_CODE_SIZE);

  pair.world->network.faults.loss = 1;
  sim_run(pair.world, 20 * SV_SECOND);
  pair.world->network.faults.loss = 0;
  assert_speech_within(&pair, SV_SECOND);
  g_assert_cmpmem(first, sizeof first, code_of(pair.listener), SV_CODE_SIZE);
  g_assert_cmpmem(first, sizeof first, code_of(pair.caller), SV_CODE_SIZE);

  sim_restart(pair.caller);
  assert_speech_within(&pair, SV_SECOND);
  g_assert_cmpint(memcmp(first, code_of(pair.caller), sizeof first), !=, 0);
  g_assert_cmpmem(code_of(pair.caller), SV_CODE_SIZE, code_of(pair.listener), SV_CODE_SIZE);

  sim_stop(pair.listener, false);
  pair.listener->credentials = sim_credentials(&sv_spoken_code_keying, SIM_INTRUDER);
  sim_start(pair.listener);
  g_assert_cmpint(sim_run_until_heard(pair.listener, pair.caller, 30 * SV_SECOND), ==, SV_NEVER);
  g_assert_cmpuint(pair.caller->notices[SV_NOTICE_OTHER_PEER], >, 0);
}

static void add(const SvKeying *keying, const char *name, GTestDataFunc test) {
  g_autofree char *path = g_strdup_printf("/handshakes/%s/%s", keying->name, name);
  g_test_add_data_func(g_strdelimit(path, " ", '-'), keying, test);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (const SvKeying *const *keying = sim_keyings; *keying; keying++) {
    add(*keying, "wrong-peer-hears-nothing", wrong_peer_hears_nothing);
    add(*keying, "restarts-heal", restarts_heal);
    add(*keying, "connects-on-bad-paths", connects_on_bad_paths);
    if (*keying == &sv_broadcast_keying)
      continue;
    add(*keying, "both-dial-at-once", both_dial_at_once);
    add(*keying, "every-verdict-is-lost", connects_though_every_verdict_is_lost);
    add(*keying, "no-amplification", no_amplification);
    add(*keying, "flood-of-first-messages", flood_of_first_messages);
    if (*keying != &sv_spoken_code_keying)
      add(*keying, "second-caller-waits-its-turn", second_caller_waits_its_turn);
    if (*keying == &sv_identity_keying || *keying == &sv_rsa_keying)
      add(*keying, "caller-refuses-an-unknown-callee", caller_refuses_an_unknown_callee);
    if (*keying == &sv_rsa_keying) {
      g_test_add_data_func("/handshakes/rsa-impostor/calls", "", rsa_impostor);
      g_test_add_data_func("/handshakes/rsa-impostor/answers", NULL, rsa_impostor);
    }
  }
  g_test_add_func("/handshakes/speech-within-two-round-trips", speech_within_two_round_trips);
  g_test_add_func("/handshakes/late-verdict-revives-no-keys", late_verdict_revives_no_keys);
  g_test_add_func("/handshakes/mismatches-are-named", mismatches_are_named_at_both_ends);
  g_test_add_data_func("/handshakes/guesses/by-the-caller", "", passphrase_guesses_are_limited);
  g_test_add_data_func("/handshakes/guesses/by-the-listener", NULL, passphrase_guesses_are_limited);
  g_test_add_func("/handshakes/spoken-code-is-shared-and-pinned", spoken_code_is_shared_and_pinned);
  return g_test_run();
}
