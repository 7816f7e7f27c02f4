#include "tool/service/control.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/error.h"
#include "tool/json.h"
#include "tool/service/requests.h"

typedef struct {
  SvControlSocket *control;
  int socket;
  guint reader, writer;
  GString *in, *out;
  gboolean watches, broken;
} Client;

struct SvControlSocket {
  char *path;
  ino_t inode;
  int socket;
  guint acceptor;
  SvRequestFunc *func;
  void *user;
  GPtrArray *clients; /* the one that has been quiet longest comes first */
};

static void free_client(gpointer data) {
  Client *client = data;
  g_clear_handle_id(&client->reader, g_source_remove);
  g_clear_handle_id(&client->writer, g_source_remove);
  close(client->socket);
  g_string_free(client->in, TRUE);
  g_string_free(client->out, TRUE);
  g_free(client);
}

static void flush(Client *client) {
  ssize_t count = send(client->socket, client->out->str, client->out->len, MSG_NOSIGNAL);
  g_string_erase(client->out, 0, MAX(count, 0));
  client->broken |= (count < 0 && errno != EAGAIN) || client->out->len > SV_MAX_CONTROL_BACKLOG;
}

static gboolean is_finished(const Client *client) {
  return client->broken || (!client->reader && !client->watches && client->out->len == 0);
}

static gboolean on_writable(int socket G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            gpointer data) {
  Client *client = data;
  flush(client);
  if (client->out->len > 0 && !client->broken)
    return G_SOURCE_CONTINUE;
  client->writer = 0;
  if (is_finished(client))
    g_ptr_array_remove(client->control->clients, client);
  return G_SOURCE_REMOVE;
}

/* It frees no client, since a command may publish while its own client is being served. */
static void tell(Client *client, const char *line) {
  if (client->broken)
    return;
  g_string_append_c(g_string_append(client->out, line), '\n');
  flush(client);
  if (client->broken)
    shutdown(client->socket, SHUT_RDWR);
  if (client->out->len > 0 && !client->writer)
    client->writer = g_unix_fd_add(client->socket, G_IO_OUT, on_writable, client);
}

static void refuse(Client *client, const char *reason) {
  g_autoptr(GstStructure) reply =
      gst_structure_new("reply", "ok", G_TYPE_BOOLEAN, FALSE, "error", G_TYPE_STRING, reason, NULL);
  g_autofree char *line = sv_json_of(reply);
  tell(client, line);
}

static void serve(Client *client, const char *line, gsize size) {
  SvControlSocket *control = client->control;
  g_autoptr(GError) error = NULL;
  gboolean watches = FALSE;
  if (strspn(line, " \t\r") >= size)
    return;
  g_auto(GStrv) words = sv_request_parse(line, size, &error);
  g_autofree char *answer = words ? control->func(control->user, words, &watches, &error) : NULL;
  client->watches |= watches;
  if (answer)
    tell(client, answer);
  else
    refuse(client, error->message);
}

static void serve_lines(Client *client) {
  GString *in = client->in;
  for (const char *end; !client->broken && (end = memchr(in->str, '\n', in->len));) {
    serve(client, in->str, end - in->str);
    g_string_erase(in, 0, end - in->str + 1);
  }
  if (in->len > SV_MAX_CONTROL_LINE) {
    refuse(client, "A request has at most " G_STRINGIFY(SV_MAX_CONTROL_LINE) " bytes.");
    client->broken = TRUE;
  }
}

static gboolean on_readable(int socket, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
  Client *client = data;
  GPtrArray *clients = client->control->clients;
  char bytes[SV_MAX_CONTROL_LINE + 1];
  guint place;
  ssize_t count = recv(socket, bytes, sizeof bytes - client->in->len, 0);
  if (count < 0 && errno == EAGAIN)
    return G_SOURCE_CONTINUE;
  g_ptr_array_find(clients, client, &place);
  g_ptr_array_add(clients, g_ptr_array_steal_index(clients, place));
  g_string_append_len(client->in, count > 0 ? bytes : "\n", MAX(count, 1));
  serve_lines(client);
  if (count > 0 && !client->broken)
    return G_SOURCE_CONTINUE;
  client->reader = 0;
  if (is_finished(client))
    g_ptr_array_remove(clients, client);
  return G_SOURCE_REMOVE;
}

/* Clients that only sit there must not keep out one that has something to say. */
static void make_room(SvControlSocket *control) {
  guint quietest = 0;
  while (quietest < control->clients->len && ((Client *)control->clients->pdata[quietest])->watches)
    quietest++;
  quietest %= control->clients->len;
  refuse(control->clients->pdata[quietest],
         "This socket serves " G_STRINGIFY(SV_MAX_CONTROL_CLIENTS) " clients at once.");
  g_ptr_array_remove_index(control->clients, quietest);
}

static gboolean on_caller(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
  SvControlSocket *control = data;
  int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0)
    return G_SOURCE_CONTINUE;
  if (control->clients->len == SV_MAX_CONTROL_CLIENTS)
    make_room(control);
  Client *client = g_new(Client, 1);
  *client = (Client){control, socket, .in = g_string_new(NULL), .out = g_string_new(NULL)};
  client->reader = g_unix_fd_add(socket, G_IO_IN | G_IO_HUP | G_IO_ERR, on_readable, client);
  g_ptr_array_add(control->clients, client);
  return G_SOURCE_CONTINUE;
}

static int open_socket(const char *path, int flags, gboolean listens) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!path[0] ||
      g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
    errno = path[0] ? ENAMETOOLONG : ENOENT;
    return -1;
  }
  const struct sockaddr *named = (struct sockaddr *)&address;
  int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
  /* The file takes the socket's mode, so it is private from its first moment. */
  if (made < 0 || (listens ? fchmod(made, 0600) == 0 && bind(made, named, sizeof address) == 0 &&
                                 listen(made, SV_MAX_CONTROL_CLIENTS) == 0
                           : connect(made, named, sizeof address) == 0))
    return made;
  int cause = errno;
  close(made);
  errno = cause;
  return -1;
}

int sv_control_socket_connect(const char *path, int socket_flags) {
  return open_socket(path, socket_flags, FALSE);
}

static gboolean clear_way(const char *path, GError **error) {
  struct stat status;
  if (lstat(path, &status) != 0)
    return TRUE;
  if (!S_ISSOCK(status.st_mode))
    return sv_fail(error, "it is not a socket, and would be lost. Choose another name");
  int client = sv_control_socket_connect(path, SOCK_NONBLOCK);
  if (client >= 0)
    close(client);
  if (client >= 0 || errno != ECONNREFUSED)
    return sv_fail(error, "another program serves it");
  return unlink(path) == 0 || sv_fail(error, "%s", g_strerror(errno));
}

static ino_t inode_of(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

SvControlSocket *sv_control_socket_open(const char *path, SvRequestFunc *func, void *user,
                                        GError **error) {
  if (!sv_requests_can_be_read(error) || !clear_way(path, error))
    return NULL;
  int socket = open_socket(path, SOCK_NONBLOCK, TRUE);
  if (socket < 0) {
    sv_fail(error, "%s",
            errno == ENAMETOOLONG ? "a socket's path has at most 107 bytes" : g_strerror(errno));
    return NULL;
  }
  SvControlSocket *control = g_new(SvControlSocket, 1);
  *control = (SvControlSocket){g_strdup(path),
                               inode_of(path),
                               socket,
                               g_unix_fd_add(socket, G_IO_IN, on_caller, control),
                               func,
                               user,
                               g_ptr_array_new_with_free_func(free_client)};
  return control;
}

void sv_control_socket_close(SvControlSocket *control) {
  if (inode_of(control->path) == control->inode)
    unlink(control->path);
  g_source_remove(control->acceptor);
  close(control->socket);
  g_ptr_array_unref(control->clients);
  g_free(control->path);
  g_free(control);
}

void sv_control_socket_publish(SvControlSocket *control, const char *line) {
  for (guint i = 0; i < control->clients->len; i++)
    if (((Client *)control->clients->pdata[i])->watches)
      tell(control->clients->pdata[i], line);
}
