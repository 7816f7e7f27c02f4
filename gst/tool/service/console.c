#include "tool/service/console.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/output.h"
#include "tool/service/worker.h"

#define ERASE_LINE "\r\033[K"
#define ERASE_LINE_ABOVE "\033[A\033[K"
enum { MOST_WAITING = 1 << 20 };

static GMutex lock;
static SvWorker *output, *errors; /* one and the same where both go to one place */
static int live_rows;             /* on the screen now */
static int broken;                /* atomic */

static void write_out(void *user G_GNUC_UNUSED, int file, const void *data, gsize size) {
  if (sv_output_write(file, data, size) < size && file == STDOUT_FILENO && errno != EAGAIN)
    g_atomic_int_set(&broken, TRUE);
}

static void post(int file, const char *text, int rows) {
  g_autoptr(GString) eraser = g_string_new(ERASE_LINE);
  g_mutex_lock(&lock);
  for (int row = 1; row < live_rows; row++)
    g_string_append(eraser, ERASE_LINE_ABOVE);
  if (output && (live_rows > 0 || rows > 0))
    sv_worker_post(output, STDOUT_FILENO, eraser->str, eraser->len);
  if (output)
    sv_worker_post(file == STDOUT_FILENO ? output : errors, file, text, strlen(text));
  live_rows = rows;
  g_mutex_unlock(&lock);
}

static void print_error(const char *text) {
  post(STDERR_FILENO, text, 0);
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
  post(STDOUT_FILENO, text, 0);
}

static void cut_to(char *row, int columns) {
  while (*row && (columns -= 1 + g_unichar_iswide(g_utf8_get_char(row))) >= 0)
    row = g_utf8_next_char(row);
  *row = '\0';
}

/* What wraps or scrolls cannot be written over. */
void sv_console_show_live(const char *lines) {
  struct winsize size = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  g_autofree char *valid = g_utf8_make_valid(lines, -1);
  g_auto(GStrv) rows = g_strsplit(valid, "\n", -1);
  g_autoptr(GString) text = g_string_new(NULL);
  int count = 0;
  for (; rows[count] && (size.ws_row == 0 || count < MAX(size.ws_row - 1, 1)); count++) {
    cut_to(rows[count], size.ws_col > 1 ? size.ws_col - 1 : G_MAXINT);
    g_string_append_printf(text, "%s%s", count > 0 ? "\n" : "", rows[count]);
  }
  post(STDOUT_FILENO, text->str, count);
}

gboolean sv_console_is_broken(void) {
  return g_atomic_int_get(&broken);
}
