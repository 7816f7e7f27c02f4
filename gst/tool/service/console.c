#include "tool/service/console.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/output.h"
#include "tool/service/worker.h"

#define ERASE_LINE "\r\033[K"
enum { MOST_WAITING = 1 << 20 };

static GMutex lock;
static SvWorker *output, *errors; /* one and the same where both go to one place */
static gboolean line_is_open;
static int broken; /* atomic */

static void write_out(void *user G_GNUC_UNUSED, int file, const void *data, gsize size) {
  if (sv_output_write(file, data, size) < size && file == STDOUT_FILENO && errno != EAGAIN)
    g_atomic_int_set(&broken, TRUE);
}

static void post(int file, const char *text, gboolean stays_open) {
  g_mutex_lock(&lock);
  if (output && (line_is_open || stays_open))
    sv_worker_post(output, STDOUT_FILENO, ERASE_LINE, strlen(ERASE_LINE));
  if (output)
    sv_worker_post(file == STDOUT_FILENO ? output : errors, file, text, strlen(text));
  line_is_open = stays_open;
  g_mutex_unlock(&lock);
}

static void print_error(const char *text) {
  post(STDERR_FILENO, text, FALSE);
}

void sv_console_open(void) {
  struct stat one, other;
  gboolean shared = fstat(STDOUT_FILENO, &one) == 0 && fstat(STDERR_FILENO, &other) == 0 &&
                    one.st_dev == other.st_dev && one.st_ino == other.st_ino;
  output = sv_worker_new(write_out, NULL, MOST_WAITING);
  errors = shared ? output : sv_worker_new(write_out, NULL, MOST_WAITING);
  g_set_printerr_handler(print_error);
}

void sv_console_close(gint64 deadline) {
  g_mutex_lock(&lock);
  SvWorker *first = g_steal_pointer(&output), *second = g_steal_pointer(&errors);
  g_mutex_unlock(&lock);
  gboolean finished = second == first || sv_worker_finish(second, deadline);
  if (sv_worker_finish(first, deadline) && finished)
    g_set_printerr_handler(NULL);
}

void sv_console_print(const char *line) {
  g_autofree char *text = g_strconcat(line, "\n", NULL);
  post(STDOUT_FILENO, text, FALSE);
}

/* A line that wraps cannot be written over. */
void sv_console_show_live(const char *line) {
  struct winsize size;
  g_autofree char *text = g_utf8_make_valid(line, -1);
  char *at = text;
  int room =
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : G_MAXINT;
  while (*at && (room -= 1 + g_unichar_iswide(g_utf8_get_char(at))) >= 0)
    at = g_utf8_next_char(at);
  *at = '\0';
  post(STDOUT_FILENO, text, TRUE);
}

gboolean sv_console_is_broken(void) {
  return g_atomic_int_get(&broken);
}
