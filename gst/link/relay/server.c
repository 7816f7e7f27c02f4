#include "link/relay/server.h"

#include "core/vault.h"
#include "link/outbox.h"
#include "link/relay/members.h"

#define COOKIE_PERIOD (30 * SV_SECOND)
#define SWEEP_INTERVAL (500 * SV_MS)
#define BURST (500 * SV_MS) /* of a call's rate */

enum { LEAST_REFUSED = 42 }; /* bytes in a join of any version */

struct SvRelay {
  SvRelayKeys keys;
  uint8_t cookie_key[SV_KEY_SIZE];
  const SvRandom *random;
  unsigned max_calls;
  SvMembers members;
  SvRelayStats stats;
  SvTime next_sweep;
};

SvRelay *sv_relay_new(const uint8_t key[SV_KEY_SIZE], unsigned max_calls, const SvRandom *random) {
  SvRelay *relay = sv_vault_new(SvRelay);
  *relay = (SvRelay){.random = random, .max_calls = max_calls, .next_sweep = SV_LONG_AGO};
  sv_relay_keys_init(&relay->keys, key);
  sv_random_fill(random, relay->cookie_key, sizeof relay->cookie_key);
  sv_members_init(&relay->members);
  return relay;
}

void sv_relay_free(SvRelay *relay) {
  sv_members_clear(&relay->members);
  sv_vault_free(relay);
}

static SvDatagram *headed(SvRelayType type, uint64_t id, const SvRoute *to, size_t more) {
  SvDatagram *datagram = sv_datagram_new(to, SV_RELAY_HEADER_SIZE + more);
  datagram->data[0] = type;
  sv_put64(datagram->data + 1, id);
  return datagram;
}

/* A cookie shows that this very end could be reached at `route` a moment ago. */
static void make_cookie(const SvRelay *relay, uint64_t id, const SvRoute *route, SvTime now,
                        uint8_t cookie[SV_RELAY_COOKIE_SIZE]) {
  uint8_t bytes[8 + 18 + 8];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_write64(&out, id);
  sv_address_write(&route->remote, &out);
  sv_write64(&out, (uint64_t)(now / COOKIE_PERIOD));
  sv_expand(cookie, SV_RELAY_COOKIE_SIZE, relay->cookie_key, "cookie", bytes, sizeof bytes);
}

static bool has_proved_address(const SvRelay *relay, uint64_t id, const SvRelayJoin *join,
                               const SvRoute *from, const uint8_t *present, SvTime now) {
  uint8_t earlier[SV_RELAY_COOKIE_SIZE];
  if (sv_same_secret(join->cookie, present, SV_RELAY_COOKIE_SIZE))
    return true;
  make_cookie(relay, id, from, now - COOKIE_PERIOD, earlier);
  return sv_same_secret(join->cookie, earlier, SV_RELAY_COOKIE_SIZE);
}

static SvDatagram *serve_join(SvRelay *relay, uint64_t id, const SvRelayJoin *join,
                              const SvRoute *from, SvTime now) {
  SvMember *member = sv_members_by_id(&relay->members, id);
  if (id != sv_relay_id(join->secret) || (member && join->counter <= member->counter)) {
    relay->stats.dropped++;
    return NULL;
  }
  if (join->leaving) {
    if (member)
      sv_members_remove(&relay->members, member);
    return NULL;
  }
  SvRelayStatus status = {join->counter, SV_RELAY_WANTS_COOKIE, .observed = from->remote};
  make_cookie(relay, id, from, now, status.cookie);
  if (has_proved_address(relay, id, join, from, status.cookie, now)) {
    status.verdict = sv_members_admit(&relay->members, id, join, from, now);
    status.holder_count = sv_members_holding(&relay->members, &join->sought, now, status.holders);
    relay->stats.refused += status.verdict != SV_RELAY_JOINED;
  }
  SvDatagram *reply = sv_datagram_new(from, SV_RELAY_SEALED_SIZE);
  sv_relay_seal_status(&relay->keys, relay->random, id, &status, reply->data);
  return reply;
}

static SvDatagram *take_join(SvRelay *relay, const SvRoute *from, const uint8_t *data, size_t size,
                             SvTime now) {
  SvRelayJoin join;
  uint64_t id = sv_relay_sealed_id(data);
  if (sv_relay_open_join(&relay->keys, data, size, &join)) {
    SvDatagram *reply = serve_join(relay, id, &join, from, now);
    sv_wipe(&join);
    return reply;
  }
  relay->stats.wrong_keys++;
  relay->stats.dropped++;
  SvDatagram *refusal = headed(SV_RELAY_REFUSAL, id, from, 1);
  refusal->data[SV_RELAY_HEADER_SIZE] = SV_RELAY_VERSION;
  return refusal;
}

static bool is_signed_by(const SvMember *member, const uint8_t *data, size_t size) {
  uint8_t tag[SV_RELAY_TAG_SIZE];
  crypto_shorthash(tag, data, size - sizeof tag, member->secret);
  return sv_same_secret(tag, data + size - sizeof tag, sizeof tag);
}

static bool pay(SvTime *paid_until, size_t size, SvTime now) {
  if (*paid_until > now + BURST)
    return false;
  *paid_until = MAX(*paid_until, now) + MAX(SV_SECOND / SV_RELAYED_PACKETS_PER_SECOND,
                                            (SvTime)size * 8 * SV_SECOND / SV_RELAYED_BITRATE);
  return true;
}

static SvDatagram *forward(SvRelay *relay, SvMember *from, const uint8_t *data, size_t size,
                           SvTime now) {
  const SvMember *to = sv_members_by_id(&relay->members, sv_get64(data + 1));
  from->heard = now;
  if (!to || to == from)
    return NULL;
  SvRelayedCall *call = sv_members_call(&relay->members, from, to, relay->max_calls, now);
  size -= SV_RELAY_HEADER_SIZE + SV_RELAY_TAG_SIZE;
  if (!call || !pay(&call->paid_until[from->id > to->id], size, now)) {
    *(call ? &relay->stats.over_rate : &relay->stats.refused) += 1;
    return NULL;
  }
  SvDatagram *delivery = headed(SV_RELAY_DELIVER, from->id, &to->route, size);
  memcpy(delivery->data + SV_RELAY_HEADER_SIZE, data + SV_RELAY_HEADER_SIZE, size);
  relay->stats.forwarded++;
  relay->stats.forwarded_bytes += size;
  return delivery;
}

SvDatagram *sv_relay_receive(SvRelay *relay, const SvRoute *from, const uint8_t *data, size_t size,
                             SvTime now) {
  bool sane = size > SV_RELAY_HEADER_SIZE + SV_RELAY_TAG_SIZE && size <= SV_MAX_RELAYED &&
              from->remote.port != 0;
  if (sane && data[0] == SV_RELAY_JOIN && size >= LEAST_REFUSED)
    return take_join(relay, from, data, size, now);
  if (!sane || data[0] != SV_RELAY_SEND) {
    relay->stats.dropped++;
    return NULL;
  }
  SvMember *member = sv_members_by_route(&relay->members, from);
  bool known = member && is_signed_by(member, data, size);
  SvDatagram *delivery = known ? forward(relay, member, data, size, now) : NULL;
  relay->stats.dropped += !delivery;
  return known ? delivery : headed(SV_RELAY_UNKNOWN, sv_get64(data + 1), from, 0);
}

SvTime sv_relay_tick(SvRelay *relay, SvTime now) {
  if (now >= relay->next_sweep) {
    sv_members_expire(&relay->members, now);
    relay->next_sweep = now + SWEEP_INTERVAL;
  }
  return relay->next_sweep;
}

SvRelayStats sv_relay_stats(const SvRelay *relay) {
  SvRelayStats stats = relay->stats;
  stats.ends = g_hash_table_size(relay->members.by_id);
  stats.names = g_hash_table_size(relay->members.holders);
  stats.calls = g_hash_table_size(relay->members.calls);
  return stats;
}
