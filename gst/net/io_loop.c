#include "net/io_loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/text.h"

enum { BATCH = 64, WAKE_ID = 0, SLEEPS_REMEMBERED = 64 };
/* Waking costs more than a datagram does. So while they come this thickly, a few may gather. */
#define BUSY_SLEEP (250 * SV_US)
#define GATHERING SV_MS

struct SvWatch {
  guint id;
  SvWatchFunc *func;
  void *user;
  SvTime deadline;
  GSequenceIter *place;
};

static GMutex lifetime_lock; /* held while the thread starts or stops */

static struct {
  GMutex lock;
  GCond call_ended;
  GThread *thread;
  int epoll, wake;
  GHashTable *by_id; /* events name watches by id, so that a late one finds nothing */
  GSequence *by_deadline;
  guint last_id;
  SvWatch *calling;
  gboolean awaited;
  SvTime sleeps_until; /* SV_LONG_AGO while awake */
  SvTime usual_sleep;  /* the thread's own */
} loop;

static int compare_deadlines(gconstpointer a, gconstpointer b, gpointer user G_GNUC_UNUSED) {
  SvTime first = ((const SvWatch *)a)->deadline, second = ((const SvWatch *)b)->deadline;
  return (first > second) - (first < second);
}

static void reschedule(SvWatch *watch, SvTime deadline) {
  watch->deadline = deadline;
  g_sequence_sort_changed(watch->place, compare_deadlines, NULL);
}

static void call(SvWatch *watch, int descriptor) {
  loop.calling = watch;
  g_mutex_unlock(&loop.lock);
  watch->func(watch->user, descriptor);
  g_mutex_lock(&loop.lock);
  loop.calling = NULL;
  if (loop.awaited)
    g_cond_broadcast(&loop.call_ended);
}

static SvWatch *earliest(void) {
  GSequenceIter *first = g_sequence_get_begin_iter(loop.by_deadline);
  return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void serve_deadlines(void) {
  SvTime now = sv_now();
  SvWatch *watch;
  for (int served = 0; served < BATCH && (watch = earliest()) && watch->deadline <= now; served++) {
    reschedule(watch, SV_NEVER);
    call(watch, -1);
  }
}

static int await_events(struct epoll_event events[BATCH], SvTime deadline) {
  gboolean busy = loop.usual_sleep < BUSY_SLEEP;
  int count = busy ? epoll_wait(loop.epoll, events, BATCH, 0) : 0;
  if (count != 0)
    return count;
  SvTime start = sv_now(), wait = CLAMP(deadline - start, 0, 3600 * SV_SECOND);
  count = epoll_wait(loop.epoll, events, BATCH, (int)((wait + SV_MS - 1) / SV_MS));
  SvTime slept = MIN(sv_now() - start, SLEEPS_REMEMBERED * BUSY_SLEEP);
  loop.usual_sleep += (slept - loop.usual_sleep) / SLEEPS_REMEMBERED;
  if (count > 0 && loop.usual_sleep < BUSY_SLEEP)
    g_usleep(GATHERING / SV_US);
  return count;
}

static void serve_descriptors(SvTime deadline) {
  struct epoll_event events[BATCH];
  loop.sleeps_until = deadline;
  g_mutex_unlock(&loop.lock);
  int count = await_events(events, deadline);
  g_mutex_lock(&loop.lock);
  loop.sleeps_until = SV_LONG_AGO;
  for (int i = 0; i < count; i++) {
    guint id = events[i].data.u64 >> 32;
    SvWatch *watch = g_hash_table_lookup(loop.by_id, GUINT_TO_POINTER(id));
    eventfd_t wakes;
    if (id == WAKE_ID)
      eventfd_read(loop.wake, &wakes);
    else if (watch)
      call(watch, (int)(events[i].data.u64 & G_MAXINT));
  }
}

static gpointer run(gpointer unused G_GNUC_UNUSED) {
  g_mutex_lock(&loop.lock);
  for (SvWatch *first; (first = earliest());) {
    serve_descriptors(MAX(first->deadline, 0));
    serve_deadlines();
  }
  g_mutex_unlock(&loop.lock);
  return NULL;
}

static void add_descriptor(guint id, int descriptor, guint32 events) {
  struct epoll_event event = {.events = events, .data.u64 = (guint64)id << 32 | descriptor};
  if (epoll_ctl(loop.epoll, EPOLL_CTL_ADD, descriptor, &event) < 0)
    epoll_ctl(loop.epoll, EPOLL_CTL_MOD, descriptor, &event);
}

static gboolean open_loop(GError **error) {
  loop.epoll = epoll_create1(EPOLL_CLOEXEC);
  loop.wake = loop.epoll < 0 ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (loop.wake < 0) {
    sv_fail(error, "Cannot watch sockets: %s.", g_strerror(errno));
    if (loop.epoll >= 0)
      close(loop.epoll);
    return FALSE;
  }
  add_descriptor(WAKE_ID, loop.wake, EPOLLIN);
  loop.by_id = g_hash_table_new(NULL, NULL);
  loop.by_deadline = g_sequence_new(NULL);
  loop.sleeps_until = SV_LONG_AGO;
  loop.usual_sleep = SLEEPS_REMEMBERED * BUSY_SLEEP;
  return TRUE;
}

static void close_loop(void) {
  eventfd_write(loop.wake, 1);
  g_thread_join(g_steal_pointer(&loop.thread));
  close(loop.wake);
  close(loop.epoll);
  g_clear_pointer(&loop.by_id, g_hash_table_unref);
  g_clear_pointer(&loop.by_deadline, g_sequence_free);
}

SvWatch *sv_watch_new(SvWatchFunc *func, void *user, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lifetime_lock);
  if (!loop.thread && !open_loop(error))
    return NULL;
  SvWatch *watch = g_new(SvWatch, 1);
  g_mutex_lock(&loop.lock);
  loop.last_id += loop.last_id == G_MAXUINT ? 2 : 1;
  *watch = (SvWatch){.id = loop.last_id, .func = func, .user = user, .deadline = SV_NEVER};
  watch->place = g_sequence_append(loop.by_deadline, watch);
  g_hash_table_insert(loop.by_id, GUINT_TO_POINTER(watch->id), watch);
  g_mutex_unlock(&loop.lock);
  if (!loop.thread)
    loop.thread = g_thread_new("securevoice-io", run, NULL);
  return watch;
}

void sv_watch_free(SvWatch *watch) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lifetime_lock);
  g_mutex_lock(&loop.lock);
  g_hash_table_remove(loop.by_id, GUINT_TO_POINTER(watch->id));
  for (loop.awaited = TRUE; loop.calling == watch;)
    g_cond_wait(&loop.call_ended, &loop.lock);
  loop.awaited = FALSE;
  g_sequence_remove(watch->place);
  gboolean last = !earliest();
  g_mutex_unlock(&loop.lock);
  g_free(watch);
  if (last)
    close_loop();
}

void sv_watch_descriptor(SvWatch *watch, int descriptor, gboolean writable) {
  add_descriptor(watch->id, descriptor, writable ? EPOLLOUT : EPOLLIN);
}

void sv_watch_set_deadline(SvWatch *watch, SvTime deadline) {
  g_mutex_lock(&loop.lock);
  if (deadline != watch->deadline)
    reschedule(watch, deadline);
  if (deadline < loop.sleeps_until) {
    loop.sleeps_until = SV_LONG_AGO;
    eventfd_write(loop.wake, 1);
  }
  g_mutex_unlock(&loop.lock);
}
