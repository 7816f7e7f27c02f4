/* Aldini, Roccetti and Gorrieri's BoAT, section 3.1. The receiver's clock is set by the probe of a
 * sync round and put back by the round trip, so it lags the sender's by
 * delta = (the probe's one-way time) + (the round trip). */
#include <glib.h>

#include "playout/estimator.h"

/* On a LAN the round trip is shorter than the hosts' own scheduling noise. */
#define LEAST_ROUND_TRIP (20 * SV_MS)
#define ROUND_TRIP_BEFORE_SYNC (100 * SV_MS)

static SvTime observe(void *state G_GNUC_UNUSED, const SvObservation *packet,
                      const SvPlayoutSettings *settings G_GNUC_UNUSED) {
  if (packet->round_trip < 0)
    return ROUND_TRIP_BEFORE_SYNC;
  return packet->sync_transit + MAX(packet->round_trip, LEAST_ROUND_TRIP) - packet->floor;
}

/* Table 3 discards a packet that is more than delta early. The receiver knows of the probe's
 * one-way time only that it is at most the round trip. */
static SvTime earliest(SvTime sync_transit, SvTime round_trip) {
  return sync_transit - MAX(round_trip, LEAST_ROUND_TRIP);
}

const SvEstimator sv_boat_estimator = {
    .name = "boat",
    .description = "BoAT: one round trip after the sync probe, changed only in silence",
    .only_in_silence = true,
    .observe = observe,
    .earliest = earliest,
};
