/* A thread for writing that may stall, so that a stuck pipe or disk holds up nothing else. */
#pragma once

#include <glib.h>

typedef struct SvWorker SvWorker;
typedef void SvWork(void *user, int kind, const void *data, gsize size);

SvWorker *sv_worker_new(SvWork *work, void *user, gsize most_waiting);

/* From any thread. It copies the data. FALSE, and nothing happens, if more than `most_waiting`
 * bytes would wait. A job without data is always taken. */
gboolean sv_worker_post(SvWorker *worker, int kind, const void *data, gsize size);

/* Waits for the jobs until `deadline`, on GLib's monotonic clock, and frees the worker. After FALSE
 * its thread is stuck and may yet use `user`, which must then stay until the process ends. */
gboolean sv_worker_finish(SvWorker *worker, gint64 deadline);
