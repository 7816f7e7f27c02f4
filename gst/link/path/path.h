/* One proved route to a peer, and how it is doing. */
#pragma once

#include "link/path/beacon.h"

/* All timers of paths are in beats, which are the longer heartbeat-interval and at least 150 ms. */
#define SV_BEACON_INTERVAL(beat) ((beat)*5 / 3)
#define SV_STANDBY_INTERVAL(beat) ((beat)*20 / 3)

typedef struct {
  SvRoute route;

  /* Liveness. A path is in doubt while either end hears nothing on it, and down if that lasts. */
  bool confirmed; /* the peer holds it too, and so knows whose media comes by it */
  bool doubted, down;
  SvTime heard, doubted_since, up_since;
  int deaths; /* lately */

  /* The peer's latest beacon, and our own */
  uint8_t peer_flags, told_flags;
  SvStamp echo;
  SvTime echo_heard, told_at;
  bool owes_reply;
  int repeats; /* that news still gets */

  /* Measures */
  SvTime round_trip;                    /* smoothed; 0 until it is known */
  SvTime least[2], least_since;         /* round trips, in this period and the one before */
  SvTime queued_since, queued_until;    /* the first and last of a run of slow ones */
  uint16_t sent, received;              /* datagrams */
  uint16_t peer_sent, received_by_then; /* at its latest beacon */
  double expected, missed;              /* inbound, fading */
  double outbound_loss;
  /* Of the datagrams that go by all paths. A full queue drops beacons too, so these need none. */
  struct {
    int expected, got;
  } span;
  struct {
    int spans, expected, missed;
  } losing; /* a run of spans that each had loss */

  /* Its use */
  bool wanted;  /* by the rules; `carries` may add it in an emergency */
  bool carries; /* media and control */
  bool resting; /* because it is congested */
  SvTime carries_since, rest_length, rest_ends, better_since;

  bool announced, mourned; /* to the user */
} SvPath;

void sv_path_init(SvPath *path, const SvRoute *route, SvTime now);

/* False for a beacon that a later one has overtaken. */
bool sv_path_is_news(const SvPath *path, const SvBeacon *beacon, SvTime now);
/* `round_trip` is SV_NEVER if the beacon shows none. */
void sv_path_take_beacon(SvPath *path, const SvBeacon *beacon, SvTime round_trip, SvTime now);
/* Brings `doubted` and `down` up to date, and returns when either may change next. */
SvTime sv_path_watch(SvPath *path, SvTime beat, SvTime now);

bool sv_path_is_silent(const SvPath *path, SvTime beat, SvTime now);
bool sv_path_has_queue(const SvPath *path);
bool sv_path_is_losing(const SvPath *path);
double sv_path_inbound_loss(const SvPath *path);
/* In the worse direction. */
double sv_path_loss(const SvPath *path);

static inline bool sv_path_is_usable(const SvPath *path) {
  return path->confirmed && !path->down;
}

static inline bool sv_path_is_sound(const SvPath *path) {
  return path->confirmed && !path->doubted;
}

static inline bool sv_path_rests(const SvPath *path) {
  return path->resting || path->peer_flags & SV_BEACON_RESTS;
}
