/* A peer's sealed packets and their repairs, to and from the endpoint's own port. */
#include "link/peer/peer-private.h"
#include "link/stream/repair.h"

/* False while there is nowhere to send to. */
static bool find_way(const SvPeer *peer, SvRepairWay *way) {
  /* Nothing rides in a broadcast, whose listeners may not know bundles. */
  if (peer->broadcaster)
    *way = (SvRepairWay){SIZE_MAX, false, sv_broadcaster_bundle_key(peer->broadcaster)};
  else if (peer->session)
    *way = (SvRepairWay){sv_session_media_room(peer->session), true,
                         sv_session_bundle_key(peer->session, true)};
  return peer->broadcaster || peer->session;
}

static bool send_bytes(SvPeer *peer, const uint8_t *data, size_t size, int traffic_class,
                       SvTime now) {
  if (!peer->broadcaster)
    return sv_session_send_media(peer->session, data, size, traffic_class, now);
  sv_broadcaster_send(peer->broadcaster, data, size, traffic_class);
  return true;
}

/* Media stands in for heartbeats only while the peer is seen to open it, and is heard. */
static bool media_shows_life(const SvPeer *peer, const SvOutbound *outbound, SvTime now) {
  return outbound && outbound->sender->authenticates &&
         now - outbound->media_confirmed < SV_REPORT_INTERVAL * 5 / 4 &&
         now - peer->streams.last_heard < sv_redial_interval(peer->local);
}

void sv_peer_send(SvPeer *peer, int stream, const uint8_t *data, size_t size, int traffic_class,
                  SvTime now) {
  SvRepairWay way;
  SvBundle bundle;
  if (!find_way(peer, &way))
    return;
  if (sv_repair_wrap(&peer->streams, stream, data, size, way, &bundle, now)) {
    data = bundle.bytes;
    size = bundle.out.size;
  }
  if (send_bytes(peer, data, size, traffic_class, now) &&
      media_shows_life(peer, peer->outbound[stream], now))
    peer->session->last_sent = now;
  sv_alarm_by(&peer->alarm, sv_repair_deadline(&peer->streams, stream, way, now));
}

SvTime sv_peer_repair(SvPeer *peer, SvTime now) {
  SvTime next = SV_NEVER;
  SvRepairWay way;
  SvBundle bundle;
  for (int stream = 0; peer->streams.repairs && stream < SV_MAX_STREAMS; stream++) {
    if (!peer->streams.senders[stream] && !peer->streams.receivers[stream])
      continue;
    if (!find_way(peer, &way))
      break;
    while (sv_repair_next(&peer->streams, stream, way, &bundle, now) &&
           send_bytes(peer, bundle.bytes, bundle.out.size, -1, now))
      find_way(peer, &way);
    next = sv_earlier(next, sv_repair_deadline(&peer->streams, stream, way, now));
  }
  return next;
}

bool sv_peer_take_media(SvPeer *peer, const uint8_t *data, size_t size, SvArrival arrival) {
  if (data[0] != SV_BUNDLE_BYTE)
    return sv_streams_take(&peer->streams, data, size, arrival);
  const uint8_t *key = peer->listener  ? sv_listener_bundle_key(peer->listener)
                       : peer->session ? sv_session_bundle_key(peer->session, false)
                                       : NULL;
  return key && sv_bundle_is_genuine(data, size, key) &&
         sv_repair_take(&peer->streams, data, size, arrival);
}
