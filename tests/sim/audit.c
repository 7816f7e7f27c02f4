#include "sim/audit.h"

#include "link/control.h"
#include "link/handshake/handshake.h"
#include "link/stream/receiver-private.h"

#define SPEECH "speech, in the clear"
#define WIPE_DEADLINE (5 * SV_SECOND + SV_MS)

enum { TEXT_SIZE = sizeof SPEECH - 1 };

void sim_fail(const SimAudit *audit, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_printerr("Broken: %s. Seed %u repeats it.\n", text, audit->seed);
  exit(1);
}

typedef struct {
  SvTime spoken;
  uint32_t heard_by; /* a bit for each node */
} Utterance;

typedef struct {
  int node;
  GArray *utterances;
} Talker;

static void free_talker(void *talker) {
  g_array_unref(((Talker *)talker)->utterances);
  g_free(talker);
}

void sim_audit_init(SimAudit *audit, guint32 seed) {
  *audit = (SimAudit){.seed = seed,
                      .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .talkers = g_ptr_array_new_with_free_func(free_talker)};
}

void sim_audit_clear(SimAudit *audit) {
  g_hash_table_unref(audit->keys);
  g_ptr_array_unref(audit->talkers);
}

void sim_ledger_clear(SimLedger *ledger) {
  g_clear_pointer(&ledger->nonces, g_hash_table_unref);
  *ledger = (SimLedger){0};
}

uint32_t sim_audit_add_talker(SimAudit *audit, int node) {
  Talker talker = {node, g_array_new(FALSE, FALSE, sizeof(Utterance))};
  g_ptr_array_add(audit->talkers, g_memdup2(&talker, sizeof talker));
  return audit->talkers->len - 1;
}

static void write_payload(uint32_t talker, uint32_t serial, uint8_t *payload) {
  memcpy(payload, SPEECH, TEXT_SIZE);
  for (uint8_t *at = payload + TEXT_SIZE; at < payload + SIM_PAYLOAD_SIZE; at += 4)
    sv_put32(at, at == payload + TEXT_SIZE ? talker : serial);
}

void sim_audit_speak(SimAudit *audit, uint32_t talker, uint8_t payload[SIM_PAYLOAD_SIZE],
                     SvTime now) {
  GArray *utterances = ((Talker *)audit->talkers->pdata[talker])->utterances;
  write_payload(talker, utterances->len, payload);
  g_array_append_val(utterances, ((Utterance){.spoken = now}));
}

void sim_audit_forbid(SimAudit *audit, int host, int guest, SvTime from, const char *why) {
  audit->bans[host][guest] = (SimBan){why, from};
}

static void check_ban(const SimAudit *audit, int host, int guest, SvTime when, const char *deed) {
  const SimBan *ban = &audit->bans[host][guest];
  if (ban->why && when >= ban->from)
    sim_fail(audit, "node %d %s node %d at %.3f s, though %s", guest, deed, host,
             (double)when / SV_SECOND, ban->why);
}

uint32_t sim_audit_hear(SimAudit *audit, int node, const SvPacket *packet, SvTime now,
                        SvTime *spoken) {
  if (packet->size != SIM_PACKET_SIZE)
    sim_fail(audit, "a packet came out that did not go in");
  const uint8_t *payload = packet->data + 12;
  uint8_t expected[SIM_PAYLOAD_SIZE];
  uint32_t number = sv_get32(payload + TEXT_SIZE), serial = sv_get32(payload + TEXT_SIZE + 4);
  const Talker *talker = number < audit->talkers->len ? audit->talkers->pdata[number] : NULL;
  write_payload(number, serial, expected);
  if (!talker || serial >= talker->utterances->len ||
      memcmp(payload, expected, sizeof expected) != 0 || sv_get32(packet->data + 8) != number)
    sim_fail(audit, "a packet came out that did not go in");
  Utterance *utterance = &g_array_index(talker->utterances, Utterance, serial);
  if (utterance->heard_by & 1u << node)
    sim_fail(audit, "a packet came out twice");
  utterance->heard_by |= 1u << node;
  check_ban(audit, node, talker->node, now, "was heard by");
  check_ban(audit, talker->node, node, utterance->spoken, "heard");
  *spoken = utterance->spoken;
  return number;
}

void sim_audit_forget(SimAudit *audit, int node) {
  for (guint talker = 0; talker < audit->talkers->len; talker++) {
    GArray *utterances = ((Talker *)audit->talkers->pdata[talker])->utterances;
    for (guint serial = 0; serial < utterances->len; serial++)
      g_array_index(utterances, Utterance, serial).heard_by &= ~(1u << node);
  }
}

void sim_audit_key(SimAudit *audit, SimLedger *ledger, const char *line) {
  if (!strstr(line, " send "))
    return;
  if (!g_hash_table_add(audit->keys, g_strndup(strstr(line, "key=") + 4, 2 * SV_KEY_SIZE)))
    sim_fail(audit, "a key and nonce pair was used twice: a key was made again");
  if (ledger->nonces)
    g_hash_table_remove_all(ledger->nonces);
  else
    ledger->nonces = g_hash_table_new(NULL, NULL);
}

void sim_audit_sealed(SimAudit *audit, SimLedger *ledger, const SvSuite *suite,
                      const SvPacket *packet) {
  SvLabel label;
  g_assert_true(suite->cipher->read_label(suite, packet->data, packet->size, &label));
  /* SRTP's nonce is the sequence number, which no key here lives to see wrap twice. */
  guint nonce = suite->cipher->unnumbered ? sv_get16(packet->data + 2) : label.index;
  if (!g_hash_table_add(ledger->nonces, GUINT_TO_POINTER(nonce)))
    sim_fail(audit, "a key and nonce pair was used twice: index %u", nonce);
}

void sim_audit_datagram(SimAudit *audit, SimLedger *ledger, const uint8_t *data, size_t size) {
  if (memmem(data, size, SPEECH, TEXT_SIZE))
    sim_fail(audit, "speech left in the clear");
  if (!ledger)
    return;
  ledger->has_shaken_hands |= data[0] == SV_DATAGRAM_CONFIRM || data[0] == SV_DATAGRAM_VERDICT;
  if (data[0] != SV_CONTROL_BYTE)
    return;
  /* A copy for another path is the very same datagram. */
  const uint8_t *tag = data + size - sizeof ledger->last_tag;
  if (memcmp(tag, ledger->last_tag, sizeof ledger->last_tag) == 0)
    return;
  memcpy(ledger->last_tag, tag, sizeof ledger->last_tag);
  uint64_t counter = sv_get64(data + 1);
  if (counter < ledger->next_control && !ledger->has_shaken_hands)
    sim_fail(audit, "a key and nonce pair was used twice: control counter %" G_GUINT64_FORMAT,
             counter);
  ledger->has_shaken_hands &= counter >= ledger->next_control;
  ledger->next_control = counter + 1;
}

void sim_audit_keys_held(SimAudit *audit, SimLedger *ledger, const SvReceiver *receiver,
                         bool new_link, SvTime now) {
  uint64_t epoch = receiver->playing_epoch;
  if (new_link || epoch > ledger->newest_epoch + SV_MAX_EPOCHS)
    ledger->oldest_epoch = ledger->newest_epoch = epoch;
  while (ledger->newest_epoch < epoch)
    ledger->first_heard[++ledger->newest_epoch % SV_MAX_EPOCHS] = now;
  for (; ledger->oldest_epoch < ledger->newest_epoch; ledger->oldest_epoch++) {
    bool displaced = ledger->newest_epoch - ledger->oldest_epoch >= SV_MAX_EPOCHS;
    if (!displaced &&
        now - ledger->first_heard[(ledger->oldest_epoch + 1) % SV_MAX_EPOCHS] < WIPE_DEADLINE)
      return;
    if (sv_receiver_holds(receiver, ledger->oldest_epoch))
      sim_fail(audit, "an old key was not wiped on time");
  }
}
