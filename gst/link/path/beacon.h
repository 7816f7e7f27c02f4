/* The message that proves a path, measures it, and says how its sender uses it. */
#pragma once

#include "core/bytes.h"
#include "core/units.h"
#include "link/path/address.h"

#define SV_STAMP_KEY_SIZE 16

typedef enum {
  SV_BEACON_WANTS_REPLY = 1 << 0,
  SV_BEACON_HELD = 1 << 1,    /* the route is one of its sender's paths, and not just tried */
  SV_BEACON_CARRIES = 1 << 2, /* all that it sends goes this way, so silence is trouble */
  SV_BEACON_DEAF = 1 << 3,    /* it hears nothing on this path */
  SV_BEACON_LEADS = 1 << 4,   /* it fails over, and chooses the path for both ends */
  SV_BEACON_STANDBY = 1 << 5, /* and it has chosen another */
  SV_BEACON_LOSING = 1 << 6,  /* it loses steadily, as behind a full queue */
  SV_BEACON_RESTS = 1 << 7,   /* it finds the path congested, and both ends leave it alone */
} SvBeaconFlag;

/* A time, signed for one route. Its return shows that the route works, and costs no state. */
typedef struct {
  uint32_t clock; /* in µs */
  uint8_t tag[8];
} SvStamp;

typedef struct {
  uint8_t flags, slot;
  SvStamp stamp, echo;
  SvTime held;   /* from the arrival of `echo` until now */
  uint16_t sent; /* datagrams on this path before this one */
  double loss;   /* of what its sender should have got on it */
} SvBeacon;

void sv_beacon_write(const SvBeacon *beacon, SvWriter *out);
bool sv_beacon_read(SvReader *in, SvBeacon *beacon);

SvStamp sv_stamp_make(const uint8_t key[SV_STAMP_KEY_SIZE], const SvRoute *route, SvTime now);
/* The round trip, or SV_NEVER unless the beacon echoes a recent stamp for `route`. */
SvTime sv_beacon_round_trip(const SvBeacon *beacon, const uint8_t key[SV_STAMP_KEY_SIZE],
                            const SvRoute *route, SvTime now);
