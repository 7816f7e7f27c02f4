#include "tool/service/signals.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/eventfd.h>
#include <sys/time.h>

#include "tool/command.h"
#include "tool/service/keyboard.h"

static int wake_up;
static guint source;
static void (*on_stop)(void *user);

static void force_end(int number G_GNUC_UNUSED) {
  sv_keyboard_restore();
  _exit(SV_EXIT_FAILED);
}

/* Not g_unix_signal_add(): the timer must start even if the main loop is stuck. */
static void take_signal(int number G_GNUC_UNUSED) {
  static volatile sig_atomic_t taken;
  const struct itimerval patience = {
      .it_value = {SV_SIGNAL_PATIENCE_MS / 1000, SV_SIGNAL_PATIENCE_MS % 1000 * 1000}};
  int before = errno;
  if (!taken) {
    taken = TRUE;
    setitimer(ITIMER_REAL, &patience, NULL);
    eventfd_write(wake_up, 1);
  }
  errno = before;
}

static gboolean dispatch(int file G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                         gpointer user) {
  source = 0;
  on_stop(user);
  return G_SOURCE_REMOVE;
}

static void handle(int number, void (*handler)(int)) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void sv_signals_watch(void (*stop)(void *user), void *user) {
  struct sigaction hang_up;
  on_stop = stop;
  wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  source = g_unix_fd_add(wake_up, G_IO_IN, dispatch, user);
  handle(SIGALRM, force_end);
  handle(SIGINT, take_signal);
  handle(SIGTERM, take_signal);
  /* nohup has asked for it to be ignored. */
  if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
    handle(SIGHUP, take_signal);
  handle(SIGPIPE, SIG_IGN);
}

/* The handlers stay, so that a signal still ends a process that is stuck on its way out. */
void sv_signals_unwatch(void) {
  g_clear_handle_id(&source, g_source_remove);
}
