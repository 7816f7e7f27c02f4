/* Datagrams in flight on virtual time, and the seeded faults that befall them. */
#pragma once

#include <glib.h>

#include "core/secret.h"
#include "core/units.h"
#include "link/path/address.h"

typedef struct {
  SvTime arrival;
  SvAddress from, to;
  bool inside; /* it has come down its receiver's uplink */
  size_t size;
  uint8_t data[];
} SimDatagram;

typedef struct {
  SvTime delay, jitter; /* one way; jitter reorders */
  double loss, repeats, alters, bounces;
} SimFaults;

typedef struct {
  GRand *dice;
  SvRandom random; /* from the same dice, so that a seed repeats a whole run */
  SimFaults faults;
  /* Optional: sees each datagram as it is sent, and returns whether it may go on. */
  bool (*filter)(void *user, const SimDatagram *datagram);
  void *user;
  GQueue in_flight; /* by arrival */
  uint64_t sent;
} SimNetwork;

void sim_network_init(SimNetwork *network, guint32 seed);
void sim_network_clear(SimNetwork *network);
bool sim_chance(SimNetwork *network, double probability);
int sim_pick(SimNetwork *network, int count);
SvTime sim_between(SimNetwork *network, SvTime least, SvTime most);

SimDatagram *sim_datagram_new(const SvAddress *from, const SvAddress *to, const void *data,
                              size_t size, SvTime arrival);
void sim_network_send(SimNetwork *network, const SvAddress *from, const SvAddress *to,
                      const uint8_t *data, size_t size, SvTime now);
/* Takes over a datagram, which arrives at its time whatever the faults are. */
void sim_network_inject(SimNetwork *network, SimDatagram *datagram);
/* Whatever is still held up arrives by `latest`. */
void sim_network_drain(SimNetwork *network, SvTime latest);
SvTime sim_network_next(SimNetwork *network);
