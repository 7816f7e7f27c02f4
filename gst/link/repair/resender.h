/* The sender's half of resending. It sends again what a receipt names. In a burst the receipts are
 * lost too, so on a bursty path it wants one for every packet, and when they stop it guesses. */
#pragma once

#include "link/repair/allowance.h"
#include "link/repair/bundle.h"
#include "link/repair/history.h"

typedef enum {
  SV_FATE_SETTLED,   /* it has arrived, or is given up */
  SV_FATE_IN_FLIGHT, /* no receipt has told of it */
  SV_FATE_ASKED_FOR,
  SV_FATE_RESENT,
} SvFate;

typedef struct {
  struct {
    SvTime sent, resent;
    SvFate fate;
  } packets[SV_REPAIR_SLOTS];
  bool started, has_receipt;
  uint16_t newest, received; /* the latest that has left, and that a receipt has told of */
  bool asked;                /* some packet's fate may be SV_FATE_ASKED_FOR */
  bool gets_all;             /* a receipt comes for every packet */
  SvTime last_receipt, next_guess;
  SvTime next_try;           /* for what has not fitted beside the last packet */
  SvTime spacing;            /* of packets; its owner keeps it up to date */
  double burst;              /* packets lost in a row, smoothed */
  SvTime round_trip, spread; /* from a packet to its receipt */
} SvResender;

void sv_resender_init(SvResender *resender);
/* The packet has left, and so have all before it. */
void sv_resender_note(SvResender *resender, uint16_t serial, SvTime now);
/* False if it tells of a packet that has not been sent lately. */
bool sv_resender_take(SvResender *resender, const SvReceipt *receipt, SvTime now);

/* Adds what is due and allowed, and returns how many packets that was. A bundle that `rides` has a
 * fresh packet in it too. */
int sv_resender_write(SvResender *resender, const SvHistory *history, SvAllowance *allowance,
                      SvBundle *bundle, bool rides, SvTime now);
/* When to write again if no packet and no receipt comes first. */
SvTime sv_resender_deadline(const SvResender *resender, SvTime now);
