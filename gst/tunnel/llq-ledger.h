/* Finds out what a bulk transfer has lost: from gaps in its packets' numbers, and from the tallies
 * in which the sender says how much it has sent. */
#pragma once

#include "tunnel/llq-join.h"

typedef struct {
  uint64_t packets, bytes; /* that are missing; the bytes are known only as far as tallies tell */
  uint64_t reordered;      /* packets that came out behind a later one */
  uint64_t unfinished;     /* transfers whose last tally never came */
} SvLlqLoss;

/* Starts as all zeros. */
typedef struct {
  SvLlqLoss earlier; /* in transfers that are over */
  uint64_t all_bytes;
  bool must_finish, knows_next;
  uint16_t next_id;
  uint64_t due, packets, bytes, reordered;
  SvLlqTally tally;
} SvLlqLedger;

/* Closes the transfer so far. A sender that announces none is counted from its first number. */
void sv_llq_ledger_close(SvLlqLedger *ledger);
void sv_llq_ledger_begin(SvLlqLedger *ledger, uint16_t first_id, bool must_finish);

void sv_llq_ledger_add(SvLlqLedger *ledger, const SvLlqPacket *packet);
void sv_llq_ledger_check(SvLlqLedger *ledger, const SvLlqTally *tally);

SvLlqLoss sv_llq_ledger_loss(const SvLlqLedger *ledger);
