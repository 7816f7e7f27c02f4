#include "tool/service/worker.h"

struct SvWorker {
  SvWork *work;
  void *user;
  gsize most_waiting;
  GThreadPool *thread;

  GMutex lock;
  GCond done;
  gsize jobs, bytes;
};

typedef struct {
  int kind;
  gsize size;
  gint64 data[];
} Job;

static void run(gpointer data, gpointer user) {
  SvWorker *worker = user;
  g_autofree Job *job = data;
  worker->work(worker->user, job->kind, job->data, job->size);
  g_mutex_lock(&worker->lock);
  worker->jobs--;
  worker->bytes -= job->size;
  g_cond_signal(&worker->done);
  g_mutex_unlock(&worker->lock);
}

SvWorker *sv_worker_new(SvWork *work, void *user, gsize most_waiting) {
  SvWorker *worker = g_new(SvWorker, 1);
  *worker = (SvWorker){.work = work, .user = user, .most_waiting = most_waiting};
  g_mutex_init(&worker->lock);
  g_cond_init(&worker->done);
  worker->thread = g_thread_pool_new(run, worker, 1, TRUE, NULL);
  return worker;
}

gboolean sv_worker_post(SvWorker *worker, int kind, const void *data, gsize size) {
  g_mutex_lock(&worker->lock);
  gboolean fits = worker->bytes + size <= worker->most_waiting;
  if (fits) {
    Job *job = g_malloc(sizeof *job + size);
    *job = (Job){kind, size};
    if (size > 0)
      memcpy(job->data, data, size);
    worker->jobs++;
    worker->bytes += size;
    g_thread_pool_push(worker->thread, job, NULL);
  }
  g_mutex_unlock(&worker->lock);
  return fits;
}

gboolean sv_worker_finish(SvWorker *worker, gint64 deadline) {
  g_mutex_lock(&worker->lock);
  while (worker->jobs > 0 && g_cond_wait_until(&worker->done, &worker->lock, deadline))
    ;
  gboolean finished = worker->jobs == 0;
  g_mutex_unlock(&worker->lock);
  if (!finished)
    return FALSE;
  g_thread_pool_free(worker->thread, FALSE, TRUE);
  g_mutex_clear(&worker->lock);
  g_cond_clear(&worker->done);
  g_free(worker);
  return TRUE;
}
