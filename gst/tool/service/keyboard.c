#include "tool/service/keyboard.h"

#include <errno.h>
#include <glib-unix.h>
#include <termios.h>
#include <unistd.h>

enum { LOOK_INTERVAL_MS = 250 };

static struct termios found;
static volatile sig_atomic_t changed;
static void (*on_press)(void *user, char key);
static guint reader, timer;
static gboolean ended;

static gboolean is_ours(void) {
  pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

void sv_keyboard_restore(void) {
  if (changed && is_ours())
    tcsetattr(STDIN_FILENO, TCSANOW, &found);
  changed = FALSE;
}

static gboolean read_keys(int file, GIOCondition condition G_GNUC_UNUSED, gpointer user) {
  char keys[64];
  gboolean ours = is_ours();
  ssize_t count = ours ? read(file, keys, sizeof keys) : 0;
  for (ssize_t i = 0; i < count; i++)
    on_press(user, keys[i]);
  if (count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN)))
    return G_SOURCE_CONTINUE;
  ended = ours;
  reader = 0;
  return G_SOURCE_REMOVE;
}

/* Again and again, since a shell sets the terminal its own way after Ctrl-Z. */
static gboolean take_terminal(gpointer user) {
  struct termios mode;
  if (ended || !is_ours() || tcgetattr(STDIN_FILENO, &mode) != 0)
    return G_SOURCE_CONTINUE;
  if (mode.c_lflag & ICANON) {
    found = mode;
    changed = TRUE;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  if (!reader)
    reader = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, read_keys, user);
  return G_SOURCE_CONTINUE;
}

gboolean sv_keyboard_open(void (*press)(void *user, char key), void *user,
                          gboolean even_from_a_pipe) {
  on_press = press;
  if (isatty(STDIN_FILENO)) {
    take_terminal(user);
    timer = g_timeout_add(LOOK_INTERVAL_MS, take_terminal, user);
  } else if (even_from_a_pipe) {
    reader =
        g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR | G_IO_NVAL, read_keys, user);
  }
  return timer || reader;
}

void sv_keyboard_close(void) {
  g_clear_handle_id(&reader, g_source_remove);
  g_clear_handle_id(&timer, g_source_remove);
  sv_keyboard_restore();
}
