#include "unit/link/trial/wire.h"

typedef struct {
  SvDatagram *datagram;
  int sent_ms, due_ms;
  double bits_left;
} Flight;

struct Wire {
  const Path *path;
  Carried *seconds;
  GRand *bursts, *chance;
  bool in_burst;
  GQueue waiting, flying;
  double held_bytes;
};

Wire *wire_new(const Path *path, guint32 seed, int direction, Carried *seconds) {
  Wire *wire = g_new(Wire, 1);
  *wire = (Wire){.path = path,
                 .seconds = seconds,
                 .bursts = g_rand_new_with_seed(seed),
                 .chance = g_rand_new_with_seed(~seed - direction)};
  return wire;
}

static void free_flight(void *flight) {
  g_free(((Flight *)flight)->datagram);
  g_free(flight);
}

void wire_free(Wire *wire) {
  g_queue_clear_full(&wire->waiting, free_flight);
  g_queue_clear_full(&wire->flying, free_flight);
  g_rand_free(wire->bursts);
  g_rand_free(wire->chance);
  g_free(wire);
}

static int rate_at(const Path *path, int now) {
  return now >= path->narrow_from_ms && now < path->narrow_until_ms ? path->narrow_rate
                                                                    : path->rate;
}

static bool loses(Wire *wire, int now) {
  const Path *path = wire->path;
  if (now < path->loss_from_ms || (path->loss_until_ms && now >= path->loss_until_ms))
    return false;
  return path->burst_ms ? wire->in_burst : g_rand_double(wire->chance) < path->loss;
}

/* Negative if it is lost. While a traced queue drains, a later datagram waits less. */
static double delay_at(Wire *wire, int now) {
  const Path *path = wire->path;
  if (!path->trace)
    return path->one_way_ms + g_rand_int_range(wire->chance, 0, path->jitter_ms + 1) +
           (now >= path->narrow_from_ms ? path->detour_ms : 0);
  const float *slot = &path->trace[MIN(now / WIRE_SLOT_MS, path->trace_slots - 2)];
  return slot[0] < 0 || slot[1] < 0 ? slot[0]
                                    : MAX(MIN(slot[0], slot[1]), slot[0] - now % WIRE_SLOT_MS);
}

static void fly(Wire *wire, Flight *flight, int now) {
  double delay = delay_at(wire, now);
  if (delay < 0 || loses(wire, now)) {
    free_flight(flight);
    return;
  }
  flight->due_ms = now + (int)(delay + 0.5);
  GList *before = wire->flying.tail;
  while (before && ((Flight *)before->data)->due_ms > flight->due_ms)
    before = before->prev;
  g_queue_insert_after(&wire->flying, before, flight);
}

void wire_send(Wire *wire, SvDatagram *datagram, int now) {
  const Path *path = wire->path;
  Carried *second = &wire->seconds[now / 1000];
  int size = (int)datagram->size + SV_UDP_OVERHEAD;
  Flight *flight = g_memdup2(&(Flight){datagram, now, 0, 8.0 * size}, sizeof *flight);
  bool limited = rate_at(path, now) > 0 || wire->waiting.length > 0;
  second->datagrams++;
  second->bytes += size;
  if (limited && wire->held_bytes + size > path->buffer_bytes) {
    second->overflowed++;
    free_flight(flight);
    return;
  }
  wire->held_bytes += limited ? size : 0;
  if (limited && !path->polices)
    g_queue_push_tail(&wire->waiting, flight);
  else
    fly(wire, flight, now);
}

static void serve(Wire *wire, double bits, int now) {
  for (Flight *flight; bits > 0 && (flight = g_queue_peek_head(&wire->waiting));) {
    int size = (int)flight->datagram->size + SV_UDP_OVERHEAD;
    Carried *second = &wire->seconds[flight->sent_ms / 1000];
    int wait = flight->bits_left == 8.0 * size ? now - flight->sent_ms : 0;
    second->longest_queue_ms = MAX(second->longest_queue_ms, wait);
    second->long_waits += wait >= 100;
    flight->bits_left -= bits;
    bits = -flight->bits_left;
    if (bits < 0)
      return;
    wire->held_bytes -= size;
    fly(wire, g_queue_pop_head(&wire->waiting), now);
  }
}

void wire_step(Wire *wire, int now) {
  const Path *path = wire->path;
  double bits = rate_at(path, now) > 0 ? rate_at(path, now) / 1000.0 : G_MAXINT;
  if (path->burst_ms && now % WIRE_SLOT_MS == 0) {
    double ending = (double)WIRE_SLOT_MS / path->burst_ms;
    wire->in_burst = g_rand_double(wire->bursts) <
                     (wire->in_burst ? 1 - ending : ending * path->loss / (1 - path->loss));
  }
  if (path->polices)
    wire->held_bytes = MAX(wire->held_bytes - bits / 8, 0);
  else
    serve(wire, bits, now);
}

SvDatagram *wire_receive(Wire *wire, int now) {
  const Flight *next = g_queue_peek_head(&wire->flying);
  if (!next || next->due_ms > now)
    return NULL;
  g_autofree Flight *flight = g_queue_pop_head(&wire->flying);
  return flight->datagram;
}
