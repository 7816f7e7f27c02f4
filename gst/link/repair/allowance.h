/* How much repair may be sent. Only media earns it, so whatever a peer requests, repair adds no
 * more than the media's own size. All of it counts in bytes on the wire. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts as all zeros. */
typedef struct {
  double credit; /* for all repair */
  double spare;  /* what is left of a smaller share, which guesses must keep to */
  double pace;   /* so that a long gap is not resent in one lump */
  double packet, share;
} SvAllowance;

/* A packet has left. `share`, from 0 to 1, is what the path has room for beside it. */
void sv_allowance_earn(SvAllowance *allowance, size_t size, double share);
/* False, and nothing is spent, if it is more than is allowed now. */
bool sv_allowance_spend(SvAllowance *allowance, size_t size);
/* For headers and receipts, which are sent in any case. */
void sv_allowance_charge(SvAllowance *allowance, size_t size);
/* Whether the path has room for guesses at all, and for how many in one datagram. */
bool sv_allowance_is_ample(const SvAllowance *allowance);
int sv_allowance_guesses(const SvAllowance *allowance);
