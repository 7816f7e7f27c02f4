#include "link/session/session.h"

#define STEP_INTERVAL (200 * SV_MS)
#define SHORTEST_PAUSE (4 * SV_SECOND)
#define LONGEST_PAUSE (128 * SV_SECOND)

enum { ASKING_STEPS = 40, TRYING_STEPS = 8 };
/* A datagram that reaches the other's router before that has a mapping can take the mapping's port.
 * So each end first sends some that pass only its own router. */
enum { OPENING_HOPS = 2 };

typedef enum { ASKING, OPENED, TRYING } Stage;

void sv_punching_init(SvPunching *punching) {
  *punching = (SvPunching){.volleys = sv_budget(SV_VOLLEY_BURST, SV_VOLLEY_INTERVAL),
                           .next_step = SV_LONG_AGO,
                           .pause = SHORTEST_PAUSE};
}

static void send_offer(SvSession *session, uint8_t round, Stage stage, SvTime now) {
  const SvOffer *own = &session->local->offer;
  SvMessage message;
  SvWriter *out = sv_message_start(&message, SV_MESSAGE_ADDRESSES, -1);
  sv_write8(out, stage);
  sv_write8(out, round);
  sv_write8(out, (uint8_t)own->count);
  for (int i = 0; i < own->count; i++) {
    sv_address_write(&own->routes[i].remote, out);
    sv_write8(out, own->routes[i].uplink);
  }
  sv_session_send(session, &message, now);
}

/* The peer is not trusted to aim this end at a group, or at what only this machine can reach. */
static bool is_worth_trying(const SvOffer *own, const SvAddress *address) {
  bool has_its_like = false;
  for (int i = 0; i < own->count; i++) {
    const SvAddress *mine = &own->routes[i].remote;
    has_its_like |= sv_address_is_ipv4(mine) == sv_address_is_ipv4(address) &&
                    sv_address_is_loopback(mine) == sv_address_is_loopback(address);
  }
  return has_its_like && address->port != 0 && sv_address_is_routable(address);
}

static void send_volley(SvSession *session, int hop_limit, SvTime now) {
  const SvOffer *theirs = &session->punching.theirs;
  int uplinks = session->local->settings.uplink_count;
  if (!sv_budget_spend(&session->punching.volleys, now))
    return;
  for (const SvRoute *offered = theirs->routes; offered < theirs->routes + theirs->count; offered++)
    for (int uplink = uplinks > 0; uplink <= uplinks; uplink++) {
      SvRoute route = {offered->remote, .uplink = (uint8_t)uplink,
                       .slot = session->initiator
                                   ? sv_slot(SV_SLOT_PUNCHED, offered->uplink, uplink)
                                   : sv_slot(SV_SLOT_PUNCHED, uplink, offered->uplink)};
      if (is_worth_trying(&session->local->offer, &route.remote) &&
          sv_paths_have_room(&session->paths, route.slot))
        sv_beacons_try(session, &route, hop_limit, now);
    }
}

/* Of which there are none, unless one leads through the relay. */
static int count_direct_paths(const SvPaths *paths, bool *relayed) {
  int direct = 0;
  *relayed = false;
  SV_FOR_EACH_PATH (path, paths) {
    bool through_relay = sv_address_is_relayed(&path->route.remote);
    *relayed |= through_relay && sv_path_is_usable(path);
    direct += !through_relay && !path->down;
  }
  return direct;
}

static bool has_all_it_can_get(const SvSession *session, int direct) {
  const SvOffer *theirs = &session->punching.theirs;
  int their_uplinks = 1, own = MAX(session->local->settings.uplink_count, 1);
  for (int i = 0; i < theirs->count; i++)
    their_uplinks = MAX(their_uplinks, theirs->routes[i].uplink);
  return direct >= MIN(own * their_uplinks, MAX(SV_MAX_PATHS - own, 1));
}

SvTime sv_punching_tick(SvSession *session, SvTime now) {
  SvPunching *punching = &session->punching;
  const SvOffer *own = &session->local->offer;
  if (!session->initiator || own->count == 0 || !sv_paths_have_beacons(&session->paths))
    return SV_NEVER;
  bool relayed;
  int direct = count_direct_paths(&session->paths, &relayed);
  if (direct < punching->direct_paths || own->version != punching->offered_version) {
    punching->next_step = now;
    punching->steps_left = 0;
    punching->pause = SHORTEST_PAUSE;
  }
  punching->direct_paths = direct;
  punching->offered_version = own->version;
  if (!relayed || has_all_it_can_get(session, direct))
    return SV_NEVER;
  if (now < punching->next_step)
    return punching->next_step;
  if (punching->steps_left == 0) {
    punching->round++;
    punching->answered = false;
    punching->steps_left = ASKING_STEPS;
  }
  /* The volley opens this end's router, so it must leave before the peer is told to send. */
  if (punching->answered)
    send_volley(session, 0, now);
  send_offer(session, punching->round, punching->answered ? TRYING : ASKING, now);
  punching->next_step = now + STEP_INTERVAL;
  if (--punching->steps_left == 0) {
    punching->next_step = now + punching->pause;
    punching->pause = MIN(2 * punching->pause, LONGEST_PAUSE);
  }
  return punching->next_step;
}

bool sv_punching_take(SvSession *session, SvReader *body, SvTime now) {
  SvPunching *punching = &session->punching;
  uint8_t stage = sv_read8(body), round = sv_read8(body), count = sv_read8(body);
  SvOffer theirs = {.count = MIN(count, SV_MAX_OFFERED_ADDRESSES)};
  for (int i = 0; i < theirs.count; i++) {
    theirs.routes[i].remote = sv_address_read(body);
    uint8_t uplink = sv_read8(body);
    theirs.routes[i].uplink = MIN(uplink, SV_MAX_PATHS);
  }
  if (body->failed || stage > TRYING || session->initiator != (stage == OPENED) ||
      session->local->offer.count == 0 || !sv_paths_have_beacons(&session->paths))
    return false;
  if (session->initiator && (round != punching->round || punching->answered))
    return true;
  punching->theirs = theirs;
  if (session->initiator) {
    punching->answered = true;
    punching->steps_left = TRYING_STEPS;
    punching->next_step = now;
  } else if (stage == TRYING) {
    send_volley(session, 0, now);
  } else {
    /* On a long path the question comes many times before the answer is there. */
    if (round != punching->round)
      send_volley(session, OPENING_HOPS, now);
    punching->round = round;
    send_offer(session, round, OPENED, now);
  }
  return true;
}
