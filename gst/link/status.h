/* How a link stands. */
#pragma once

#include "link/keying/keying.h"
#include "link/path/address.h"

typedef enum {
  SV_LINK_WAITING,
  SV_LINK_SECURED,
  SV_LINK_INTERRUPTED, /* the keys stand and media is sent, but the peer is silent */
  SV_LINK_LOST,
} SvLinkState;

typedef struct {
  SvLinkState state;
  SvAddress address;
  SvPeer peer;
  SvTime round_trip;
} SvLinkStatus;
