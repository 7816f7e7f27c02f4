/* A session's talk about its paths: it tries the routes that might be one, keeps those that are
 * measured and warm, and tells the user what becomes of them. */
#pragma once

#include "core/budget.h"
#include "link/events.h"
#include "link/path/paths.h"

typedef struct SvSession SvSession;

typedef struct {
  uint8_t key[SV_STAMP_KEY_SIZE];
  SvBudget replies; /* by routes that are no path */
  SvTime searching_since, next_search, next_lookup;
  uint8_t missed_slots[256 / 8]; /* those that the user has been warned of */
} SvBeacons;

/* Does nothing while the link has just one way. */
SvTime sv_beacons_tick(SvSession *session, SvTime now);
bool sv_beacons_take(SvSession *session, const SvRoute *from, SvReader *body, SvTime now);
/* Tries a route, for its slot. `hop_limit` is 0 for the usual one. */
void sv_beacons_try(SvSession *session, const SvRoute *route, int hop_limit, SvTime now);

/* tidings.c */

/* Whether a target of this end, and the others of its slot, have yet to give a path. */
bool sv_session_misses(const SvSession *session, const SvRoute *target);
/* The slot by which both ends know one of this end's targets. */
uint8_t sv_session_slot_of(const SvSession *session, const SvRoute *target);
void sv_session_tell_of_paths(SvSession *session, SvTime now);
int sv_session_list_paths(const SvSession *session, SvPathStatus list[SV_MOST_LISTED_PATHS]);
