/* All that one endpoint sends and receives by: a UDP socket, or one for each of its interfaces; TCP
 * for handshakes; and the look-ups of names. Nothing here is thread-safe. */
#pragma once

#include "link/endpoint/endpoint.h"
#include "net/destinations.h"
#include "net/tcp.h"

typedef struct {
  const SvNetSettings *settings;
  SvWatch *watch;
  SvUdp sockets[SV_MAX_PATHS];
  int socket_count, uplinks;
  gboolean has_worked[SV_MAX_PATHS], is_missed[SV_MAX_PATHS];
  SvTcp *tcp;
  SvDestinations destinations;
  SvTime failing_since; /* when sending last worked, if it has failed since */
  SvTime next_check, next_survey, next_lookup;
} SvTransports;

#define SV_TRANSPORTS_CLOSED ((SvTransports){.failing_since = SV_NEVER})

/* Fills in the uplinks of `link`. `settings` must outlive them, and `on_lookup` is called on a
 * thread of its own. Closing is needed even after a failure. */
gboolean sv_transports_open(SvTransports *transports, const SvNetSettings *settings,
                            SvLinkSettings *link, SvWatch *watch, SvLookupFunc *on_lookup,
                            void *user, GError **error);
/* Returns the destinations, to be cleared once no lock is held that `on_lookup` takes. */
SvDestinations sv_transports_close(SvTransports *transports);

/* Tells the endpoint where to dial, and starts to receive. */
void sv_transports_start(SvTransports *transports, SvEndpoint *endpoint,
                         const uint8_t relay_key[SV_KEY_SIZE], SvTime now);
/* For `on_lookup`. */
void sv_transports_take_lookup(SvTransports *transports, SvEndpoint *endpoint,
                               const SvLookupResult *result, SvTime now);
guint sv_transports_port(const SvTransports *transports);

/* Sends up to SV_UDP_BATCH. One address of several may be out of reach, so only a failure that has
 * lasted is returned: as an errno, with the route in `failed`. */
int sv_transports_send(SvTransports *transports, SvDatagram *const *datagrams, int count,
                       SvRoute *failed, SvTime now);
/* For what the watch has reported. Only for the I/O thread. */
void sv_transports_serve(SvTransports *transports, int descriptor, SvDatagramFunc *func, void *user,
                         SvTime now);
/* Follows interfaces, names and this machine's addresses as they change. */
SvTime sv_transports_tick(SvTransports *transports, SvEndpoint *endpoint, SvTime now);
