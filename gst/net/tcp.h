/* Handshake datagrams over TCP, each after its size in two bytes. A connection that carries nothing
 * for a while is closed, so none outlives its handshake for long. */
#pragma once

#include "net/io_loop.h"
#include "net/udp.h"

typedef struct SvTcp SvTcp;

/* With `listens`, on the address and port of `udp`. */
SvTcp *sv_tcp_new(const SvUdp *udp, gboolean listens, SvWatch *watch, GError **error);
void sv_tcp_free(SvTcp *tcp);

/* Only a dial opens a connection. What cannot be sent at once is lost, like a datagram. */
void sv_tcp_send(SvTcp *tcp, const SvRoute *to, const uint8_t *data, size_t size, SvTime now);
void sv_tcp_serve(SvTcp *tcp, int descriptor, SvDatagramFunc *func, void *user, SvTime now);
SvTime sv_tcp_tick(SvTcp *tcp, SvTime now);
