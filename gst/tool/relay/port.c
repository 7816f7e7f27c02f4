#include "tool/relay/port.h"

#include "net/io_loop.h"
#include "net/udp.h"

struct SvRelayPort {
  const SvNetSettings *settings;
  SvUdp udp;
  SvWatch *watch;
  GMutex lock; /* guards all below */
  SvRelay *relay;
  gboolean served;
};

typedef struct {
  SvRelay *relay;
  SvTime now;
  SvDatagram *replies[SV_UDP_BATCH];
  int count;
} Batch;

static void on_datagram(void *user, const SvRoute *from, const uint8_t *data, size_t size) {
  Batch *batch = user;
  SvDatagram *reply = sv_relay_receive(batch->relay, from, data, size, batch->now);
  if (reply)
    batch->replies[batch->count++] = reply;
}

static void keep_house(SvRelayPort *port, SvTime now) {
  if (sv_udp_may_change(&port->udp) && sv_udp_follow(&port->udp, port->settings, NULL))
    sv_watch_descriptor(port->watch, port->udp.descriptor, FALSE);
  sv_watch_set_deadline(port->watch, sv_relay_tick(port->relay, now));
}

static void on_io(void *user, int descriptor) {
  SvRelayPort *port = user;
  Batch batch = {port->relay, .now = sv_now()};
  int unheeded;
  g_mutex_lock(&port->lock);
  port->served = TRUE;
  if (descriptor < 0)
    keep_house(port, batch.now);
  else
    sv_udp_receive(&port->udp, on_datagram, &batch);
  g_mutex_unlock(&port->lock);
  sv_udp_send(&port->udp, (const SvDatagram *const *)batch.replies, batch.count, &unheeded);
  for (int i = 0; i < batch.count; i++)
    g_free(batch.replies[i]);
}

SvRelayPort *sv_relay_port_open(const SvNetSettings *settings, const uint8_t key[SV_KEY_SIZE],
                                unsigned max_calls, GError **error) {
  g_autoptr(SvRelayPort) port = g_new0(SvRelayPort, 1);
  g_mutex_init(&port->lock);
  port->settings = settings;
  port->relay = sv_relay_new(key, max_calls, &sv_system_random);
  if (!sv_udp_open(&port->udp, settings, 0, NULL, error) ||
      !(port->watch = sv_watch_new(on_io, port, error)))
    return NULL;
  if (port->udp.descriptor >= 0)
    sv_watch_descriptor(port->watch, port->udp.descriptor, FALSE);
  sv_watch_set_deadline(port->watch, SV_LONG_AGO);
  return g_steal_pointer(&port);
}

void sv_relay_port_close(SvRelayPort *port) {
  if (port->watch)
    sv_watch_free(port->watch);
  sv_udp_close(&port->udp);
  sv_relay_free(port->relay);
  g_mutex_clear(&port->lock);
  g_free(port);
}

SvRelayStats sv_relay_port_stats(SvRelayPort *port) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&port->lock);
  return sv_relay_stats(port->relay);
}

gboolean sv_relay_port_is_served(SvRelayPort *port) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&port->lock);
  gboolean served = port->served;
  port->served = FALSE;
  return served;
}
