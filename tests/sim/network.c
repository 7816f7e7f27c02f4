#include "sim/network.h"

#define LONGEST_REPEAT (3 * SV_SECOND)

static void fill(void *dice, uint8_t *out, size_t size) {
  for (size_t i = 0; i < size; i += 4) {
    guint32 word = g_rand_int(dice);
    memcpy(out + i, &word, MIN(4, size - i));
  }
}

void sim_network_init(SimNetwork *network, guint32 seed) {
  *network = (SimNetwork){.dice = g_rand_new_with_seed(seed), .faults.delay = 10 * SV_MS};
  network->random = (SvRandom){fill, network->dice};
}

void sim_network_clear(SimNetwork *network) {
  g_queue_clear_full(&network->in_flight, g_free);
  g_rand_free(network->dice);
}

bool sim_chance(SimNetwork *network, double probability) {
  return probability > 0 && g_rand_double(network->dice) < probability;
}

int sim_pick(SimNetwork *network, int count) {
  return g_rand_int_range(network->dice, 0, count);
}

SvTime sim_between(SimNetwork *network, SvTime least, SvTime most) {
  return least == most ? least : least + (SvTime)(g_rand_double(network->dice) * (most - least));
}

SimDatagram *sim_datagram_new(const SvAddress *from, const SvAddress *to, const void *data,
                              size_t size, SvTime arrival) {
  SimDatagram *datagram = g_malloc(sizeof *datagram + size);
  *datagram = (SimDatagram){.arrival = arrival, .from = *from, .to = *to, .size = size};
  memcpy(datagram->data, data, size);
  return datagram;
}

void sim_network_inject(SimNetwork *network, SimDatagram *datagram) {
  GList *before = network->in_flight.tail;
  while (before && ((SimDatagram *)before->data)->arrival > datagram->arrival)
    before = before->prev;
  g_queue_insert_after(&network->in_flight, before, datagram);
}

static void alter(SimNetwork *network, SimDatagram *datagram) {
  size_t at = g_rand_int_range(network->dice, 0, (gint32)datagram->size);
  if (sim_chance(network, 0.3))
    datagram->size = at;
  else
    datagram->data[at] ^= 1 << g_rand_int_range(network->dice, 0, 8);
}

void sim_network_send(SimNetwork *network, const SvAddress *from, const SvAddress *to,
                      const uint8_t *data, size_t size, SvTime now) {
  const SimFaults *faults = &network->faults;
  SvTime arrival = now + faults->delay + sim_between(network, 0, faults->jitter);
  SimDatagram *datagram = sim_datagram_new(from, to, data, size, arrival);
  network->sent++;
  if ((network->filter && !network->filter(network->user, datagram)) ||
      sim_chance(network, faults->loss)) {
    g_free(datagram);
    return;
  }
  if (sim_chance(network, faults->repeats))
    sim_network_inject(
        network,
        sim_datagram_new(from, to, data, size, arrival + sim_between(network, 0, LONGEST_REPEAT)));
  if (sim_chance(network, faults->bounces))
    sim_network_inject(network, sim_datagram_new(to, from, data, size, arrival));
  if (sim_chance(network, faults->alters))
    alter(network, datagram);
  sim_network_inject(network, datagram);
}

void sim_network_drain(SimNetwork *network, SvTime latest) {
  for (GList *link = network->in_flight.head; link; link = link->next) {
    SimDatagram *datagram = link->data;
    datagram->arrival = MIN(datagram->arrival, latest);
  }
}

SvTime sim_network_next(SimNetwork *network) {
  const SimDatagram *first = g_queue_peek_head(&network->in_flight);
  return first ? first->arrival : SV_NEVER;
}
