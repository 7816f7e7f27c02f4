/* The promises that must hold at every moment of every simulation. They are checked from outside
 * the link: on the wire, in the key log and in what is heard. */
#pragma once

#include "link/peer/peer.h"

#define SIM_MOST_NODES 8
#define SIM_PAYLOAD_SIZE 40
#define SIM_PACKET_SIZE (12 + SIM_PAYLOAD_SIZE)

typedef struct {
  const char *why; /* NULL for no ban */
  SvTime from;
} SimBan;

typedef struct {
  guint32 seed;
  GHashTable *keys;   /* every media key that has sealed */
  GPtrArray *talkers; /* when each spoke each packet, and which nodes have heard it */
  SimBan bans[SIM_MOST_NODES][SIM_MOST_NODES];
} SimAudit;

/* What is remembered of one node with one peer. */
typedef struct {
  GHashTable *nonces; /* used under its present media key */
  uint64_t next_control;
  uint8_t last_tag[16];
  bool has_shaken_hands;
  uint64_t oldest_epoch, newest_epoch;
  SvTime first_heard[SV_MAX_EPOCHS];
} SimLedger;

/* Ends the program with the seed. */
G_NORETURN void sim_fail(const SimAudit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);

void sim_audit_init(SimAudit *audit, guint32 seed);
void sim_audit_clear(SimAudit *audit);
void sim_ledger_clear(SimLedger *ledger);

/* Each packet of speech is unique, and says whose it is. */
uint32_t sim_audit_add_talker(SimAudit *audit, int node);
void sim_audit_speak(SimAudit *audit, uint32_t talker, uint8_t payload[SIM_PAYLOAD_SIZE],
                     SvTime now);
/* `guest` must not be heard by `host` from that time on, nor hear what `host` says from then on.
 * With `why` NULL it may again. */
void sim_audit_forbid(SimAudit *audit, int host, int guest, SvTime from, const char *why);
/* Nothing comes out that did not go in, or twice, or against a ban. Returns the talker. */
uint32_t sim_audit_hear(SimAudit *audit, int node, const SvPacket *packet, SvTime now,
                        SvTime *spoken);
/* A listener to a broadcast cannot know what it heard before it was restarted. */
void sim_audit_forget(SimAudit *audit, int node);

/* No key and nonce pair is used twice, and no speech leaves in the clear. A datagram whose peer
 * is not known has no `ledger`. */
void sim_audit_key(SimAudit *audit, SimLedger *ledger, const char *line);
void sim_audit_sealed(SimAudit *audit, SimLedger *ledger, const SvSuite *suite,
                      const SvPacket *packet);
void sim_audit_datagram(SimAudit *audit, SimLedger *ledger, const uint8_t *data, size_t size);

/* Old keys are wiped on time. Call it after each packet that is opened. */
void sim_audit_keys_held(SimAudit *audit, SimLedger *ledger, const SvReceiver *receiver,
                         bool new_link, SvTime now);
