#include "tunnel/llq-ledger.h"

#include <glib.h>

/* A number further back than this has come round again, after a long outage. */
enum { MOST_LATE = 2048 };

SvLlqLoss sv_llq_ledger_loss(const SvLlqLedger *ledger) {
  SvLlqLoss loss = ledger->earlier;
  uint64_t due = MAX(ledger->due, ledger->tally.packets);
  loss.packets += due - MIN(due, ledger->packets);
  loss.bytes += ledger->tally.bytes - MIN(ledger->tally.bytes, ledger->bytes);
  loss.reordered += ledger->reordered;
  return loss;
}

void sv_llq_ledger_close(SvLlqLedger *ledger) {
  SvLlqLoss loss = sv_llq_ledger_loss(ledger);
  bool finished = ledger->tally.last && ledger->bytes <= ledger->tally.bytes;
  loss.unfinished += ledger->must_finish && !finished;
  *ledger = (SvLlqLedger){.earlier = loss, .all_bytes = ledger->all_bytes};
}

void sv_llq_ledger_begin(SvLlqLedger *ledger, uint16_t first_id, bool must_finish) {
  sv_llq_ledger_close(ledger);
  ledger->must_finish = must_finish;
  ledger->knows_next = true;
  ledger->next_id = first_id;
}

static bool is_past(const SvLlqLedger *ledger, uint16_t id) {
  uint16_t behind = ledger->next_id - id;
  return behind > 0 && behind <= MOST_LATE;
}

void sv_llq_ledger_add(SvLlqLedger *ledger, const SvLlqPacket *packet) {
  if (packet->numbered && !ledger->knows_next) {
    ledger->knows_next = true;
    ledger->next_id = packet->id;
  }
  uint16_t id = packet->numbered ? packet->id : ledger->next_id;
  ledger->packets++;
  ledger->bytes += packet->size;
  ledger->all_bytes += packet->size;
  if (is_past(ledger, id)) {
    ledger->reordered++;
  } else {
    ledger->due += (uint16_t)(id - ledger->next_id) + 1;
    ledger->next_id = id + 1;
  }
}

/* A tally may overtake data, or fall behind it, so only the largest counts. */
void sv_llq_ledger_check(SvLlqLedger *ledger, const SvLlqTally *tally) {
  if (tally->bytes >= ledger->tally.bytes)
    ledger->tally = *tally;
}
