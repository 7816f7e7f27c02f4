/* Which paths carry a link's traffic. */
#include "link/path/paths.h"
#include "link/schedule.h"

/* Failover's prices, as round trip */
#define PRICE_OF_RANK (50 * SV_MS) /* for each place further down the user's lists */
#define PRICE_OF_LOSS SV_SECOND    /* for losing everything */
#define MARGIN (20 * SV_MS)
#define HOLD (5 * SV_SECOND) /* doubled for each death of the better path after its first */
#define MOST_DOUBLINGS 4
#define SETTLING (2 * SV_SECOND)

#define SHORTEST_REST (2 * SV_SECOND)
#define LONGEST_REST (128 * SV_SECOND)
#define RELAPSE (20 * SV_SECOND)
#define CLEAN_LOSS 0.015

bool sv_paths_lead(const SvPaths *paths) {
  return paths->fails_over && (paths->initiator || !paths->peer_leads);
}

/* The relay stands by while there is a direct path by the same uplink of the initiator. */
static bool supersedes(const SvPath *direct, const SvPath *relayed) {
  uint8_t one = direct->route.slot, other = relayed->route.slot;
  return sv_path_is_usable(direct) && !sv_address_is_relayed(&direct->route.remote) &&
         sv_address_is_relayed(&relayed->route.remote) &&
         (sv_slot_near(one) == sv_slot_near(other) || sv_slot_kind(one) == SV_SLOT_REVERSE ||
          sv_slot_kind(other) == SV_SLOT_REVERSE);
}

static void want_all_that_work(SvPaths *paths) {
  SV_FOR_EACH_PATH (path, paths) {
    path->wanted = sv_path_is_usable(path);
    SV_FOR_EACH_PATH (other, paths)
      path->wanted &= !supersedes(other, path);
  }
}

static SvTime price_of(const SvPath *path) {
  int rank = sv_slot_far(path->route.slot) + sv_slot_near(path->route.slot);
  return path->round_trip + rank * PRICE_OF_RANK + (SvTime)(sv_path_loss(path) * PRICE_OF_LOSS);
}

static bool has_earned_it(const SvPaths *paths, SvPath *path, const SvPath *chosen, SvTime now) {
  bool better = path->wanted && !path->doubted && path->round_trip > 0 &&
                price_of(path) + MARGIN < price_of(chosen);
  SvTime hold = HOLD << CLAMP(path->deaths - 1, 0, MOST_DOUBLINGS);
  path->better_since = better ? MIN(path->better_since, now) : SV_NEVER;
  return better && (now - paths->began < SETTLING || now - path->better_since >= hold);
}

static void want_only_the_best(SvPaths *paths, SvTime now) {
  SvPath *chosen = &paths->all[paths->main], *best = NULL;
  SV_FOR_EACH_PATH (path, paths)
    if ((has_earned_it(paths, path, chosen, now) || (path->wanted && !chosen->wanted)) &&
        (!best ||
         (path->doubted != best->doubted ? best->doubted : price_of(path) < price_of(best))))
      best = path;
  if (best)
    paths->main = (int)(best - paths->all);
  SV_FOR_EACH_PATH (path, paths) {
    path->wanted &= path == &paths->all[paths->main];
    path->better_since = best ? SV_NEVER : path->better_since;
  }
}

static bool is_overloaded(const SvPath *path) {
  return sv_path_has_queue(path) || path->peer_flags & SV_BEACON_LOSING;
}

/* Loss alone may not be congestion, so a path that only loses is left only for a clean one. */
static bool can_stand_in(const SvPath *other, const SvPath *path) {
  return other != path && other->wanted && !other->doubted && !sv_path_rests(other) &&
         !is_overloaded(other) &&
         (sv_path_has_queue(path) ? other->round_trip < path->round_trip
                                  : path->resting || sv_path_loss(other) < CLEAN_LOSS);
}

static void rest_if_congested(SvPaths *paths, SvPath *path, SvTime now) {
  bool covered = false;
  SV_FOR_EACH_PATH (other, paths)
    covered |= can_stand_in(other, path);
  if (!path->resting && covered && path->wanted && is_overloaded(path)) {
    bool relapse = now - path->rest_ends < RELAPSE;
    path->rest_length = relapse ? MIN(2 * path->rest_length, LONGEST_REST) : SHORTEST_REST;
    path->rest_ends = now + path->rest_length;
    path->resting = true;
  } else if (path->resting && (!covered || (now >= path->rest_ends && !is_overloaded(path)))) {
    path->rest_ends = now;
    path->resting = false;
  }
}

/* While no wanted path is sound, all that may work carry, so a path's death costs no more than the
 * moment that it takes to doubt it. */
static void assign(SvPaths *paths, SvTime now) {
  bool served = false, any_usable = false;
  SV_FOR_EACH_PATH (path, paths) {
    served |= path->wanted && !sv_path_rests(path) && !path->doubted;
    any_usable |= sv_path_is_usable(path);
  }
  SV_FOR_EACH_PATH (path, paths) {
    path->carries_since = path->carries ? path->carries_since : now;
    path->carries = served ? path->wanted && !sv_path_rests(path) : !any_usable || !path->down;
    if (path->wanted && !paths->all[paths->main].wanted)
      paths->main = (int)(path - paths->all);
  }
}

SvTime sv_paths_choose(SvPaths *paths, SvTime now) {
  SvTime next = SV_NEVER;
  SV_FOR_EACH_PATH (path, paths)
    sv_path_watch(path, paths->beat, now);
  want_all_that_work(paths);
  if (sv_paths_lead(paths))
    want_only_the_best(paths, now);
  else
    SV_FOR_EACH_PATH (path, paths)
      path->wanted &= !(path->peer_flags & SV_BEACON_STANDBY);
  SV_FOR_EACH_PATH (path, paths)
    rest_if_congested(paths, path, now);
  assign(paths, now);
  SV_FOR_EACH_PATH (path, paths)
    next = sv_earlier(next, sv_path_watch(path, paths->beat, now));
  return next;
}
