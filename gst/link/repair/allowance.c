#include "link/repair/allowance.h"

#include <glib.h>

static const double SPARE_SHARE = 0.34;
/* In packets. */
static const double MOST_CREDIT = 48;
static const double MOST_SPARE = 48;
static const double MOST_PACE = 5;
static const double PACE_PER_PACKET = 4;

void sv_allowance_earn(SvAllowance *allowance, size_t size, double share) {
  double packet = (double)size;
  bool first = allowance->packet == 0;
  /* Sizes may differ, and the largest must still get its turn. */
  double large = allowance->packet = MAX(packet, allowance->packet * 0.99);
  double saved = first ? MOST_CREDIT / 2 * packet : 0;
  allowance->share = share;
  allowance->credit = MIN(allowance->credit + saved + share * packet,
                          share > 0 ? MAX(share * MOST_CREDIT, 1) * large : 0);
  allowance->spare =
      MIN(allowance->spare + saved + MIN(share, SPARE_SHARE) * packet, MOST_SPARE * large);
  /* Where the room is known, repairs wait here and not in the path's queue. */
  allowance->pace = share < 1 ? MIN(allowance->pace + share * packet, MAX(3 * share - 1, 1) * large)
                              : MIN(allowance->pace + PACE_PER_PACKET * packet, MOST_PACE * large);
}

void sv_allowance_charge(SvAllowance *allowance, size_t size) {
  double debt = -MOST_SPARE / 4 * allowance->packet;
  allowance->credit = MAX(allowance->credit - (double)size, debt);
  allowance->spare = MAX(allowance->spare - (double)size, debt);
}

bool sv_allowance_spend(SvAllowance *allowance, size_t size) {
  if ((double)size > MIN(allowance->credit, allowance->pace))
    return false;
  allowance->pace -= (double)size;
  sv_allowance_charge(allowance, size);
  return true;
}

bool sv_allowance_is_ample(const SvAllowance *allowance) {
  return allowance->share >= 2 * SPARE_SHARE;
}

int sv_allowance_guesses(const SvAllowance *allowance) {
  if (!sv_allowance_is_ample(allowance) || allowance->spare <= 0)
    return 0;
  return allowance->spare > MOST_SPARE / 2 * allowance->packet ? 2 : 1;
}
