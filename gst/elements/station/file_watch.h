/* Follows files that are edited while the process runs. One thread reads them all, so that a slow
 * disk holds up no call. It runs while there is a watch. */
#pragma once

#include "core/input.h"

typedef struct SvFileWatch SvFileWatch;

/* Called on that thread with the file's bytes, or else with why they cannot be read: once when it
 * has changed, and again when it has `settled`. Until then it may be half-written. */
typedef void SvFileFunc(void *user, const SvText *bytes, const GError *error, gboolean settled);

/* The first call comes even if nothing changes, since the caller has read the file a moment ago. */
SvFileWatch *sv_file_watch_new(const char *path, size_t limit, SvFileFunc *func, void *user);
/* Waits for a call that is under way. */
void sv_file_watch_free(SvFileWatch *watch);
