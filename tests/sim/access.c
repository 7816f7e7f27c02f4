#include "sim/access.h"

#define MAPPING_LIFETIME (30 * SV_SECOND)

enum { HEADERS = 48 };

typedef struct {
  SvAddress inside, far;
  uint16_t port;
  SvTime used;
} Mapping;

bool sim_uplink_send(SimUplink *uplink, SimNetwork *network, size_t size, SvTime *time) {
  uplink->bytes_out += size + HEADERS;
  if (uplink->bitrate > 0) {
    if (uplink->busy_until - *time > uplink->buffer) {
      uplink->overflows++;
      return false;
    }
    *time = uplink->busy_until =
        MAX(uplink->busy_until, *time) + (SvTime)(size + HEADERS) * 8 * SV_SECOND / uplink->bitrate;
  }
  *time += uplink->delay;
  return !uplink->mute && !sim_chance(network, uplink->loss);
}

bool sim_uplink_receive(SimUplink *uplink, SimNetwork *network, size_t size) {
  uplink->bytes_in += size + HEADERS;
  return !uplink->deaf && !sim_chance(network, uplink->loss);
}

/* By its inside address, or if that is NULL by its port. */
static Mapping *find(SimRouter *router, const SvAddress *inside, uint16_t port,
                     const SvAddress *far, SvTime now) {
  for (guint i = router->mappings ? router->mappings->len : 0; i-- > 0;) {
    Mapping *mapping = &g_array_index(router->mappings, Mapping, i);
    if (now - mapping->used > MAPPING_LIFETIME)
      g_array_remove_index(router->mappings, i);
    else if (sv_address_equal(&mapping->far, far) &&
             (inside ? sv_address_equal(&mapping->inside, inside) : mapping->port == port))
      return mapping;
  }
  return NULL;
}

SvAddress sim_router_send(SimRouter *router, SimNetwork *network, const SvAddress *from,
                          const SvAddress *to, SvTime now) {
  SvAddress outside = router->address;
  Mapping *known = find(router, from, 0, to, now);
  if (known) {
    known->used = now;
    outside.port = known->port;
    return outside;
  }
  outside.port = router->kind == SIM_KEEPS_PORTS ? from->port : 0;
  while (outside.port == 0 || find(router, NULL, outside.port, to, now))
    outside.port = (uint16_t)(10000 + sim_pick(network, 50000));
  if (!router->mappings)
    router->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
  g_array_append_val(router->mappings, ((Mapping){*from, *to, outside.port, now}));
  return outside;
}

bool sim_router_receive(SimRouter *router, const SvAddress *from, SvAddress *to, SvTime now) {
  const Mapping *mapping = find(router, NULL, to->port, from, now);
  if (mapping)
    *to = mapping->inside;
  return mapping;
}

void sim_router_forget(SimRouter *router) {
  g_clear_pointer(&router->mappings, g_array_unref);
}
