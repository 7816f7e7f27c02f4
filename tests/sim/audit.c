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

static void free_bytes(void *bytes) {
  g_byte_array_unref(bytes);
}

void sim_audit_init(SimAudit *audit, guint32 seed) {
  *audit = (SimAudit){seed, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      g_ptr_array_new_with_free_func(free_bytes)};
}

void sim_audit_clear(SimAudit *audit) {
  g_hash_table_unref(audit->keys);
  g_ptr_array_unref(audit->talkers);
}

void sim_ledger_clear(SimLedger *ledger) {
  g_clear_pointer(&ledger->nonces, g_hash_table_unref);
  *ledger = (SimLedger){0};
}

uint32_t sim_audit_add_talker(SimAudit *audit) {
  g_ptr_array_add(audit->talkers, g_byte_array_new());
  return audit->talkers->len - 1;
}

static void write_payload(uint32_t talker, uint32_t serial, uint8_t *payload) {
  memcpy(payload, SPEECH, TEXT_SIZE);
  for (uint8_t *at = payload + TEXT_SIZE; at < payload + SIM_PAYLOAD_SIZE; at += 4)
    sv_put32(at, at == payload + TEXT_SIZE ? talker : serial);
}

void sim_audit_speak(SimAudit *audit, uint32_t talker, uint8_t payload[SIM_PAYLOAD_SIZE]) {
  GByteArray *heard_by = audit->talkers->pdata[talker];
  write_payload(talker, heard_by->len, payload);
  g_byte_array_append(heard_by, (uint8_t[]){0}, 1);
}

uint32_t sim_audit_hear(SimAudit *audit, int node, const SvPacket *packet) {
  if (packet->size != SIM_PACKET_SIZE)
    sim_fail(audit, "a packet came out that did not go in");
  const uint8_t *payload = packet->data + 12;
  uint8_t expected[SIM_PAYLOAD_SIZE];
  uint32_t talker = sv_get32(payload + TEXT_SIZE), serial = sv_get32(payload + TEXT_SIZE + 4);
  GByteArray *heard_by = talker < audit->talkers->len ? audit->talkers->pdata[talker] : NULL;
  write_payload(talker, serial, expected);
  if (!heard_by || serial >= heard_by->len || memcmp(payload, expected, sizeof expected) != 0 ||
      sv_get32(packet->data + 8) != talker)
    sim_fail(audit, "a packet came out that did not go in");
  if (heard_by->data[serial] & 1 << node)
    sim_fail(audit, "a packet came out twice");
  heard_by->data[serial] |= 1 << node;
  return talker;
}

void sim_audit_forget(SimAudit *audit, int node) {
  for (guint talker = 0; talker < audit->talkers->len; talker++) {
    GByteArray *heard_by = audit->talkers->pdata[talker];
    for (guint serial = 0; serial < heard_by->len; serial++)
      heard_by->data[serial] &= ~(1 << node);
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
