/* The control socket: a line of JSON in, a line of JSON out, on the main loop. It never waits for
 * a client. */
#pragma once

#include <glib.h>

#define SV_MAX_CONTROL_CLIENTS 32
#define SV_MAX_CONTROL_LINE 4096         /* bytes in a request */
#define SV_MAX_CONTROL_BACKLOG (1 << 20) /* bytes that a client has not read */

typedef struct SvControlSocket SvControlSocket;

/* Gets a command and its arguments. Returns the answer's line, or NULL with a sentence in `error`.
 * It sets `*watches` if this client is to get what is published. */
typedef char *SvRequestFunc(void *user, char **words, gboolean *watches, GError **error);

/* Only this user may connect. It replaces nothing but a socket that nobody serves. An error is a
 * clause. */
SvControlSocket *sv_control_socket_open(const char *path, SvRequestFunc *func, void *user,
                                        GError **error);
void sv_control_socket_close(SvControlSocket *control);

void sv_control_socket_publish(SvControlSocket *control, const char *line);

/* A client's descriptor, or -1 with errno set. */
int sv_control_socket_connect(const char *path, int socket_flags);
