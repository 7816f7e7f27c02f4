#include "net/transports.h"

#include <unistd.h>

static gboolean open_peer(SvTransports *transports, const SvNetSettings *settings,
                          SvLookupFunc *on_lookup, void *user, GError **error) {
  const SvUdp *udp = &transports->udp;
  gboolean both = udp->family == AF_INET6 && sodium_is_zero(udp->bound.ip, sizeof udp->bound.ip);
  transports->lookup =
      sv_lookup_new(settings->peer, both ? AF_UNSPEC : udp->family, on_lookup, user, error);
  const SvAddress *literal = transports->lookup ? sv_lookup_literal(transports->lookup) : NULL;
  if (literal && sv_address_is_multicast(literal) && !settings->broadcast)
    return sv_fail(error, "peer %s is a multicast group, which needs broadcast=true.",
                   settings->peer);
  return transports->lookup != NULL;
}

gboolean sv_transports_open(SvTransports *transports, const SvNetSettings *settings, SvWatch *watch,
                            SvLookupFunc *on_lookup, void *user, GError **error) {
  *transports = SV_TRANSPORTS_CLOSED;
  return sv_udp_open(&transports->udp, settings, error) &&
         (!settings->peer || open_peer(transports, settings, on_lookup, user, error)) &&
         (!settings->tcp ||
          (transports->tcp = sv_tcp_new(&transports->udp, settings->port != 0, watch, error)));
}

void sv_transports_close(SvTransports *transports) {
  g_clear_pointer(&transports->tcp, sv_tcp_free);
  sv_udp_close(&transports->udp);
}

int sv_transports_send(SvTransports *transports, SvDatagram *const *datagrams, int count,
                       SvRoute *failed, SvTime now) {
  const SvDatagram *over_udp[SV_UDP_BATCH];
  int waiting = 0, number = 0;
  for (int i = 0; i < count; i++)
    if (datagrams[i]->to.transport == SV_TCP)
      sv_tcp_send(transports->tcp, &datagrams[i]->to, datagrams[i]->data, datagrams[i]->size, now);
    else
      over_udp[waiting++] = datagrams[i];
  if (waiting == 0)
    return 0;
  if (sv_udp_send(&transports->udp, over_udp, waiting, &number) > 0)
    transports->failing_since = SV_NEVER;
  else
    transports->failing_since = MIN(transports->failing_since, now);
  *failed = over_udp[waiting - 1]->to;
  return now - SV_SECOND > transports->failing_since ? number : 0;
}

void sv_transports_serve(SvTransports *transports, int descriptor, SvDatagramFunc *func, void *user,
                         SvTime now) {
  if (descriptor == transports->udp.descriptor)
    sv_udp_receive(&transports->udp, func, user);
  else if (descriptor >= 0 && transports->tcp)
    sv_tcp_serve(transports->tcp, descriptor, func, user, now);
}

SvTime sv_transports_tick(SvTransports *transports, SvTime now) {
  return transports->tcp ? sv_tcp_tick(transports->tcp, now) : SV_NEVER;
}
