#include "tool/service/notify.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FEEDS_PER_TIMEOUT = 4, LEAST_INTERVAL_MS = 50, LONGEST_INTERVAL_MS = 1000 };

void sv_notify_systemd(const char *message) {
  const char *path = g_getenv("NOTIFY_SOCKET");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!path ||
      g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
    return;
  if (path[0] == '@')
    address.sun_path[0] = '\0';
  int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (sender < 0)
    return;
  sendto(sender, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
         offsetof(struct sockaddr_un, sun_path) + strlen(path));
  close(sender);
}

guint sv_watchdog_interval(void) {
  const char *timeout = g_getenv("WATCHDOG_USEC"), *owner = g_getenv("WATCHDOG_PID");
  if (!timeout || (owner && g_ascii_strtoll(owner, NULL, 10) != getpid()))
    return 0;
  guint64 interval = g_ascii_strtoull(timeout, NULL, 10) / 1000 / FEEDS_PER_TIMEOUT;
  return CLAMP(interval, LEAST_INTERVAL_MS, LONGEST_INTERVAL_MS);
}
