#include "core/vault.h"
#include "link/endpoint/endpoint-private.h"
#include "link/handshake/refusals.h"
#include "link/keying/callee.h"
#include "link/relay/wire.h"

#define LEAST_MEDIA_BYTE 0x40

SvEndpoint *sv_endpoint_new(const SvLinkSettings *settings, SvCredentials *credentials,
                            const SvRandom *random) {
  SvEndpoint *endpoint = sv_vault_new(SvEndpoint);
  SvLocal *local = &endpoint->local;
  *local = (SvLocal){.settings = *settings,
                     .credentials = credentials,
                     .random = random,
                     .guesses = sv_budget(SV_GUESS_BURST, SV_GUESS_INTERVAL),
                     .schedule = g_sequence_new(NULL)};
  local->quantum_peers =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  sv_random_fill(random, local->instance, SV_INSTANCE_SIZE);
  sv_roster_init(&endpoint->roster);
  sv_guests_init(&endpoint->guests, local);
  SvPeer *line = endpoint->line = settings->max_peers == 0 ? sv_peer_new(local) : NULL;
  sv_notifier_init(&endpoint->notifier, &local->outbox, NULL, line ? &line->status : NULL);
  sv_answerer_init(&endpoint->answerer, local, &endpoint->notifier);
  return endpoint;
}

static guint peer_count(const SvEndpoint *endpoint) {
  return endpoint->line ? 1 : endpoint->roster.peers->len;
}

static SvPeer *peer_at(const SvEndpoint *endpoint, guint position) {
  return endpoint->line ? endpoint->line : endpoint->roster.peers->pdata[position];
}

void sv_endpoint_close(SvEndpoint *endpoint, SvTime now) {
  for (guint i = 0; i < peer_count(endpoint); i++)
    if (peer_at(endpoint, i)->session)
      sv_session_say_bye(peer_at(endpoint, i)->session, SV_NO_CAUSE, now);
  sv_guests_say_bye(&endpoint->guests, now);
  if (endpoint->relay)
    sv_relay_client_leave(endpoint->relay, now);
}

void sv_endpoint_free(SvEndpoint *endpoint) {
  g_clear_pointer(&endpoint->line, sv_peer_free);
  sv_roster_clear(&endpoint->roster);
  sv_guests_clear(&endpoint->guests);
  sv_strangers_clear(&endpoint->answerer.strangers, NULL, true);
  for (SvEvent *event; (event = sv_endpoint_next_event(endpoint));)
    sv_event_free(event);
  for (SvDatagram *datagram; (datagram = sv_endpoint_next_datagram(endpoint));)
    g_free(datagram);
  g_clear_pointer(&endpoint->relay, sv_relay_client_free);
  g_sequence_free(endpoint->local.schedule);
  g_hash_table_unref(endpoint->local.quantum_peers);
  sv_vault_free(endpoint);
}

static bool take_handshake(SvEndpoint *endpoint, const SvHeader *header, SvReader *body,
                           const SvRoute *from, SvTime now) {
  SvPeer *line = endpoint->line;
  if (line && (line->listener || line->broadcaster))
    return line->listener && sv_listener_take(line->listener, header, body, from, now);
  if (header->type == SV_DATAGRAM_DIAL)
    return sv_endpoint_take_dial(endpoint, header, body, from, now);
  if (header->type == SV_DATAGRAM_CONFIRM)
    return sv_endpoint_take_confirm(endpoint, header, body, from, now);
  if (header->type == SV_DATAGRAM_ANNOUNCE && !sv_header_matches(&endpoint->local, header))
    sv_name_mismatch(&endpoint->local, &endpoint->notifier, header, from, now);
  return (line && sv_peer_take_reply(line, header, body, from, now)) ||
         (header->type == SV_DATAGRAM_REFUSAL &&
          sv_answerer_take_refusal(&endpoint->answerer, header, body, from, now));
}

/* What is sealed names no session. A line takes it from anywhere, and a hub goes by its route. */
static bool take_sealed(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data, size_t size,
                        SvTime now) {
  SvPeer *peer = endpoint->line ? endpoint->line : sv_roster_by_route(&endpoint->roster, from);
  SvPaths *paths = peer && peer->session ? &peer->session->paths : NULL;
  bool several = paths && sv_paths_have_beacons(paths), taken, opened = true;
  SvSighting sighting = several ? sv_paths_sight(paths, from, data, size, now) : (SvSighting){0};
  if (sighting.is_copy)
    taken = true;
  else if (data[0] != SV_CONTROL_BYTE)
    taken = peer && sv_peer_take_media(peer, data, size,
                                       (SvArrival){now, .path = (uint8_t)MAX(sighting.path, 0)});
  else if (endpoint->line)
    taken = sv_peer_take_sealed(peer, from, data, size, &opened, now);
  else
    taken = sv_roster_take_sealed(&endpoint->roster, from, data, size, &opened, now);
  if (several && !sighting.is_copy && opened && (taken || data[0] == SV_CONTROL_BYTE))
    sv_paths_vouch(paths, &sighting, now);
  if (sighting.revives)
    sv_alarm_ring(&peer->alarm);
  return taken;
}

bool sv_endpoint_take(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data, size_t size,
                      SvTime now) {
  SvReader body = sv_reader(data, size);
  SvHeader header;
  if (size == 0 || from->remote.port == 0)
    return false;
  if (data[0] >= LEAST_MEDIA_BYTE || data[0] == SV_BUNDLE_BYTE || data[0] == SV_CONTROL_BYTE)
    return from->transport != SV_TCP && (sv_guests_take(&endpoint->guests, from, data, size, now) ||
                                         take_sealed(endpoint, from, data, size, now));
  return size <= SV_MAX_CONTROL && sv_header_read(&body, &header) &&
         take_handshake(endpoint, &header, &body, from, now);
}

void sv_endpoint_receive(SvEndpoint *endpoint, const SvRoute *from, const uint8_t *data,
                         size_t size, SvTime now) {
  SvLinkCounters *counters = &endpoint->local.counters;
  uint64_t links = counters->links;
  bool taken = endpoint->relay && sv_is_relay_datagram(data, size)
                   ? sv_endpoint_take_from_relay(endpoint, from, data, size, now)
                   : !sv_address_is_relayed(&from->remote) &&
                         sv_endpoint_take(endpoint, from, data, size, now);
  counters->datagrams_received++;
  counters->datagrams_dropped += !taken;
  if (!taken)
    SV_LOG(&endpoint->notifier, PACKET, "dropped %zu bytes from %s", size,
           sv_route_text(from).text);
  /* Handshakes that were under way when this end's own dial won must not undo it. */
  if (counters->links != links && endpoint->line && endpoint->line->session &&
      endpoint->line->session->initiator)
    sv_strangers_clear(&endpoint->answerer.strangers, NULL, true);
}

static void retire(SvEndpoint *endpoint, SvPeer *peer) {
  sv_roster_remove(&endpoint->roster, peer);
  sv_alarm_clear(&peer->alarm);
  sv_announce(&peer->notifier, SV_EVENT_GONE, 0);
}

void sv_endpoint_tick(SvEndpoint *endpoint, SvTime now) {
  sv_strangers_expire(&endpoint->answerer.strangers, now);
  SvAlarm *alarm;
  /* A tick may ring its own alarm again, but one that always did must not hold the thread. */
  for (guint left = 2 * peer_count(endpoint) + 2;
       left > 0 && (alarm = sv_schedule_first(endpoint->local.schedule)) && alarm->at <= now;
       left--) {
    SvPeer *peer = alarm->owner;
    alarm->at = SV_NEVER;
    SvTime next = sv_peer_tick(peer, now);
    sv_alarm_set(alarm, MIN(alarm->at, next));
    if (!endpoint->line && !peer->session)
      retire(endpoint, peer);
  }
  sv_guests_tick(&endpoint->guests, now);
  if (endpoint->relay)
    sv_relay_client_tick(endpoint->relay, endpoint->line && !sv_peer_is_alive(endpoint->line, now),
                         now);
}

SvTime sv_endpoint_deadline(const SvEndpoint *endpoint) {
  const SvAlarm *first =
      endpoint->line ? &endpoint->line->alarm : sv_schedule_first(endpoint->local.schedule);
  SvTime of_relay = endpoint->relay ? sv_relay_client_deadline(endpoint->relay) : SV_NEVER;
  return sv_earlier(sv_earlier(first ? first->at : SV_NEVER, of_relay),
                    sv_earlier(sv_strangers_deadline(&endpoint->answerer.strangers),
                               sv_guests_deadline(&endpoint->guests)));
}

static void *pop(GQueue *queue) {
  return queue->head ? g_queue_pop_head_link(queue)->data : NULL;
}

SvDatagram *sv_endpoint_next_datagram(SvEndpoint *endpoint) {
  for (SvDatagram *datagram; (datagram = pop(&endpoint->local.outbox.datagrams));)
    if (!endpoint->relay || !sv_address_is_relayed(&datagram->to.remote) ||
        (datagram = sv_relay_client_wrap(endpoint->relay, datagram)))
      return datagram;
  return NULL;
}

SvEvent *sv_endpoint_next_event(SvEndpoint *endpoint) {
  return pop(&endpoint->local.outbox.events);
}

void sv_event_free(SvEvent *event) {
  if (event->kind == SV_EVENT_GONE)
    sv_peer_free(event->peer);
  sv_event_drop(event);
}

SvPeer *sv_endpoint_line(SvEndpoint *endpoint) {
  return endpoint->line;
}

bool sv_endpoint_kick(SvEndpoint *endpoint, SvPeer *peer, SvTime now) {
  if (!peer->session)
    return false;
  sv_roster_bar(&endpoint->roster, peer->session->greeting.instance);
  sv_peer_dismiss(peer, SV_CAUSE_KICKED, now);
  return true;
}

static bool is_still_authorized(const SvCredentials *credentials, SvPeer *peer) {
  SvSession *session = peer->session;
  if (!sv_credentials_identify(credentials, &session->peer) ||
      (session->initiator && credentials->callee[0] &&
       !sv_credentials_is_callee(credentials, session->peer.key)))
    return false;
  if (peer->accepted)
    peer->status.identity = session->peer;
  return true;
}

void sv_endpoint_review(SvEndpoint *endpoint, SvTime now) {
  const SvCredentials *credentials = endpoint->local.credentials;
  if (!credentials->keying->lists_peers)
    return;
  /* Callers that were proved under the old list, and are waiting for their turn. */
  sv_strangers_clear(&endpoint->answerer.strangers, NULL, true);
  sv_guests_review(&endpoint->guests, now);
  for (guint i = 0; i < peer_count(endpoint); i++) {
    SvPeer *peer = peer_at(endpoint, i);
    const SvAgreement *dialled = sv_dialler_agreement(&peer->dialler);
    SvIdentity callee = dialled ? dialled->peer : (SvIdentity){0};
    if (dialled && !sv_credentials_identify(credentials, &callee))
      sv_dialler_stop(&peer->dialler);
    if (peer->session && !is_still_authorized(credentials, peer))
      sv_peer_dismiss(peer, SV_CAUSE_REVOKED, now);
  }
}

void sv_endpoint_set_paused(SvEndpoint *endpoint, bool paused) {
  endpoint->local.paused = paused;
}

void sv_endpoint_set_log_level(SvEndpoint *endpoint, SvLogLevel level) {
  endpoint->local.outbox.log_level = level;
}

void sv_endpoint_notify(SvEndpoint *endpoint, SvNoticeKind kind, SvTime now, const char *format,
                        ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  sv_notify(&endpoint->notifier, kind, now, "%s", text);
}

SvLinkCounters *sv_endpoint_counters(SvEndpoint *endpoint) {
  return &endpoint->local.counters;
}
