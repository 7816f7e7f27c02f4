#include "link/relay/client.h"

#include "core/vault.h"
#include "link/relay/wire.h"

/* It keeps a NAT open, and is soon enough to mend a restart of the relay within 2 s. A path that
 * stands by has a beacon each second, which makes it needless. */
#define KEEPALIVE (1100 * SV_MS)
#define RETRY (400 * SV_MS)
#define EAGER_INTERVAL (250 * SV_MS)
#define LEAST_GAP (100 * SV_MS)
#define LOYALTY (2 * SV_SECOND) /* to the address of the relay that has answered */
#define PATIENCE (3 * SV_SECOND)
#define LOOKUP_INTERVAL (2 * SV_SECOND)

typedef struct {
  uint8_t uplink;
  uint64_t id;
  SvRelayJoin join;
  SvRelayStatus status; /* the latest with a verdict */
  uint64_t answered;    /* the counter of the latest of any kind */
  int address;          /* which of the relay's */
  bool urgent;          /* the relay does not know it */
  bool has_sent;        /* for a peer, since the last tick */
  SvTime heard, asked, sent, hurried;
} Membership;

struct SvRelayClient {
  SvLocal *local;
  SvNotifier *notifier;
  SvRelayKeys keys;
  char *held, *sought;
  SvAddress addresses[SV_MAX_PEER_ADDRESSES];
  int address_count;
  SvOffer own;
  Membership memberships[SV_MAX_PATHS];
  int count;
  bool eager, announced;
  SvTime deadline, next_lookup;
  SvTime silent_since, nameless_since, refused_at;
};

#define FOR_EACH_MEMBERSHIP(each, client)                                                          \
  for (typeof (&(client)->memberships[0])(each) = (client)->memberships;                           \
       (each) < (client)->memberships + (client)->count; (each)++)

SvRelayClient *sv_relay_client_new(SvLocal *local, SvNotifier *notifier,
                                   const uint8_t key[SV_KEY_SIZE], const char *held,
                                   const char *sought) {
  SvRelayClient *client = sv_vault_new(SvRelayClient);
  int uplinks = local->settings.uplink_count;
  *client = (SvRelayClient){.local = local,
                            .notifier = notifier,
                            .held = g_strdup(held),
                            .sought = g_strdup(sought),
                            .count = MAX(uplinks, 1),
                            .deadline = SV_LONG_AGO,
                            .next_lookup = SV_LONG_AGO,
                            .silent_since = SV_NEVER,
                            .nameless_since = SV_NEVER,
                            .refused_at = SV_LONG_AGO};
  sv_relay_keys_init(&client->keys, key);
  FOR_EACH_MEMBERSHIP (each, client) {
    *each = (Membership){.uplink = (uint8_t)(each - client->memberships + (uplinks > 0)),
                         .join.held = sv_relay_name(&client->keys, held),
                         .join.sought = sv_relay_name(&client->keys, sought)};
    each->heard = each->asked = each->sent = each->hurried = SV_LONG_AGO;
    sv_random_fill(local->random, each->join.secret, sizeof each->join.secret);
    each->id = sv_relay_id(each->join.secret);
  }
  return client;
}

void sv_relay_client_free(SvRelayClient *client) {
  g_free(client->held);
  g_free(client->sought);
  sv_vault_free(client);
}

static SvRoute route_to_relay(const SvRelayClient *client, const Membership *membership) {
  return (SvRoute){client->addresses[membership->address], .uplink = membership->uplink};
}

static void ask(SvRelayClient *client, Membership *membership, SvTime now) {
  if (now - membership->heard > LOYALTY && membership->join.counter > 0)
    membership->address = (membership->address + 1) % client->address_count;
  SvRoute route = route_to_relay(client, membership);
  SvDatagram *datagram =
      sv_outbox_add_datagram(&client->local->outbox, &route, SV_RELAY_SEALED_SIZE);
  membership->join.counter++;
  sv_relay_seal_join(&client->keys, client->local->random, membership->id, &membership->join,
                     datagram->data);
  membership->asked = membership->sent = now;
  membership->urgent = false;
}

void sv_relay_client_leave(SvRelayClient *client, SvTime now) {
  FOR_EACH_MEMBERSHIP (each, client) {
    each->join.leaving = true;
    if (client->address_count > 0)
      ask(client, each, now);
  }
}

static int position_of(const SvRelayClient *client, const SvAddress *address) {
  for (int i = 0; i < client->address_count; i++)
    if (sv_address_equal(&client->addresses[i], address))
      return i;
  return -1;
}

/* IPv4 comes first, since only there has this end an address that it does not know. */
void sv_relay_client_set_addresses(SvRelayClient *client, const SvAddress *addresses, int count) {
  SvAddress in_use[SV_MAX_PATHS];
  for (int i = 0; i < client->count; i++)
    in_use[i] = client->addresses[client->memberships[i].address];
  client->address_count = 0;
  for (int v4 = 1; v4 >= 0; v4--)
    for (int i = 0; i < MIN(count, SV_MAX_PEER_ADDRESSES); i++)
      if (sv_address_is_ipv4(&addresses[i]) == v4)
        client->addresses[client->address_count++] = addresses[i];
  for (int i = 0; i < client->count; i++)
    client->memberships[i].address = MAX(position_of(client, &in_use[i]), 0);
  client->deadline = SV_LONG_AGO;
}

static void offer(SvOffer *made, const SvRoute *route) {
  bool known = route->remote.port == 0;
  for (int i = 0; i < made->count; i++)
    known |= sv_route_equal(&made->routes[i], route);
  if (!known && made->count < SV_MAX_OFFERED_ADDRESSES)
    made->routes[made->count++] = *route;
}

static bool renew_offer(SvRelayClient *client) {
  SvOffer *present = &client->local->offer, made = {.version = present->version + 1};
  for (int i = 0; i < MIN(client->own.count, SV_MAX_OFFERED_ADDRESSES - client->count); i++)
    offer(&made, &client->own.routes[i]);
  FOR_EACH_MEMBERSHIP (each, client)
    offer(&made, &(SvRoute){each->status.observed, .uplink = each->uplink});
  bool same = made.count == present->count;
  for (int i = 0; same && i < made.count; i++)
    same = sv_route_equal(&made.routes[i], &present->routes[i]);
  if (!same)
    *present = made;
  return !same;
}

void sv_relay_client_set_own_addresses(SvRelayClient *client, const SvRoute *routes, int count) {
  client->own.count = MIN(count, SV_MAX_OFFERED_ADDRESSES);
  for (int i = 0; i < client->own.count; i++)
    client->own.routes[i] = routes[i];
  renew_offer(client);
}

static SvTime next_ask(const SvRelayClient *client, const Membership *membership) {
  SvTime keepalive = MIN(membership->heard, membership->sent) + KEEPALIVE;
  if (membership->urgent)
    return membership->hurried + LEAST_GAP;
  return client->eager && client->sought && membership->heard > membership->asked - RETRY
             ? membership->asked + EAGER_INTERVAL
             : MAX(keepalive, membership->asked + RETRY);
}

static void name_silence(SvRelayClient *client, SvTime now) {
  SvTime heard = SV_LONG_AGO;
  FOR_EACH_MEMBERSHIP (each, client)
    heard = MAX(heard, each->heard);
  client->silent_since = MIN(MAX(client->silent_since, heard), now);
  client->local->relay_is_silent = now - client->silent_since >= PATIENCE;
  if ((client->address_count == 0 || now - heard > LOYALTY) && now >= client->next_lookup) {
    client->next_lookup = now + LOOKUP_INTERVAL;
    sv_announce(client->notifier, SV_EVENT_LOOK_UP, 0);
  }
  if (!client->local->relay_is_silent || client->address_count == 0 ||
      now - client->refused_at < PATIENCE)
    return;
  client->announced = false;
  sv_notify(
      client->notifier, SV_NOTICE_RELAY_DOWN, now,
      "No answer from the relay at %s. It is down, or a firewall is in the way. Still trying.",
      sv_address_text(client->addresses).text);
}

void sv_relay_client_tick(SvRelayClient *client, bool eager, SvTime now) {
  if (now < client->deadline && eager == client->eager)
    return;
  client->eager = eager;
  client->deadline = now + RETRY;
  for (int i = 0; client->address_count > 0 && i < client->count; i++) {
    Membership *membership = &client->memberships[i];
    if (membership->has_sent)
      membership->sent = now;
    membership->has_sent = false;
    if (now >= next_ask(client, membership)) {
      membership->hurried = membership->urgent ? now : membership->hurried;
      ask(client, membership, now);
    }
    client->deadline = sv_earlier(client->deadline, next_ask(client, membership));
  }
  name_silence(client, now);
}

SvTime sv_relay_client_deadline(const SvRelayClient *client) {
  return client->deadline;
}

static void name_verdict(SvRelayClient *client, const SvRelayStatus *status, SvTime now) {
  SvNotifier *notifier = client->notifier;
  SvAddressText relay = sv_address_text(client->addresses);
  client->nameless_since = status->holder_count > 0 || !client->sought || !client->eager
                               ? SV_NEVER
                               : MIN(client->nameless_since, now);
  if (status->verdict == SV_RELAY_NAME_TAKEN)
    sv_notify(notifier, SV_NOTICE_RELAY_FULL, now,
              "The relay at %s has %d ends that listen as '%s' already. Set another listen-as. "
              "Still trying.",
              relay.text, SV_MAX_NAME_HOLDERS, client->held);
  else if (status->verdict != SV_RELAY_JOINED)
    sv_notify(notifier, SV_NOTICE_RELAY_FULL, now,
              "The relay at %s has no room for another %s. Still trying.", relay.text,
              status->verdict == SV_RELAY_NO_LINE ? "call" : "end");
  else if (now - PATIENCE >= client->nameless_since)
    sv_notify(notifier, SV_NOTICE_UNKNOWN_NAME, now,
              "Nobody listens as '%s' at the relay. Check peer here, and listen-as there. Still "
              "trying.",
              client->sought);
  else if (!client->announced)
    sv_notify(notifier, SV_NOTICE_RELAY_JOINED, now, "Joined the relay at %s%s%s%s.", relay.text,
              client->held ? ", as '" : "", client->held ? client->held : "",
              client->held ? "'" : "");
  client->announced |= status->verdict == SV_RELAY_JOINED;
}

static void hurry(SvRelayClient *client, Membership *membership) {
  membership->urgent = true;
  client->deadline = SV_LONG_AGO;
}

static SvFromRelay take_status(SvRelayClient *client, Membership *membership, int address,
                               const uint8_t *data, size_t size, SvTime now) {
  SvRelayStatus status, *before = &membership->status;
  if (!sv_relay_open_status(&client->keys, data, size, &status) ||
      sv_relay_sealed_id(data) != membership->id || status.counter <= membership->answered ||
      status.counter > membership->join.counter ||
      (address != membership->address && now - membership->heard <= LOYALTY))
    return SV_FROM_RELAY_DROPPED;
  bool new_cookie = memcmp(membership->join.cookie, status.cookie, sizeof status.cookie) != 0;
  memcpy(membership->join.cookie, status.cookie, sizeof status.cookie);
  membership->answered = status.counter;
  membership->address = address;
  membership->heard = now;
  if (status.verdict == SV_RELAY_WANTS_COOKIE) {
    membership->hurried = new_cookie ? SV_LONG_AGO : membership->hurried;
    hurry(client, membership);
    return SV_FROM_RELAY_HANDLED;
  }
  bool same_holders = status.holder_count == before->holder_count &&
                      memcmp(status.holders, before->holders, sizeof status.holders) == 0;
  *before = status;
  name_verdict(client, &status, now);
  return renew_offer(client) || !same_holders ? SV_FROM_RELAY_NEWS : SV_FROM_RELAY_HANDLED;
}

static void name_refusal(SvRelayClient *client, const SvRoute *from, uint8_t version, SvTime now) {
  client->refused_at = now;
  if (version == SV_RELAY_VERSION)
    sv_notify(client->notifier, SV_NOTICE_WRONG_RELAY_KEY, now,
              "The relay at %s has another key. Set relay-key-file to a copy of its key file.",
              sv_route_text(from).text);
  else
    sv_notify(client->notifier, SV_NOTICE_OTHER_VERSION, now,
              "The relay at %s speaks version %u of its protocol, and this end version %u. Upgrade "
              "the older one.",
              sv_route_text(from).text, version, SV_RELAY_VERSION);
}

static Membership *membership_by(SvRelayClient *client, int uplink) {
  FOR_EACH_MEMBERSHIP (each, client)
    if (each->uplink == uplink)
      return each;
  return NULL;
}

SvFromRelay sv_relay_client_receive(SvRelayClient *client, const SvRoute *from, const uint8_t *data,
                                    size_t size, SvRoute *origin, SvTime now) {
  Membership *membership = membership_by(client, from->uplink);
  int address = position_of(client, &from->remote);
  uint64_t id = sv_get64(data + 1);
  if (!membership || address < 0 || from->transport != SV_UDP)
    return SV_FROM_RELAY_DROPPED;
  if (data[0] == SV_RELAY_DELIVER) {
    membership->heard = now;
    *origin = (SvRoute){sv_address_relayed(id), .uplink = membership->uplink};
    return SV_FROM_RELAY_DELIVERED;
  }
  if (data[0] == SV_RELAY_STATUS)
    return take_status(client, membership, address, data, size, now);
  if (data[0] == SV_RELAY_UNKNOWN)
    hurry(client, membership);
  else if (data[0] == SV_RELAY_REFUSAL && size > SV_RELAY_HEADER_SIZE && id == membership->id)
    name_refusal(client, from, data[SV_RELAY_HEADER_SIZE], now);
  else
    return SV_FROM_RELAY_DROPPED;
  return SV_FROM_RELAY_HANDLED;
}

SvDatagram *sv_relay_client_wrap(SvRelayClient *client, SvDatagram *datagram) {
  g_autofree SvDatagram *inner = datagram;
  Membership *membership = membership_by(client, inner->to.uplink);
  if (!membership || client->address_count == 0)
    return NULL;
  SvRoute route = route_to_relay(client, membership);
  size_t signed_size = SV_RELAY_HEADER_SIZE + inner->size;
  SvDatagram *outer = sv_datagram_new(&route, signed_size + SV_RELAY_TAG_SIZE);
  outer->traffic_class = inner->traffic_class;
  outer->data[0] = SV_RELAY_SEND;
  sv_put64(outer->data + 1, sv_address_member(&inner->to.remote));
  memcpy(outer->data + SV_RELAY_HEADER_SIZE, inner->data, inner->size);
  crypto_shorthash(outer->data + signed_size, outer->data, signed_size, membership->join.secret);
  membership->has_sent = true;
  return outer;
}

static bool is_own_id(const SvRelayClient *client, uint64_t id) {
  FOR_EACH_MEMBERSHIP (each, client)
    if (each->id == id)
      return true;
  return false;
}

void sv_relay_client_targets(const SvRelayClient *client, SvTargets *targets) {
  targets->count = 0;
  FOR_EACH_MEMBERSHIP (each, client)
    for (int i = 0; i < each->status.holder_count; i++)
      if (!is_own_id(client, each->status.holders[i]))
        targets->routes[targets->count++] =
            (SvRoute){sv_address_relayed(each->status.holders[i]), .uplink = each->uplink,
                      .slot = sv_slot(SV_SLOT_RELAYED, 0, each->uplink)};
}
