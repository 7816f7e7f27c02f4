#include "link/path/path.h"

#include <glib.h>

#define DEATH_BEATS 13
#define DEATHS_FORGOTTEN (300 * SV_SECOND)
#define LONGEST_OVERTAKING (60 * SV_SECOND)
#define LEAST_PERIOD (30 * SV_SECOND)
#define QUEUE (150 * SV_MS)
#define QUEUE_PATIENCE (500 * SV_MS)
#define FADING 0.95 /* for each beacon */
#define STEADY_LOSS 0.15

enum { STEADY_SPANS = 6, SPAN = 12 };

void sv_path_init(SvPath *path, const SvRoute *route, SvTime now) {
  *path = (SvPath){.route = *route,
                   .heard = now,
                   .up_since = now,
                   .echo_heard = SV_LONG_AGO,
                   .told_at = SV_LONG_AGO,
                   .least = {SV_NEVER, SV_NEVER},
                   .least_since = now,
                   .queued_since = SV_NEVER,
                   .rest_ends = SV_LONG_AGO,
                   .better_since = SV_NEVER};
}

bool sv_path_is_news(const SvPath *path, const SvBeacon *beacon, SvTime now) {
  return now - path->echo_heard > LONGEST_OVERTAKING ||
         (int32_t)(beacon->stamp.clock - path->echo.clock) >= 0;
}

static void measure(SvPath *path, SvTime round_trip, SvTime now) {
  path->round_trip += (round_trip - path->round_trip) / (path->round_trip > 0 ? 4 : 1);
  if (now - path->least_since >= LEAST_PERIOD) {
    path->least[1] = path->least[0];
    path->least[0] = SV_NEVER;
    path->least_since = now;
  }
  path->least[0] = MIN(path->least[0], round_trip);
  bool slow = round_trip - MIN(path->least[0], path->least[1]) > QUEUE;
  path->queued_since = slow ? MIN(path->queued_since, now) : SV_NEVER;
  path->queued_until = now;
}

/* A datagram that a beacon has overtaken is missed once, and then made up for. */
static void count_loss(SvPath *path, const SvBeacon *beacon) {
  int expected = (int16_t)(beacon->sent - path->peer_sent);
  int missed = expected - (int16_t)(path->received - path->received_by_then);
  path->expected = path->expected * FADING + expected;
  path->missed = path->missed * FADING + missed;
}

static void close_span(SvPath *path) {
  int missed = path->span.expected - path->span.got;
  if (path->peer_flags & SV_BEACON_CARRIES && !path->doubted) {
    if (path->span.expected < SPAN)
      return;
    int kept = path->losing.spans < 4 * STEADY_SPANS ? 1 : 2;
    path->losing.spans = path->losing.spans / kept + 1;
    path->losing.expected = path->losing.expected / kept + path->span.expected;
    path->losing.missed = path->losing.missed / kept + missed;
  } else {
    missed = 0;
  }
  if (missed <= 0)
    memset(&path->losing, 0, sizeof path->losing);
  memset(&path->span, 0, sizeof path->span);
}

void sv_path_take_beacon(SvPath *path, const SvBeacon *beacon, SvTime round_trip, SvTime now) {
  bool held = beacon->flags & SV_BEACON_HELD;
  /* An outage is told as one, and not as loss for a long time after. */
  if (held && path->confirmed && !path->down && path->echo_heard != SV_LONG_AGO)
    count_loss(path, beacon);
  else
    path->expected = path->missed = 0;
  path->peer_sent = beacon->sent;
  path->received_by_then = path->received;
  path->outbound_loss = beacon->loss;
  path->confirmed = held;
  path->peer_flags = beacon->flags;
  path->echo = beacon->stamp;
  path->echo_heard = path->heard = now;
  path->owes_reply |= beacon->flags & SV_BEACON_WANTS_REPLY;
  if (round_trip != SV_NEVER)
    measure(path, round_trip, now);
}

/* Where this end has begun to carry, the peer follows within a round trip. */
static SvTime silent_at(const SvPath *path, SvTime beat) {
  SvTime on_standby = path->heard + SV_STANDBY_INTERVAL(beat) * 5 / 2;
  if (path->peer_flags & SV_BEACON_CARRIES)
    return path->heard + SV_BEACON_INTERVAL(beat);
  if (!path->carries || !path->confirmed)
    return on_standby;
  return MIN(on_standby,
             MAX(path->heard, path->carries_since + path->round_trip) + SV_BEACON_INTERVAL(beat));
}

bool sv_path_is_silent(const SvPath *path, SvTime beat, SvTime now) {
  return now >= silent_at(path, beat);
}

SvTime sv_path_watch(SvPath *path, SvTime beat, SvTime now) {
  bool doubted = sv_path_is_silent(path, beat, now) || path->peer_flags & SV_BEACON_DEAF ||
                 (path->doubted && path->heard < path->doubted_since);
  if (doubted && !path->doubted)
    path->doubted_since = now;
  path->doubted = doubted;
  close_span(path);
  SvTime death = path->doubted_since + DEATH_BEATS * beat;
  bool down = doubted && now >= death;
  if (down && !path->down)
    path->deaths = now - path->up_since < DEATHS_FORGOTTEN ? MIN(path->deaths + 1, 16) : 1;
  if (path->down && !down)
    path->up_since = now;
  path->down = down;
  return down ? SV_NEVER : doubted ? death : silent_at(path, beat);
}

bool sv_path_has_queue(const SvPath *path) {
  return path->queued_until - QUEUE_PATIENCE >= path->queued_since;
}

bool sv_path_is_losing(const SvPath *path) {
  return path->losing.spans >= STEADY_SPANS &&
         path->losing.missed >= STEADY_LOSS * path->losing.expected;
}

double sv_path_inbound_loss(const SvPath *path) {
  return path->expected >= 1 ? CLAMP(path->missed / path->expected, 0, 1) : 0;
}

double sv_path_loss(const SvPath *path) {
  return MAX(sv_path_inbound_loss(path), path->outbound_loss);
}
