#include "link/repair/resender.h"

#include <glib.h>

/* Where packets are lost one by one, the next one tells of it as soon as a guess could. */
static const double BURSTY = 1.8;
#define LEAST_SLACK (6 * SV_MS)
#define GUESS_SPACING (20 * SV_MS)
/* A guess is cheaper in the next packet's datagram, so it waits for that a little longer. */
#define GUESS_SPACING_AFTER_RIDE (65 * SV_MS)
enum { SMOOTHING = 8, SPREADS = 2, LONGEST_BURST = 8 };

#define PACKET(resender, serial) (&(resender)->packets[sv_serial_slot(serial)])

void sv_resender_init(SvResender *resender) {
  *resender = (SvResender){
      .last_receipt = SV_LONG_AGO, .next_guess = SV_LONG_AGO, .next_try = SV_NEVER, .burst = 1};
}

void sv_resender_note(SvResender *resender, uint16_t serial, SvTime now) {
  int steps = sv_serial_after(serial, resender->newest);
  if (!resender->started || steps <= 0 || steps >= SV_REPAIR_WINDOW) {
    sv_resender_init(resender);
    for (int slot = 0; slot < SV_REPAIR_SLOTS; slot++)
      resender->packets[slot].sent = SV_LONG_AGO;
    resender->started = true;
    steps = 1;
  }
  for (int back = 0; back < steps; back++) {
    PACKET(resender, serial - (unsigned)back)->sent = now;
    PACKET(resender, serial - (unsigned)back)->resent = SV_LONG_AGO;
    PACKET(resender, serial - (unsigned)back)->fate = SV_FATE_IN_FLIGHT;
  }
  resender->newest = serial;
  resender->has_receipt &= sv_serial_after(serial, resender->received) < SV_REPAIR_WINDOW;
}

static void measure(SvResender *resender, SvTime round_trip) {
  round_trip = CLAMP(round_trip, 1, SV_MAX_REPAIR_AGE);
  if (resender->round_trip == 0)
    resender->round_trip = round_trip;
  resender->spread += (ABS(round_trip - resender->round_trip) - resender->spread) / SMOOTHING;
  resender->round_trip += (round_trip - resender->round_trip) / SMOOTHING;
}

static void note_burst(SvResender *resender, int packets) {
  resender->burst += (MIN(packets, LONGEST_BURST) - resender->burst) / SMOOTHING;
}

bool sv_resender_take(SvResender *resender, const SvReceipt *receipt, SvTime now) {
  uint16_t received = receipt->missing.newest;
  int in_flight = sv_serial_after(resender->newest, received);
  int progress = resender->has_receipt ? sv_serial_after(received, resender->received) : 1;
  if (!resender->started || in_flight < 0 || in_flight >= SV_REPAIR_WINDOW)
    return false;
  if (progress < 0)
    return true;
  SvTime sent = PACKET(resender, received)->sent;
  /* The time for which a receipt was held counts, since that is when it is to be expected. */
  if (progress > 0 && PACKET(resender, received)->resent == SV_LONG_AGO)
    measure(resender, now - sent - (receipt->of_all ? 0 : receipt->held));
  PACKET(resender, received)->fate = SV_FATE_SETTLED;

  /* A gap whose start is too old cannot be made whole, and its end would only be heard late. */
  bool hopeless = false;
  int run = 0;
  for (int back = SV_REPAIR_WINDOW - 1 - in_flight; back > 0; back--) {
    __auto_type packet = PACKET(resender, received - (unsigned)back);
    bool missing = sv_receipt_misses(receipt, back);
    hopeless = missing && (hopeless || now - packet->sent > SV_MAX_REPAIR_AGE);
    bool newly_lost =
        packet->fate == SV_FATE_IN_FLIGHT && (missing || packet->resent > packet->sent);
    if (!newly_lost && run > 0)
      note_burst(resender, run);
    run = newly_lost ? run + 1 : 0;
    /* A copy that left after the packet that has arrived may still be on its way. */
    packet->fate = !missing || hopeless    ? SV_FATE_SETTLED
                   : packet->resent > sent ? SV_FATE_RESENT
                                           : SV_FATE_ASKED_FOR;
    resender->asked |= packet->fate == SV_FATE_ASKED_FOR;
  }
  if (run > 0)
    note_burst(resender, run);
  resender->has_receipt = true;
  resender->received = received;
  resender->gets_all = receipt->of_all;
  resender->last_receipt = now;
  return true;
}

static bool resend(SvResender *resender, uint16_t serial, const SvKept *kept,
                   SvAllowance *allowance, SvBundle *bundle, SvTime now) {
  if (!sv_bundle_fits(bundle, kept->size) || !sv_allowance_spend(allowance, kept->size))
    return false;
  sv_write_bytes(sv_bundle_add(bundle, SV_PART_RESENT, kept->size), kept->bytes, kept->size);
  PACKET(resender, serial)->resent = now;
  return true;
}

static int write_asked(SvResender *resender, const SvHistory *history, SvAllowance *allowance,
                       SvBundle *bundle, SvTime now) {
  int count = 0;
  for (int back = SV_REPAIR_WINDOW - 1; back > 0; back--) {
    uint16_t serial = (uint16_t)(resender->newest - back);
    __auto_type packet = PACKET(resender, serial);
    if (packet->fate != SV_FATE_ASKED_FOR)
      continue;
    const SvKept *kept = sv_history_find(history, serial);
    bool useful = kept && now - packet->sent <= SV_MAX_REPAIR_AGE;
    if (useful && !resend(resender, serial, kept, allowance, bundle, now))
      return count;
    packet->fate = useful ? SV_FATE_RESENT : SV_FATE_SETTLED;
    count += useful;
  }
  resender->asked = false;
  return count;
}

/* The oldest packet whose receipt is awaited, and when that is due. A player that has run dry
 * needs this one first. */
static SvTime awaited(const SvResender *resender, int *back, SvTime now) {
  SvTime due = SV_NEVER;
  if (!resender->has_receipt || now - resender->last_receipt > SV_MAX_REPAIR_AGE)
    return due;
  for (; *back >= 0; --*back) {
    __auto_type packet = PACKET(resender, resender->newest - (unsigned)*back);
    SvTime slack = SPREADS * resender->spread + LEAST_SLACK;
    /* While receipts still come, a late one is only queued, and a guess would add to that. */
    SvTime silent = resender->last_receipt + resender->spacing + slack;
    if (packet->fate == SV_FATE_RESENT && !resender->gets_all)
      return MAX(packet->resent, PACKET(resender, resender->newest)->sent + resender->spacing) +
             resender->round_trip + slack;
    if (packet->fate == SV_FATE_RESENT)
      return silent;
    /* A fade takes both directions, so what left before the last receipt did has likely arrived. */
    SvTime fade = resender->last_receipt - resender->round_trip / 2 + resender->spacing / 4;
    if (packet->fate == SV_FATE_IN_FLIGHT && (packet->sent > fade || *back == 0))
      return resender->gets_all ? MAX(packet->sent + resender->round_trip + slack, silent)
                                : SV_NEVER;
  }
  return due;
}

static int write_guesses(SvResender *resender, const SvHistory *history, SvAllowance *allowance,
                         SvBundle *bundle, SvTime now) {
  int count = 0;
  for (int back = SV_REPAIR_WINDOW - 1;
       count < sv_allowance_guesses(allowance) && awaited(resender, &back, now) <= now; back--) {
    uint16_t serial = (uint16_t)(resender->newest - back);
    const SvKept *kept = sv_history_find(history, serial);
    if (!kept || now - PACKET(resender, serial)->sent > SV_MAX_REPAIR_AGE ||
        PACKET(resender, serial)->resent == now ||
        !resend(resender, serial, kept, allowance, bundle, now))
      break;
    count++;
  }
  return count;
}

int sv_resender_write(SvResender *resender, const SvHistory *history, SvAllowance *allowance,
                      SvBundle *bundle, bool rides, SvTime now) {
  int count = resender->asked ? write_asked(resender, history, allowance, bundle, now) : 0;
  /* Not for a guess, or jitter alone would keep the receipts coming. */
  if (count > 0 && resender->burst > BURSTY && sv_allowance_is_ample(allowance))
    sv_bundle_flag(bundle, SV_BUNDLE_WANTS_RECEIPTS);
  int back = SV_REPAIR_WINDOW - 1;
  if (rides || (now >= resender->next_guess && awaited(resender, &back, now) <= now)) {
    count += count == 0 ? write_guesses(resender, history, allowance, bundle, now) : 0;
    resender->next_guess = now + (rides ? GUESS_SPACING_AFTER_RIDE : GUESS_SPACING);
  }
  resender->next_try = rides && resender->asked ? now + resender->spacing / 2 : SV_NEVER;
  return count;
}

SvTime sv_resender_deadline(const SvResender *resender, SvTime now) {
  int back = SV_REPAIR_WINDOW - 1;
  SvTime due = awaited(resender, &back, now);
  return MIN(MAX(due, resender->next_guess), resender->next_try);
}
