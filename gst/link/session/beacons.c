#include "link/session/session.h"

#define LEAST_GAP (10 * SV_MS) /* between the beacons of one path */
#define HURRIED_INTERVAL(beat) ((beat)*2 / 3)
#define EAGER_SEARCH (2 * SV_SECOND)
#define LOOKUP_INTERVAL (2 * SV_SECOND)
#define GIVEN_UP_BEATS 64
#define REPEATS_OF_NEWS 2

static bool has_more_ways(const SvSession *session) {
  const SvTargets *targets = &session->local->targets;
  const SvRoute *route = sv_paths_route(&session->paths);
  for (int i = 1; i < targets->count; i++)
    if (targets->routes[i].slot != targets->routes[0].slot)
      return true;
  return route && sv_address_is_relayed(&route->remote);
}

static void begin(SvSession *session, SvTime now) {
  const SvLocal *local = session->local;
  SvTime beat = MAX(local->settings.heartbeat_interval, session->greeting.heartbeat_interval);
  sv_paths_begin_beacons(&session->paths, MAX(beat, SV_USUAL_HEARTBEAT_MS * SV_MS),
                         local->settings.multipath == SV_FAILOVER, local->random, now);
  SvRoute *first = &session->paths.all[0].route;
  for (int i = 0; session->initiator && i < local->targets.count; i++)
    if (sv_address_equal(&local->targets.routes[i].remote, &first->remote) &&
        local->targets.routes[i].uplink == first->uplink)
      first->slot = local->targets.routes[i].slot;
  session->beacons = (SvBeacons){
      .replies = sv_budget(SV_BEACON_REPLIES_PER_SECOND, SV_SECOND / SV_BEACON_REPLIES_PER_SECOND),
      .searching_since = SV_NEVER,
      .next_lookup = SV_LONG_AGO};
  sv_random_fill(local->random, session->beacons.key, SV_STAMP_KEY_SIZE);
}

static void send(SvSession *session, const SvRoute *to, SvBeacon beacon, int hop_limit,
                 SvTime now) {
  SvMessage message;
  beacon.slot = to->slot;
  beacon.stamp = sv_stamp_make(session->beacons.key, to, now);
  sv_beacon_write(&beacon, sv_message_start(&message, SV_MESSAGE_BEACON, -1));
  sv_session_send_by(session, to, &message)->hop_limit = (uint8_t)hop_limit;
}

/* A dead path is left to the end that dials it, and a hole is punched anew. */
static bool is_given_up(const SvPaths *paths, const SvPath *path, SvTime now) {
  SvSlotKind kind = sv_slot_kind(path->route.slot);
  bool own = kind != SV_SLOT_PUNCHED && paths->initiator != (kind == SV_SLOT_REVERSE);
  return !own && now - path->heard > GIVEN_UP_BEATS * paths->beat;
}

void sv_beacons_try(SvSession *session, const SvRoute *route, int hop_limit, SvTime now) {
  int known = sv_paths_find(&session->paths, route);
  if (known < 0 || is_given_up(&session->paths, &session->paths.all[known], now))
    send(session, route, (SvBeacon){.flags = SV_BEACON_WANTS_REPLY}, hop_limit, now);
}

static uint8_t flags_of(const SvPaths *paths, const SvPath *path, SvTime now) {
  bool leads = sv_paths_lead(paths);
  return SV_BEACON_HELD | (path->carries ? SV_BEACON_CARRIES : 0) |
         (sv_path_is_silent(path, paths->beat, now) ? SV_BEACON_DEAF : 0) |
         (leads ? SV_BEACON_LEADS : 0) | (leads && !path->wanted ? SV_BEACON_STANDBY : 0) |
         (path->resting ? SV_BEACON_RESTS : 0) | (sv_path_is_losing(path) ? SV_BEACON_LOSING : 0);
}

static bool is_unsettled(const SvPath *path) {
  return !sv_path_is_sound(path) || (path->carries && !(path->peer_flags & SV_BEACON_CARRIES));
}

static SvTime next_regular(const SvPaths *paths, const SvPath *path, SvTime now) {
  if (is_given_up(paths, path, now))
    return SV_NEVER;
  return path->told_at + (path->down ? SV_STANDBY_INTERVAL(paths->beat)
                          : is_unsettled(path) || path->repeats > 0 ? HURRIED_INTERVAL(paths->beat)
                          : path->carries ? SV_BEACON_INTERVAL(paths->beat)
                                          : SV_STANDBY_INTERVAL(paths->beat));
}

static SvTime serve(SvSession *session, SvPath *path, SvTime now) {
  const SvPaths *paths = &session->paths;
  uint8_t flags = flags_of(paths, path, now);
  SvTime regular = next_regular(paths, path, now);
  SvTime due = path->owes_reply || flags != path->told_flags ? path->told_at + LEAST_GAP : regular;
  if (now < due)
    return due;
  /* A mere reply asks for none, or the two ends would never stop. */
  bool asks = now >= regular && !path->down && (is_unsettled(path) || path->round_trip == 0);
  send(session, &path->route,
       (SvBeacon){.flags = flags | (asks ? SV_BEACON_WANTS_REPLY : 0),
                  .echo = path->echo,
                  .held = now - path->echo_heard,
                  .sent = path->sent,
                  .loss = sv_path_inbound_loss(path)},
       0, now);
  if (flags != path->told_flags)
    SV_LOG(session->notifier, STORY, "the path to %s by uplink %d %s%s%s",
           sv_route_text(&path->route).text, path->route.uplink,
           path->carries   ? "carries"
           : path->resting ? "rests"
                           : "stands by",
           flags & SV_BEACON_DEAF ? ", and is silent" : "",
           flags & SV_BEACON_LOSING ? ", and loses steadily" : "");
  path->repeats = flags != path->told_flags ? REPEATS_OF_NEWS : MAX(path->repeats - 1, 0);
  path->told_flags = flags;
  path->told_at = now;
  path->owes_reply = false;
  return next_regular(paths, path, now);
}

static SvTime search(SvSession *session, SvTime now) {
  SvBeacons *beacons = &session->beacons;
  const SvTargets *targets = &session->local->targets;
  bool due = beacons->searching_since == SV_NEVER || now >= beacons->next_search, missing = false;
  for (const SvRoute *target = targets->routes; target < targets->routes + targets->count;
       target++) {
    if (!sv_session_misses(session, target))
      continue;
    SvRoute route = *target;
    route.transport = SV_UDP;
    route.slot = sv_session_slot_of(session, target);
    if (due)
      sv_beacons_try(session, &route, 0, now);
    missing = true;
  }
  beacons->searching_since = missing ? MIN(beacons->searching_since, now) : SV_NEVER;
  if (!missing)
    return SV_NEVER;
  bool eager = now - beacons->searching_since < EAGER_SEARCH;
  SvTime beat = session->paths.beat;
  if (due)
    beacons->next_search = now + (eager ? HURRIED_INTERVAL(beat) : SV_STANDBY_INTERVAL(beat));
  if (!eager && now >= beacons->next_lookup) {
    beacons->next_lookup = now + LOOKUP_INTERVAL;
    sv_announce(session->notifier, SV_EVENT_LOOK_UP, 0);
  }
  return beacons->next_search;
}

SvTime sv_beacons_tick(SvSession *session, SvTime now) {
  SvPaths *paths = &session->paths;
  if (!sv_paths_have_beacons(paths)) {
    if (!(session->greeting.features & SV_FEATURE_PATHS) || !has_more_ways(session))
      return SV_NEVER;
    begin(session, now);
  }
  SvTime next = sv_paths_choose(paths, now);
  SV_FOR_EACH_PATH (path, paths)
    next = sv_earlier(next, serve(session, path, now));
  next = sv_earlier(next, search(session, now));
  sv_session_tell_of_paths(session, now);
  return next;
}

/* The initiator adopts a route whose stamp has come back, and the responder follows it. */
static SvPath *consider(SvSession *session, const SvRoute *from, const SvBeacon *beacon,
                        bool proved, SvTime now) {
  SvPaths *paths = &session->paths;
  SvRoute route = *from;
  route.slot = beacon->slot;
  if (session->initiator && sv_slot_kind(route.slot) == SV_SLOT_PUNCHED)
    route.slot = sv_slot(SV_SLOT_PUNCHED, sv_slot_far(route.slot), from->uplink);
  const SvPath *holder = sv_paths_in_slot(paths, route.slot);
  bool welcome = session->initiator ? sv_paths_have_room(paths, route.slot)
                                    : beacon->flags & SV_BEACON_HELD &&
                                          (!holder || sv_path_is_news(holder, beacon, now));
  if (welcome && proved) {
    if (holder && !holder->mourned)
      sv_notify(session->notifier, SV_NOTICE_MOVED, now, "The peer has moved to %s.",
                sv_route_text(from).text);
    return sv_paths_adopt(paths, &route, now);
  }
  /* One reply of the same size is all that an unproved address gets. */
  if ((welcome || (!session->initiator && beacon->flags & SV_BEACON_WANTS_REPLY)) &&
      sv_budget_spend(&session->beacons.replies, now))
    send(session, &route,
         (SvBeacon){.flags = welcome ? SV_BEACON_WANTS_REPLY : 0, .echo = beacon->stamp}, 0, now);
  return NULL;
}

bool sv_beacons_take(SvSession *session, const SvRoute *from, SvReader *body, SvTime now) {
  SvPaths *paths = &session->paths;
  SvBeacon beacon;
  if (!sv_beacon_read(body, &beacon))
    return false;
  if (!sv_paths_have_beacons(paths))
    begin(session, now);
  paths->beacons_taken++;
  SvTime round_trip = sv_beacon_round_trip(&beacon, session->beacons.key, from, now);
  int known = sv_paths_find(paths, from);
  SvPath *path = known >= 0 ? &paths->all[known]
                            : consider(session, from, &beacon, round_trip != SV_NEVER, now);
  if (!path || !sv_path_is_news(path, &beacon, now))
    return true;
  if (beacon.flags & SV_BEACON_HELD) {
    paths->peer_leads = beacon.flags & SV_BEACON_LEADS;
    if (!session->initiator)
      path = sv_paths_move_to_slot(paths, path, beacon.slot);
  }
  sv_path_take_beacon(path, &beacon, round_trip, now);
  return true;
}
