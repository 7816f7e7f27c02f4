/* The way of a datagram: up its sender's uplink, through routers and the network, and down again.
 */
#include "link/path/slot.h"
#include "sim/world.h"

SvAddress sim_add_address(SimNode *node) {
  node->second_address = node->address;
  node->second_address.ip[13] = 2;
  return node->second_address;
}

void sim_add_uplink(SimNode *node) {
  sim_add_address(node);
  g_strlcpy(node->settings.uplinks[0], "eth0", SV_INTERFACE_SIZE);
  g_strlcpy(node->settings.uplinks[1], "wwan0", SV_INTERFACE_SIZE);
  node->settings.uplink_count = SIM_UPLINKS;
}

SimRouter *sim_add_router(SimWorld *world, SimRouterKind kind) {
  g_assert_cmpint(world->router_count, <, G_N_ELEMENTS(world->routers));
  SimRouter *router = &world->routers[world->router_count++];
  *router =
      (SimRouter){kind, .address = {.ip = {0x20, 1, 0x0d, 0xb8, 1, (uint8_t)world->router_count}}};
  return router;
}

void sim_meet_at_relay(SimNode *listener, SimNode *caller) {
  listener->listens_as = caller->calls = "studio";
  caller->peer = (SvAddress){0};
}

void sim_start_relay(SimWorld *world) {
  world->relay = sv_relay_new((uint8_t[SV_KEY_SIZE]){0}, SV_MAX_RELAY_ENDS, &world->network.random);
}

void sim_stop_relay(SimWorld *world) {
  g_clear_pointer(&world->relay, sv_relay_free);
}

static const SvAddress *address_of(const SimNode *node, int uplink) {
  return uplink == 0 ? &node->address : &node->second_address;
}

void sim_wire_up(SimNode *node) {
  const SvAddress *entries[] = {&node->peer, &node->second_peer};
  int uplinks = node->settings.uplink_count;
  SvTargets targets = {0};
  SvOffer own = {0};
  for (int uplink = uplinks > 0; uplink <= uplinks; uplink++) {
    own.routes[own.count++] = (SvRoute){*address_of(node, uplink > 1), .uplink = (uint8_t)uplink};
    for (int entry = 0; entry < 2 && entries[entry]->port != 0; entry++)
      targets.routes[targets.count++] = (SvRoute){*entries[entry], .uplink = (uint8_t)uplink,
                                                  .slot = sv_slot(SV_SLOT_DIALLED, entry, uplink)};
  }
  if (targets.count > 0)
    sv_peer_set_targets(node->line, targets.routes, targets.count, sim_clock(node));
  if (!node->listens_as && !node->calls)
    return;
  sv_endpoint_use_relay(node->endpoint, node->relay_key, node->listens_as, node->calls);
  sv_endpoint_set_relay_addresses(node->endpoint, &node->world->relay_address, 1);
  sv_endpoint_set_own_addresses(node->endpoint, own.routes, own.count);
}

static SimUplink *uplink_at(SimWorld *world, const SvAddress *address) {
  for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++)
    for (int i = 0; i < SIM_UPLINKS; i++)
      if (sv_address_equal(address_of(node, i), address))
        return &node->uplinks[i];
  return NULL;
}

void sim_wire_send(SimNode *node, const SvDatagram *datagram) {
  SimWorld *world = node->world;
  const SvRoute *to = &datagram->to;
  bool second = to->uplink > 0 ? to->uplink == 2
                               : node->second_address.port != 0 &&
                                     memcmp(to->local_ip, node->second_address.ip, 16) == 0;
  SimUplink *uplink = &node->uplinks[second];
  const SimUplink *far = uplink_at(world, &to->remote);
  SvAddress from = *address_of(node, second);
  SvTime time = world->now;
  bool on_lan = far && far->router && far->router == uplink->router;
  if (!sim_uplink_send(uplink, &world->network, datagram->size, &time))
    return;
  if (uplink->router && !on_lan)
    from = sim_router_send(uplink->router, &world->network, &from, &to->remote, world->now);
  if (on_lan || (datagram->hop_limit == 0 && !(far && far->router)))
    sim_network_send(&world->network, &from, &to->remote, datagram->data, datagram->size, time);
}

static void deliver_to_relay(SimWorld *world, const SimDatagram *datagram) {
  if (!world->relay)
    return;
  sim_uplink_receive(&world->relay_uplink, &world->network, datagram->size);
  sv_relay_tick(world->relay, world->now);
  g_autofree SvDatagram *out = sv_relay_receive(world->relay, &(SvRoute){.remote = datagram->from},
                                                datagram->data, datagram->size, world->now);
  SvTime time = world->now;
  if (out && sim_uplink_send(&world->relay_uplink, &world->network, out->size, &time))
    sim_network_send(&world->network, &world->relay_address, &out->to.remote, out->data, out->size,
                     time);
}

/* False if it has gone no further. */
static bool pass_routers(SimWorld *world, SimDatagram *datagram) {
  for (SimRouter *router = world->routers; router < world->routers + world->router_count; router++)
    if (memcmp(router->address.ip, datagram->to.ip, sizeof datagram->to.ip) == 0)
      return sim_router_receive(router, &datagram->from, &datagram->to, world->now);
  return true;
}

static void deliver_to_nodes(SimWorld *world, const SimDatagram *datagram) {
  for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++) {
    if (sv_address_equal(&datagram->to, &SIM_GROUP) && !node->settings.dials)
      sim_receive(node, &(SvRoute){.remote = datagram->from}, datagram);
    for (int i = 0; i < SIM_UPLINKS; i++) {
      SvRoute from = {datagram->from, .uplink = node->settings.uplink_count > 0 ? i + 1 : 0};
      memcpy(from.local_ip, datagram->to.ip, sizeof from.local_ip);
      if (sv_address_equal(&datagram->to, address_of(node, i)) &&
          sim_uplink_receive(&node->uplinks[i], &world->network, datagram->size))
        sim_receive(node, &from, datagram);
    }
  }
}

void sim_wire_deliver(SimWorld *world, SimDatagram *datagram) {
  if (sv_address_equal(&datagram->to, &world->relay_address)) {
    deliver_to_relay(world, datagram);
  } else if (pass_routers(world, datagram)) {
    const SimUplink *uplink = uplink_at(world, &datagram->to);
    if (uplink && uplink->delay > 0 && !datagram->inside) {
      datagram->inside = true;
      datagram->arrival += uplink->delay;
      sim_network_inject(&world->network, datagram);
      return;
    }
    deliver_to_nodes(world, datagram);
  }
  g_free(datagram);
}
