#include "link/peer/peer-private.h"

SvPeer *sv_peer_new(SvLocal *local) {
  SvPeer *peer = g_new(SvPeer, 1);
  *peer = (SvPeer){.local = local,
                   .streams = {.local = local,
                               .notifier = &peer->notifier,
                               .alarm = &peer->alarm,
                               .link = 1,
                               .last_heard = SV_LONG_AGO}};
  sv_alarm_init(&peer->alarm, local->schedule, peer);
  sv_notifier_init(&peer->notifier, &local->outbox, peer, &peer->status);
  sv_dialler_init(&peer->dialler, local, &peer->notifier);
  if (local->credentials->keying != &sv_broadcast_keying)
    return peer;
  if (local->settings.dials)
    peer->broadcaster = sv_broadcaster_new(&peer->streams, &peer->status);
  else
    peer->listener = sv_listener_new(&peer->streams, &peer->status);
  return peer;
}

void sv_peer_free(SvPeer *peer) {
  sv_alarm_clear(&peer->alarm);
  sv_streams_clear(&peer->streams);
  sv_peer_drop_link(peer, 0);
  sv_dialler_stop(&peer->dialler);
  sv_claims_clear(&peer->claims);
  g_clear_pointer(&peer->broadcaster, sv_broadcaster_free);
  g_clear_pointer(&peer->listener, sv_listener_free);
  g_free(peer);
}

const SvLinkStatus *sv_peer_status(const SvPeer *peer) {
  return &peer->status;
}

void sv_peer_set_user(SvPeer *peer, void *user) {
  peer->user = user;
}

void *sv_peer_user(const SvPeer *peer) {
  return peer->user;
}

int sv_peer_list_paths(const SvPeer *peer, SvPathStatus list[SV_MOST_LISTED_PATHS]) {
  return peer->session ? sv_session_list_paths(peer->session, list) : 0;
}

void sv_peer_replace_targets(SvPeer *peer, bool relayed, const SvRoute *routes, int count) {
  SvTargets *targets = &peer->local->targets;
  int kept = 0;
  for (int i = 0; i < targets->count; i++)
    if (sv_address_is_relayed(&targets->routes[i].remote) != relayed)
      targets->routes[kept++] = targets->routes[i];
  for (int i = 0; i < count && kept < SV_MAX_TARGETS; i++)
    targets->routes[kept++] = routes[i];
  targets->count = kept;
  sv_dialler_set_targets(&peer->dialler, targets->routes, targets->count);
  sv_alarm_ring(&peer->alarm);
}

void sv_peer_set_targets(SvPeer *peer, const SvRoute *routes, int count, SvTime now) {
  if (peer->broadcaster && count > 0)
    sv_broadcaster_set_group(peer->broadcaster, routes, now);
  else
    sv_peer_replace_targets(peer, false, routes, count);
  sv_alarm_ring(&peer->alarm);
}

SvSender *sv_peer_sender(SvPeer *peer, int stream) {
  return sv_streams_sender(&peer->streams, stream);
}

SvReceiver *sv_peer_receiver(SvPeer *peer, int stream) {
  return sv_streams_receiver(&peer->streams, stream);
}

void sv_peer_send_feedback(SvPeer *peer, int stream, const uint8_t *bytes, size_t size,
                           SvTime now) {
  if (peer->inbound[stream])
    sv_inbound_send_feedback(peer->inbound[stream], bytes, size, now);
}

static SvTime run_streams(SvPeer *peer, SvTime now) {
  SvTime next = SV_NEVER;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    SvSender *sender = peer->streams.senders[stream];
    if (peer->inbound[stream])
      next = sv_earlier(next, sv_inbound_tick(peer->inbound[stream], now));
    if (!sender)
      continue;
    if (!peer->outbound[stream])
      peer->outbound[stream] = sv_outbound_new(peer->session, sender);
    next = sv_earlier(next, sv_outbound_tick(peer->outbound[stream], now));
    if (sv_outbound_has_failed(peer->outbound[stream], now)) {
      sv_peer_end_link(peer, "the peer does not answer what this end sends", now);
      return SV_NEVER;
    }
  }
  return next;
}

static SvTime run_exchange(SvPeer *peer, SvTime now) {
  if (!sv_exchange_has_stalled(peer->exchange, now))
    return sv_exchange_tick(peer->exchange, now);
  sv_peer_end_link(peer, "the post-quantum exchange does not get through", now);
  return SV_NEVER;
}

static SvTime run_link(SvPeer *peer, SvTime now) {
  SvTime next = SV_NEVER;
  /* A cell leaves before any work on rounds, which would show in its timing. */
  if (peer->session && peer->local->settings.masquerade && now > peer->session->started)
    sv_session_tick(peer->session, now);
  if (peer->session)
    next = sv_peer_watch(peer, now);
  if (peer->accepted) {
    next = sv_earlier(next, sv_beacons_tick(peer->session, now));
    next = sv_earlier(next, sv_punching_tick(peer->session, now));
  }
  if (peer->exchange)
    next = sv_earlier(next, run_exchange(peer, now));
  if (peer->session && !sv_exchange_holds_back_media(peer->exchange))
    next = sv_earlier(next, run_streams(peer, now));
  if (peer->session) {
    const SvRoute *route = sv_paths_route(&peer->session->paths);
    next = sv_earlier(next, sv_session_tick(peer->session, now));
    if (peer->status.round_trip != peer->session->paths.round_trip)
      sv_streams_measure(&peer->streams, peer->session->paths.round_trip);
    peer->status.round_trip = peer->session->paths.round_trip;
    if (route)
      peer->status.address = route->remote;
  }
  return sv_earlier(
      next, sv_dialler_tick(&peer->dialler, !sv_peer_is_alive(peer, now), peer->accepted, now));
}

SvTime sv_peer_tick(SvPeer *peer, SvTime now) {
  SvTime next = peer->broadcaster ? sv_broadcaster_tick(peer->broadcaster, now)
                : peer->listener  ? sv_listener_tick(peer->listener, now)
                                  : run_link(peer, now);
  next = sv_earlier(next, sv_peer_repair(peer, now));
  return sv_earlier(next, sv_streams_tick(&peer->streams, now));
}
