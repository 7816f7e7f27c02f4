#include "elements/station/file_watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define SETTLING_TIME (1000 * G_TIME_SPAN_MILLISECOND)
/* A program that never closes the file must not put off its changes for ever. */
#define LONGEST_WRITE (30 * G_TIME_SPAN_SECOND)

typedef struct {
  dev_t device;
  ino_t inode;
  off_t size;
  struct timespec changed;
} Version;

struct SvFileWatch {
  char *path;
  size_t limit;
  SvFileFunc *func;
  void *user;
  Version version;
  gint64 changed_at; /* 0 once it has settled */
  int inotify_watch;
  gboolean seen, being_written;
};

static GMutex lifetime_lock; /* held while the thread starts or stops */

static struct {
  GMutex lock; /* held while it looks */
  GCond emptied;
  GThread *thread;
  GList *watches;
  int inotify;
} watcher;

/* Changes are found by looking, which works on every file system. inotify only adds whether the
 * writer has closed the file yet. */
static void note_writers(void) {
  struct inotify_event events[64];
  for (ssize_t size; (size = read(watcher.inotify, events, sizeof events)) > 0;)
    for (size_t i = 0; i < size / sizeof *events; i++)
      for (GList *link = watcher.watches; link; link = link->next) {
        SvFileWatch *watch = link->data;
        if (watch->inotify_watch == events[i].wd)
          watch->being_written = events[i].mask == IN_MODIFY;
      }
}

static Version version_of(const char *path) {
  struct stat status;
  if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
    return (Version){0};
  return (Version){status.st_dev, status.st_ino, status.st_size, status.st_ctim};
}

static gboolean is_same(Version a, Version b) {
  return a.device == b.device && a.inode == b.inode && a.size == b.size &&
         a.changed.tv_sec == b.changed.tv_sec && a.changed.tv_nsec == b.changed.tv_nsec;
}

static void report(SvFileWatch *watch, gboolean settled) {
  g_autoptr(GError) error = NULL;
  g_autoptr(SvText) bytes = NULL;
  /* Opening a pipe would wait for ever. */
  if (watch->version.inode == 0)
    sv_fail(&error, "it is no longer there, or no longer a file");
  else
    bytes = sv_text_read_file(watch->path, watch->limit, NULL, &error);
  if (settled && !is_same(version_of(watch->path), watch->version))
    return;
  /* What kept it from being read, such as a lack of descriptors, may pass without a change. */
  if (settled)
    watch->changed_at = bytes ? 0 : g_get_monotonic_time();
  watch->func(watch->user, bytes, error, settled);
}

static void look(gpointer data, gpointer unused G_GNUC_UNUSED) {
  SvFileWatch *watch = data;
  Version version = version_of(watch->path);
  gint64 now = g_get_monotonic_time();
  if (!watch->seen || version.inode != watch->version.inode) {
    watch->inotify_watch =
        inotify_add_watch(watcher.inotify, watch->path, IN_MODIFY | IN_CLOSE_WRITE);
    watch->being_written = FALSE;
  }
  if (!watch->seen || !is_same(version, watch->version)) {
    watch->seen = TRUE;
    watch->version = version;
    watch->changed_at = now;
    report(watch, FALSE);
  } else if (watch->changed_at != 0 &&
             now - watch->changed_at >= (watch->being_written ? LONGEST_WRITE : SETTLING_TIME)) {
    report(watch, TRUE);
  }
}

static gpointer run(gpointer unused G_GNUC_UNUSED) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher.lock);
  watcher.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  while (watcher.watches) {
    note_writers();
    g_list_foreach(watcher.watches, look, NULL);
    g_cond_wait_until(&watcher.emptied, &watcher.lock, g_get_monotonic_time() + LOOK_INTERVAL);
  }
  close(watcher.inotify);
  return NULL;
}

SvFileWatch *sv_file_watch_new(const char *path, size_t limit, SvFileFunc *func, void *user) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lifetime_lock);
  SvFileWatch *watch = g_new(SvFileWatch, 1);
  /* The process may change its folder later. */
  *watch =
      (SvFileWatch){g_canonicalize_filename(path, NULL), limit, func, user, .inotify_watch = -1};
  g_mutex_lock(&watcher.lock);
  watcher.watches = g_list_prepend(watcher.watches, watch);
  g_mutex_unlock(&watcher.lock);
  if (!watcher.thread)
    watcher.thread = g_thread_new("securevoice-file", run, NULL);
  return watch;
}

void sv_file_watch_free(SvFileWatch *watch) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lifetime_lock);
  g_mutex_lock(&watcher.lock);
  gboolean last = !(watcher.watches = g_list_remove(watcher.watches, watch));
  g_cond_signal(&watcher.emptied);
  g_mutex_unlock(&watcher.lock);
  if (last)
    g_thread_join(g_steal_pointer(&watcher.thread));
  g_free(watch->path);
  g_free(watch);
}
