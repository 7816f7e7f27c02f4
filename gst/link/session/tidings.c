/* What the user learns of a session's paths. */
#include "link/session/session.h"

#define SURELY_BACK (3 * SV_SECOND)
#define PATIENCE_WITH_A_SLOT (5 * SV_SECOND)

typedef struct {
  char text[sizeof(SvAddressText) + 32];
} PathText;

static const char *interface_of(const SvSession *session, const SvRoute *route) {
  return route->uplink > 0 ? session->local->settings.uplinks[route->uplink - 1] : "";
}

static PathText text_of(const SvSession *session, const SvRoute *route) {
  PathText out;
  bool relayed = sv_address_is_relayed(&route->remote);
  g_snprintf(out.text, sizeof out.text, "%s%s%s%s", relayed ? "through the relay" : "to ",
             relayed ? "" : sv_route_text(route).text, route->uplink > 0 ? " by " : "",
             interface_of(session, route));
  return out;
}

uint8_t sv_session_slot_of(const SvSession *session, const SvRoute *target) {
  int far =
      sv_slot_kind(target->slot) == SV_SLOT_RELAYED ? SV_MAX_PATHS : sv_slot_far(target->slot);
  return session->initiator ? target->slot
                            : sv_slot(SV_SLOT_REVERSE, far, sv_slot_near(target->slot));
}

/* The two ends may have dialled the same route, and one name may stand twice. */
static bool serves(const SvSession *session, const SvPath *path, const SvRoute *target) {
  const SvTargets *targets = &session->local->targets;
  for (const SvRoute *like = targets->routes; like < targets->routes + targets->count; like++)
    if (like->slot == target->slot && like->uplink == path->route.uplink &&
        sv_address_equal(&like->remote, &path->route.remote))
      return true;
  return path->route.slot == sv_session_slot_of(session, target);
}

bool sv_session_misses(const SvSession *session, const SvRoute *target) {
  SV_FOR_EACH_PATH (path, &session->paths)
    if (!path->doubted && serves(session, path, target))
      return false;
  return true;
}

/* True for the first target of each slot that has no path at all. */
static bool is_only_tried(const SvSession *session, const SvRoute *target) {
  for (const SvRoute *before = session->local->targets.routes; before < target; before++)
    if (before->slot == target->slot)
      return false;
  SV_FOR_EACH_PATH (path, &session->paths)
    if (serves(session, path, target))
      return false;
  return true;
}

/* When all die at once, it is the link that is interrupted. */
static bool is_outlived(const SvPaths *paths, const SvPath *dead, SvTime now) {
  SV_FOR_EACH_PATH (path, paths)
    if (sv_path_is_sound(path) && path->heard > dead->doubted_since + SV_SECOND &&
        now - path->up_since > 2 * SV_STANDBY_INTERVAL(paths->beat))
      return true;
  return false;
}

static void tell_of_path(SvSession *session, SvPath *path, SvTime now) {
  bool explained = session->local->relay_is_silent && sv_address_is_relayed(&path->route.remote);
  if (path->down && path->announced && !path->mourned && !explained &&
      is_outlived(&session->paths, path, now)) {
    path->mourned = true;
    sv_notify(session->notifier, SV_NOTICE_PATH_DOWN, now,
              "The path %s is down. The call goes on without it, and takes it up when it is back.",
              text_of(session, &path->route).text);
  } else if (sv_path_is_sound(path) &&
             (!path->announced || (path->mourned && now - path->up_since >= SURELY_BACK))) {
    sv_notify(session->notifier, SV_NOTICE_PATH_UP, now, "The %spath %s is %s.",
              sv_slot_kind(path->route.slot) == SV_SLOT_PUNCHED ? "direct " : "",
              text_of(session, &path->route).text, path->mourned ? "back" : "up");
    path->announced = true;
    path->mourned = false;
  }
}

void sv_session_tell_of_paths(SvSession *session, SvTime now) {
  SvBeacons *beacons = &session->beacons;
  const SvTargets *targets = &session->local->targets;
  bool any_sound = false;
  SV_FOR_EACH_PATH (path, &session->paths) {
    tell_of_path(session, path, now);
    any_sound |= sv_path_is_sound(path);
  }
  if (!any_sound ||
      now - PATIENCE_WITH_A_SLOT - 2 * session->paths.first_round_trip < beacons->searching_since)
    return;
  for (const SvRoute *target = targets->routes; target < targets->routes + targets->count;
       target++) {
    uint8_t *missed = &beacons->missed_slots[target->slot / 8], bit = 1u << target->slot % 8;
    if (*missed & bit || !is_only_tried(session, target))
      continue;
    *missed |= bit;
    sv_notify(session->notifier, SV_NOTICE_PATH_DOWN, now,
              "The path %s is down: nothing has come back by it.%s Still trying.",
              text_of(session, target).text,
              target->uplink > 0
                  ? " The interface needs a route there, and rp_filter must not be 1."
                  : "");
  }
}

static SvPathStatus status_of(const SvSession *session, const SvRoute *route, SvPathState state) {
  SvPathStatus status = {.state = state, .address = route->remote, .loss = -1};
  g_strlcpy(status.interface, interface_of(session, route), sizeof status.interface);
  return status;
}

int sv_session_list_paths(const SvSession *session, SvPathStatus list[SV_MOST_LISTED_PATHS]) {
  const SvPaths *paths = &session->paths;
  const SvTargets *targets = &session->local->targets;
  int count = 0;
  if (!sv_paths_have_beacons(paths))
    return 0;
  SV_FOR_EACH_PATH (path, paths) {
    SvPathStatus *status = &list[count++];
    *status = status_of(session, &path->route,
                        path->down            ? SV_PATH_DOWN
                        : !path->confirmed    ? SV_PATH_TRYING
                        : sv_path_rests(path) ? SV_PATH_CONGESTED
                        : path->carries       ? SV_PATH_ACTIVE
                                              : SV_PATH_STANDBY);
    if (sv_path_is_usable(path) && path->round_trip > 0) {
      status->round_trip = path->round_trip;
      status->loss = sv_path_loss(path);
    }
  }
  for (int i = 0; i < targets->count && count < SV_MOST_LISTED_PATHS; i++)
    if (is_only_tried(session, &targets->routes[i]))
      list[count++] = status_of(session, &targets->routes[i], SV_PATH_TRYING);
  return count;
}
