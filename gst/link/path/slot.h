/* A slot is one of the ways to a peer that were asked for, such as "the second address, by the
 * first interface". It may have several routes, as a name may have several addresses, but only one
 * of them is a path at a time. Both ends know a path by its slot, so it may move. */
#pragma once

#include "core/limits.h"
#include "link/path/address.h"

typedef enum {
  SV_SLOT_DIALLED, /* an entry of the initiator's `peer` */
  SV_SLOT_REVERSE, /* one of the responder's */
  SV_SLOT_PUNCHED, /* between two uplinks, found through the relay */
  SV_SLOT_RELAYED,
} SvSlotKind;

#define SV_NO_SLOT 0xff

/* `far` counts the entries or uplinks at the other end, and `near` the uplinks of this one. */
static inline uint8_t sv_slot(SvSlotKind kind, int far, int near) {
  return (uint8_t)(kind << 6 | (far & 7) << 3 | (near & 7));
}

static inline SvSlotKind sv_slot_kind(uint8_t slot) {
  return slot >> 6;
}

static inline int sv_slot_far(uint8_t slot) {
  return slot >> 3 & 7;
}

static inline int sv_slot_near(uint8_t slot) {
  return slot & 7;
}

#define SV_MAX_TARGETS (SV_MAX_PATHS * SV_MAX_PEER_ADDRESSES)

/* Where this end dials. */
typedef struct {
  SvRoute routes[SV_MAX_TARGETS];
  int count;
} SvTargets;

/* Where this end may be reached without the relay. In each, `remote` is an address of its own. */
typedef struct {
  SvRoute routes[SV_MAX_OFFERED_ADDRESSES];
  int count;
  unsigned version; /* rises with each change */
} SvOffer;
