/* All that one endpoint sends and receives by: its UDP socket, TCP for handshakes, and the look-up
 * of its peer's name. Nothing here is thread-safe. */
#pragma once

#include "net/lookup.h"
#include "net/tcp.h"

typedef struct {
  SvUdp udp;
  SvTcp *tcp;
  SvLookup *lookup;     /* NULL without a peer */
  SvTime failing_since; /* when sending last worked, if it has failed since */
} SvTransports;

#define SV_TRANSPORTS_CLOSED ((SvTransports){.udp.descriptor = -1, .failing_since = SV_NEVER})

/* `on_lookup` is called on a thread of its own. Closing is needed even after a failure. */
gboolean sv_transports_open(SvTransports *transports, const SvNetSettings *settings, SvWatch *watch,
                            SvLookupFunc *on_lookup, void *user, GError **error);
/* Leaves the look-up, which is freed once no lock is held that `on_lookup` takes. */
void sv_transports_close(SvTransports *transports);

/* Sends up to SV_UDP_BATCH. One address of several may be out of reach, so only a failure that has
 * lasted is returned: as an errno, with the route in `failed`. */
int sv_transports_send(SvTransports *transports, SvDatagram *const *datagrams, int count,
                       SvRoute *failed, SvTime now);
/* For what the watch has reported. Only for the I/O thread. */
void sv_transports_serve(SvTransports *transports, int descriptor, SvDatagramFunc *func, void *user,
                         SvTime now);
SvTime sv_transports_tick(SvTransports *transports, SvTime now);
