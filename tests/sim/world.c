#include "sim/world.h"

#include "link/relay/wire.h"
#include "link/schedule.h"

enum { MOST_TICKS_AT_ONCE = 4 };

SimWorld *sim_world_new(guint32 seed) {
  SimWorld *world = g_new0(SimWorld, 1);
  g_assert_cmpint(sodium_init(), >=, 0);
  sim_network_init(&world->network, seed);
  sim_audit_init(&world->audit, seed);
  world->relay_address = (SvAddress){.ip = {0x20, 1, 0x0d, 0xb8, 0xff}, .port = 5000};
  world->verbose = g_getenv("SIM_VERBOSE");
  return world;
}

void sim_world_free(SimWorld *world) {
  for (int i = 0; i < world->node_count; i++)
    sim_stop(&world->nodes[i], false);
  sim_stop_relay(world);
  for (int i = 0; i < world->router_count; i++)
    sim_router_forget(&world->routers[i]);
  sim_network_clear(&world->network);
  sim_audit_clear(&world->audit);
  g_free(world);
}

SimNode *sim_add(SimWorld *world, const SvKeying *keying, int party, const SimNode *peer) {
  g_assert_cmpint(world->node_count, <, SIM_MOST_NODES);
  int number = world->node_count++;
  bool broadcast = keying == &sv_broadcast_keying;
  SimNode *node = &world->nodes[number];
  *node = (SimNode){
      .credentials = sim_credentials(keying, party),
      .settings = SV_LINK_DEFAULTS,
      .address = {.ip = {0x20, 1, 0x0d, 0xb8, [15] = (uint8_t)(number + 1)}, .port = 5004},
      .suite = sv_suite_default(sv_ciphers[0]),
      .talks = !broadcast || peer,
      .clock_offset = sim_between(&world->network, 0, 1000000 * SV_SECOND),
      .world = world,
      .number = number};
  node->settings.auto_answer = true;
  if (peer)
    node->peer = broadcast ? SIM_GROUP : peer->address;
  /* Party 0 listens, and so calls party 1 if it dials too. */
  g_snprintf(node->credentials.callee, sizeof node->credentials.callee, "party %d", party == 0);
  return node;
}

SvTime sim_clock(const SimNode *node) {
  SvTime now = node->world->now;
  return node->clock_offset + now + (SvTime)(now * node->clock_drift);
}

/* When the node's clock will show `deadline`. */
static SvTime world_time(const SimNode *node, SvTime deadline) {
  if (deadline == SV_NEVER)
    return SV_NEVER;
  SvTime wait = MAX(deadline - sim_clock(node), 0);
  return node->world->now + (SvTime)(wait / (1 + node->clock_drift)) + 2;
}

static void transmit(SimNode *node, const SvDatagram *datagram) {
  SimWorld *world = node->world;
  bool relayed = datagram->data[0] == SV_RELAY_SEND;
  sim_audit_datagram(&world->audit, node->line ? &sim_leg(node->line)->ledger : NULL,
                     datagram->data + relayed * SV_RELAY_HEADER_SIZE,
                     datagram->size - relayed * (SV_RELAY_HEADER_SIZE + SV_RELAY_TAG_SIZE));
  if (world->verbose && datagram->data[0] < 0x18)
    g_print("%9.3f node %d sends %02x\n", (double)world->now / SV_SECOND, node->number,
            datagram->data[0]);
  if (!node->unplugged)
    sim_wire_send(node, datagram);
}

static void set_format(SimNode *node, SvPeer *peer, const char *caps) {
  sv_sender_set_format(sv_peer_sender(peer, 0), &node->suite, caps, 8000, SV_FORMAT_REPAIRABLE);
}

static void add_leg(SimNode *node, SvPeer *peer) {
  SimLeg *leg = g_new0(SimLeg, 1);
  leg->peer = peer;
  leg->node = -1;
  leg->player = sim_player_new();
  sv_peer_set_user(peer, leg);
  g_ptr_array_add(node->legs, leg);
  sv_receiver_set_suite(sv_peer_receiver(peer, 0), &node->suite);
  if (node->talks)
    set_format(node, peer, SIM_PCMU);
}

static void free_leg(void *data) {
  SimLeg *leg = data;
  sim_player_free(leg->player);
  sim_ledger_clear(&leg->ledger);
  g_free(leg);
}

static void hear(SimNode *node, const SvEvent *event) {
  SimWorld *world = node->world;
  SimLeg *leg = sim_leg(event->peer);
  const SvOpened *opened = &event->packet.opened;
  const SvPacket *packet = &event->packet.plain;
  bool new_link = opened->link != leg->link;
  leg->link = opened->link;
  SvTime spoken;
  node->last_talker = sim_audit_hear(&world->audit, node->number, packet, world->now, &spoken);
  node->last_delay = world->now - spoken;
  for (int i = 0; i < world->node_count; i++)
    if (world->nodes[i].talker == node->last_talker && world->nodes[i].endpoint)
      node->last_heard_from[leg->node = i] = world->now;
  sim_audit_keys_held(&world->audit, &leg->ledger, sv_peer_receiver(leg->peer, 0), new_link,
                      sim_clock(node));
  if (node->heard++ > 0)
    node->longest_gap = MAX(node->longest_gap, world->now - node->last_heard);
  node->last_heard = world->now;
  sim_player_push(leg->player, packet->data, packet->size, new_link, sim_clock(node));
}

static void handle(SimNode *node, const SvEvent *event) {
  SimWorld *world = node->world;
  const char *text = (const char *)event->data;
  if (event->peer && !sim_leg(event->peer))
    add_leg(node, event->peer);
  if (world->verbose && (event->kind == SV_EVENT_NOTICE || event->kind == SV_EVENT_LOG))
    g_print("%9.3f node %d: %s\n", (double)world->now / SV_SECOND, node->number, text);
  switch (event->kind) {
  case SV_EVENT_NOTICE:
    node->notices[event->notice.kind]++;
    g_strlcpy(node->last_text, text, sizeof node->last_text);
    break;
  case SV_EVENT_PACKET:
    hear(node, event);
    break;
  case SV_EVENT_REPORT:
    node->report = event->report;
    node->reports++;
    node->reported_packets += event->report.expected;
    node->reported_losses += event->report.lost;
    break;
  case SV_EVENT_KEY:
    sim_audit_key(&world->audit, &sim_leg(event->peer)->ledger, text);
    break;
  case SV_EVENT_GONE:
    g_ptr_array_remove(node->legs, sim_leg(event->peer));
    break;
  default:
    node->ended += event->kind == SV_EVENT_ENDED;
    node->peers_left += event->kind == SV_EVENT_LEFT;
  }
}

static void drain(SimNode *node) {
  for (SvEvent *event; (event = sv_endpoint_next_event(node->endpoint)); sv_event_free(event))
    handle(node, event);
  for (SvDatagram *datagram; (datagram = sv_endpoint_next_datagram(node->endpoint));
       g_free(datagram))
    transmit(node, datagram);
}

void sim_tick(SimNode *node) {
  SvTime now = sim_clock(node);
  drain(node);
  for (int ticks = 0; sv_endpoint_deadline(node->endpoint) <= now; ticks++) {
    if (ticks == MOST_TICKS_AT_ONCE)
      sim_fail(&node->world->audit, "the link keeps asking for a deadline that has passed");
    sv_endpoint_tick(node->endpoint, now);
    drain(node);
  }
  node->deadline = world_time(node, sv_endpoint_deadline(node->endpoint));
}

void sim_set_caps(SimNode *node, const char *caps) {
  for (guint i = 0; i < node->legs->len; i++)
    set_format(node, ((SimLeg *)node->legs->pdata[i])->peer, caps);
  sim_tick(node);
}

void sim_start(SimNode *node) {
  SimWorld *world = node->world;
  node->settings.dials = node->peer.port != 0 || node->calls;
  node->settings.logs_keys = true;
  node->credentials.pinned = false;
  node->credentials.last_peer = (SvIdentity){0};
  node->endpoint = sv_endpoint_new(&node->settings, &node->credentials, &world->network.random);
  sv_endpoint_set_log_level(node->endpoint, world->verbose ? SV_LOG_STORY : SV_LOG_NOTHING);
  node->line = sv_endpoint_line(node->endpoint);
  node->legs = g_ptr_array_new_with_free_func(free_leg);
  node->talker = sim_audit_add_talker(&world->audit, node->number);
  node->timestamp = sv_random32(&world->network.random);
  node->next_packet = world->now + sim_between(&world->network, 0, SIM_FRAME);
  if (node->credentials.keying == &sv_broadcast_keying)
    sim_audit_forget(&world->audit, node->number);
  if (node->line)
    add_leg(node, node->line);
  sim_wire_up(node);
  sim_tick(node);
}

void sim_stop(SimNode *node, bool politely) {
  if (!node->endpoint)
    return;
  if (politely) {
    sv_endpoint_close(node->endpoint, sim_clock(node));
    drain(node);
  }
  g_clear_pointer(&node->endpoint, sv_endpoint_free);
  g_clear_pointer(&node->legs, g_ptr_array_unref);
  node->line = NULL;
}

void sim_restart(SimNode *node) {
  sim_stop(node, false);
  sim_start(node);
}

SvLinkState sim_state(const SimNode *node) {
  return sv_peer_status(node->line)->state;
}

const SvLinkCounters *sim_counters(const SimNode *node) {
  return sv_endpoint_counters(node->endpoint);
}

uint64_t sim_refused(const SimNode *node) {
  SvReceiverStats stats = sv_receiver_stats(sv_peer_receiver(node->line, 0));
  uint64_t refused = 0;
  for (int result = SV_OPENED + 1; result < SV_OPEN_RESULTS; result++)
    refused += stats.results[result];
  return refused;
}

static void speak_to(SimNode *node, SimLeg *leg, const uint8_t *rtp) {
  uint8_t room[SV_MAX_GROWTH + SIM_PACKET_SIZE];
  SvPacket packet = {memcpy(room + node->suite.cipher->head_room, rtp, SIM_PACKET_SIZE),
                     SIM_PACKET_SIZE};
  if (sv_sender_seal(sv_peer_sender(leg->peer, 0), &packet, false, sim_clock(node)) != SV_SEALED)
    return;
  node->sealed++;
  sim_audit_sealed(&node->world->audit, &leg->ledger, &node->suite, &packet);
  sv_peer_send(leg->peer, 0, packet.data, packet.size, -1, sim_clock(node));
}

static void speak(SimNode *node) {
  uint8_t rtp[SIM_PACKET_SIZE];
  sv_put16(rtp, 0x8000);
  sv_put16(rtp + 2, node->sequence++);
  sv_put32(rtp + 4, node->timestamp += 160);
  sv_put32(rtp + 8, node->talker);
  sim_audit_speak(&node->world->audit, node->talker, rtp + 12, node->world->now);
  for (guint i = 0; i < node->legs->len; i++)
    speak_to(node, node->legs->pdata[i], rtp);
  sim_tick(node);
}

void sim_receive(SimNode *node, const SvRoute *from, const SimDatagram *datagram) {
  if (!node->endpoint || node->cut_off || node->unplugged || node->stalled)
    return;
  sv_endpoint_receive(node->endpoint, from, datagram->data, datagram->size, sim_clock(node));
  sim_tick(node);
}

static bool is_running(const SimNode *node) {
  return node->endpoint && !node->stalled;
}

static SvTime next_event(SimNode *node) {
  SvTime next = sv_earlier(node->deadline, node->talks ? node->next_packet : SV_NEVER);
  for (guint i = 0; i < node->legs->len; i++) {
    const SimLeg *leg = node->legs->pdata[i];
    next = sv_earlier(next, world_time(node, sim_player_deadline(leg->player)));
  }
  return next;
}

static void run_node(SimNode *node) {
  SvTime now = node->world->now;
  if (node->deadline <= now)
    sim_tick(node);
  if (node->talks && node->next_packet <= now) {
    node->next_packet = world_time(node, sim_clock(node) + SIM_FRAME);
    speak(node);
  }
  for (guint i = 0; i < node->legs->len; i++)
    if (sim_player_play(((SimLeg *)node->legs->pdata[i])->player, sim_clock(node)) > 0)
      node->last_played = now;
}

static void step(SimWorld *world, SvTime end) {
  SvTime next = sv_earlier(end, sim_network_next(&world->network));
  for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++)
    next = is_running(node) ? sv_earlier(next, next_event(node)) : next;
  world->now = MAX(world->now, next);
  for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++)
    if (is_running(node))
      run_node(node);
  while (sim_network_next(&world->network) <= world->now)
    sim_wire_deliver(world, g_queue_pop_head(&world->network.in_flight));
}

void sim_run(SimWorld *world, SvTime duration) {
  for (SvTime end = world->now + duration; world->now < end;)
    step(world, end);
}

SvTime sim_run_until_heard(SimNode *listener, const SimNode *talker, SvTime limit) {
  SimWorld *world = listener->world;
  SvTime start = world->now;
  for (uint64_t heard = listener->heard; world->now < start + limit; heard = listener->heard) {
    step(world, start + limit);
    if (listener->heard > heard && listener->last_talker == talker->talker)
      return world->now - start;
  }
  return SV_NEVER;
}
