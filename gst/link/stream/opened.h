/* What is known of a packet once it is open. */
#pragma once

#include "core/path.h"
#include "link/stream/format.h"

typedef struct {
  uint64_t link;    /* changes with each new link, on which the peer may have lost all state */
  uint64_t counter; /* rises by one for each packet sealed on that link */
  SvFormat *format;
  SvArrival arrival;
  bool has_sync; /* a round has ended since the previous packet */
  SvSync sync;
} SvOpened;
