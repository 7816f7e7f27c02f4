/* The relay: it forwards datagrams between ends that hold its key. Like an endpoint, it takes
 * datagrams and the time, gives datagrams and a deadline, and is not thread-safe. */
#pragma once

#include "core/secret.h"
#include "link/events.h"

typedef struct SvRelay SvRelay;

typedef struct {
  unsigned ends, names, calls;
  uint64_t forwarded, forwarded_bytes;
  uint64_t wrong_keys, refused; /* joins; and joins or datagrams for which there was no room */
  uint64_t over_rate, dropped;  /* datagrams; `dropped` counts all that were not served */
} SvRelayStats;

/* `random` must outlive it. */
SvRelay *sv_relay_new(const uint8_t key[SV_KEY_SIZE], unsigned max_calls, const SvRandom *random);
void sv_relay_free(SvRelay *relay);

/* Returns the one datagram that this one causes, or NULL. Free it with g_free. */
SvDatagram *sv_relay_receive(SvRelay *relay, const SvRoute *from, const uint8_t *data, size_t size,
                             SvTime now);
/* Returns when it wants the next. */
SvTime sv_relay_tick(SvRelay *relay, SvTime now);
SvRelayStats sv_relay_stats(const SvRelay *relay);
