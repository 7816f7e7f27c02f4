#include "net/tcp.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "link/handshake/handshake.h"

#define IDLE_LIMIT (SV_MAX_ROUND_TRIP + SV_SECOND)
/* The kernel would wait ever longer between tries, and a healed path must be found at once. */
#define RECONNECT_INTERVAL (1200 * SV_MS)
#define LISTENER_REST (200 * SV_MS)
#define STREAM (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

enum { PREFIX = 2 };

typedef struct {
  int descriptor;
  SvRoute peer;
  SvTime opened;
  gboolean connecting; /* the buffer holds the dial that waits */
  SvTime expires;
  size_t size;
  uint8_t buffer[PREFIX + SV_MAX_CONTROL];
} Connection;

struct SvTcp {
  int listener, family;
  SvWatch *watch;
  GPtrArray *connections; /* oldest first */
  SvTime listens_again;
};

static void close_connection(void *connection) {
  close(((Connection *)connection)->descriptor);
  g_free(connection);
}

static gboolean start_listening(SvTcp *tcp, const SvAddress *address, GError **error) {
  SvSockaddr local;
  socklen_t size = sv_address_to_sockaddr(address, tcp->family, &local);
  tcp->listener = socket(tcp->family, STREAM, 0);
  if (tcp->listener < 0)
    return sv_fail_to_bind(error, "TCP", address, errno);
  setsockopt(tcp->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  setsockopt(tcp->listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  if (bind(tcp->listener, &local.any, size) < 0 || listen(tcp->listener, SV_MAX_CONNECTIONS) < 0)
    return sv_fail_to_bind(error, "TCP", address, errno);
  sv_watch_descriptor(tcp->watch, tcp->listener, FALSE);
  return TRUE;
}

SvTcp *sv_tcp_new(const SvUdp *udp, gboolean listens, SvWatch *watch, GError **error) {
  SvTcp *tcp = g_new(SvTcp, 1);
  *tcp =
      (SvTcp){-1, udp->family, watch, g_ptr_array_new_with_free_func(close_connection), SV_NEVER};
  if (listens && !start_listening(tcp, &udp->bound, error))
    g_clear_pointer(&tcp, sv_tcp_free);
  return tcp;
}

void sv_tcp_free(SvTcp *tcp) {
  if (tcp->listener >= 0)
    close(tcp->listener);
  g_ptr_array_unref(tcp->connections);
  g_free(tcp);
}

static Connection *add(SvTcp *tcp, int descriptor, const SvAddress *peer, gboolean connecting,
                       SvTime now) {
  if (tcp->connections->len == SV_MAX_CONNECTIONS)
    g_ptr_array_remove_index(tcp->connections, 0);
  Connection *connection = g_new(Connection, 1);
  *connection = (Connection){.descriptor = descriptor,
                             .peer = {*peer, .transport = SV_TCP},
                             .opened = now,
                             .connecting = connecting,
                             .expires = now + IDLE_LIMIT};
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  sv_watch_descriptor(tcp->watch, descriptor, connecting);
  g_ptr_array_add(tcp->connections, connection);
  return connection;
}

static Connection *connect_to(SvTcp *tcp, const SvAddress *peer, SvTime now) {
  SvSockaddr remote;
  socklen_t size = sv_address_to_sockaddr(peer, tcp->family, &remote);
  int descriptor = socket(tcp->family, STREAM, 0);
  if (descriptor < 0)
    return NULL;
  setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  if (connect(descriptor, &remote.any, size) == 0 || errno == EINPROGRESS)
    return add(tcp, descriptor, peer, TRUE, now);
  close(descriptor);
  return NULL;
}

/* A failure only marks the connection, since sv_tcp_serve may be using it. */
static void write_frame(Connection *connection, const uint8_t *frame, size_t size) {
  if (send(connection->descriptor, frame, size, MSG_NOSIGNAL) != (ssize_t)size)
    connection->expires = SV_LONG_AGO;
}

/* The one that was heard last, or else the latest that is being made. */
static Connection *find(const SvTcp *tcp, const SvRoute *to) {
  Connection *best = NULL;
  for (guint i = 0; i < tcp->connections->len; i++) {
    Connection *connection = tcp->connections->pdata[i];
    if (sv_route_equal(&connection->peer, to) && connection->expires != SV_LONG_AGO &&
        (!best || best->connecting ||
         (!connection->connecting && connection->expires > best->expires)))
      best = connection;
  }
  return best;
}

void sv_tcp_send(SvTcp *tcp, const SvRoute *to, const uint8_t *data, size_t size, SvTime now) {
  Connection *connection = find(tcp, to);
  if (data[0] == SV_DATAGRAM_DIAL &&
      (!connection || (connection->connecting && now - connection->opened >= RECONNECT_INTERVAL)))
    connection = connect_to(tcp, &to->remote, now);
  if (!connection)
    return;
  uint8_t bytes[sizeof connection->buffer];
  SvWriter frame = sv_writer(connection->connecting ? connection->buffer : bytes, sizeof bytes);
  sv_write16(&frame, (uint16_t)size);
  sv_write_bytes(&frame, data, size);
  if (connection->connecting)
    connection->size = frame.size;
  else
    write_frame(connection, bytes, frame.size);
}

static void read_frames(Connection *connection, SvDatagramFunc *func, void *user, SvTime now) {
  ssize_t count = recv(connection->descriptor, connection->buffer + connection->size,
                       sizeof connection->buffer - connection->size, 0);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
    connection->expires = SV_LONG_AGO;
  connection->size += MAX(count, 0);
  while (connection->size >= PREFIX) {
    size_t size = sv_get16(connection->buffer);
    if (size == 0 || size > SV_MAX_CONTROL)
      connection->expires = SV_LONG_AGO;
    if (connection->expires == SV_LONG_AGO || connection->size < PREFIX + size)
      return;
    connection->expires = now + IDLE_LIMIT;
    func(user, &connection->peer, connection->buffer + PREFIX, size);
    connection->size -= PREFIX + size;
    memmove(connection->buffer, connection->buffer + PREFIX + size, connection->size);
  }
}

static void accept_caller(SvTcp *tcp, SvTime now) {
  SvSockaddr remote = {0};
  socklen_t size = sizeof remote;
  int descriptor = accept4(tcp->listener, &remote.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  SvAddress peer = sv_address_from_sockaddr(&remote.any);
  if (descriptor >= 0) {
    add(tcp, descriptor, &peer, FALSE, now);
  } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
    /* The caller stays queued, and would wake the loop for ever. A listener is never writable. */
    sv_watch_descriptor(tcp->watch, tcp->listener, TRUE);
    tcp->listens_again = now + LISTENER_REST;
  }
}

void sv_tcp_serve(SvTcp *tcp, int descriptor, SvDatagramFunc *func, void *user, SvTime now) {
  if (descriptor == tcp->listener) {
    accept_caller(tcp, now);
    return;
  }
  Connection *connection = NULL;
  for (guint i = 0; i < tcp->connections->len; i++)
    if (((Connection *)tcp->connections->pdata[i])->descriptor == descriptor)
      connection = tcp->connections->pdata[i];
  if (connection && connection->connecting) {
    connection->connecting = FALSE;
    connection->expires = now + IDLE_LIMIT;
    sv_watch_descriptor(tcp->watch, descriptor, FALSE);
    write_frame(connection, connection->buffer, connection->size);
    connection->size = 0;
  } else if (connection) {
    read_frames(connection, func, user, now);
  }
}

SvTime sv_tcp_tick(SvTcp *tcp, SvTime now) {
  if (now >= tcp->listens_again) {
    sv_watch_descriptor(tcp->watch, tcp->listener, FALSE);
    tcp->listens_again = SV_NEVER;
  }
  SvTime next = tcp->listens_again;
  for (guint i = tcp->connections->len; i-- > 0;) {
    SvTime expires = ((Connection *)tcp->connections->pdata[i])->expires;
    if (expires <= now)
      g_ptr_array_remove_index(tcp->connections, i);
    else
      next = MIN(next, expires);
  }
  return next;
}
