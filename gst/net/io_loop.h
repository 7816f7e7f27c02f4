/* The one thread that serves the sockets and deadlines of every endpoint in the process. It runs
 * while there is a watch. It is built on epoll, since a GMainContext's cost for each event grows
 * with the number of its sources. */
#pragma once

#include <glib.h>
#include <time.h>

#include "core/units.h"

typedef struct SvWatch SvWatch;

/* `descriptor` is -1 at the deadline. */
typedef void SvWatchFunc(void *user, int descriptor);

static inline SvTime sv_now(void) {
  return g_get_monotonic_time() * SV_US;
}

/* Up to a few ms behind sv_now, at a fifth of its cost. */
static inline SvTime sv_rough_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * SV_SECOND + time.tv_nsec;
}

SvWatch *sv_watch_new(SvWatchFunc *func, void *user, GError **error);
/* Waits for a call that is under way. */
void sv_watch_free(SvWatch *watch);

/* Watches for input, or with `writable` for a connection to complete. Closing ends it. */
void sv_watch_descriptor(SvWatch *watch, int descriptor, gboolean writable);
void sv_watch_set_deadline(SvWatch *watch, SvTime deadline);
