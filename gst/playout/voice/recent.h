/* How much of the last two seconds a listener has missed. It counts time as it is played, so an
 * outage shows while it lasts. */
#pragma once

#include "playout/packet.h"

#define SV_RECENT_SLOTS 16

typedef struct {
  struct {
    SvTime total, missed;
  } slots[SV_RECENT_SLOTS];
  size_t slot;
  SvTime open_gap; /* what has been missed since audio was last played */
} SvRecent;

void sv_recent_add(SvRecent *recent, SvTime duration, bool missed);
/* The gap that is ending has turned out to be the sender's own pause. */
void sv_recent_excuse_gap(SvRecent *recent);
/* From 0 to 1. */
double sv_recent_loss(const SvRecent *recent);
