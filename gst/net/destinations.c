#include "net/destinations.h"

#include "core/error.h"

/* The items of a list with commas between, without their spaces. */
static GStrv split(const char *list) {
  GStrv items = g_strsplit(list, ",", -1);
  for (char **item = items; *item; item++)
    g_strstrip(*item);
  return items;
}

gboolean sv_read_interfaces(const SvNetSettings *settings, SvLinkSettings *link, GError **error) {
  g_auto(GStrv) names = split(settings->interfaces ? settings->interfaces : "");
  link->uplink_count = 0;
  for (char **name = names; *name; name++) {
    const char *fault =
        !**name || strlen(*name) >= sizeof link->uplinks[0] || strpbrk(*name, " \t/:")
            ? "that is not a list of names"
        : g_strv_contains((const char *const *)name + 1, *name) ? "one stands twice"
        : link->uplink_count == SV_MAX_PATHS ? "there are more than " G_STRINGIFY(SV_MAX_PATHS)
                                             : NULL;
    if (fault)
      return sv_fail(error,
                     "Cannot use interfaces '%s': %s. Write the names that 'ip link' lists, as in "
                     "eth0,wwan0.",
                     settings->interfaces, fault);
    g_strlcpy(link->uplinks[link->uplink_count++], *name, sizeof link->uplinks[0]);
  }
  if (link->uplink_count > 0 && settings->address)
    return sv_fail(error, "address and interfaces both say where to listen. Keep one.");
  if (link->uplink_count > 0 && settings->broadcast)
    return sv_fail(error, "A broadcast has one path. Set multicast-iface, and not interfaces.");
  return TRUE;
}

static gboolean read_name(char **name, const char *setting, const char *text, GError **error) {
  if (*name)
    return sv_fail(error, "peer has two names at the relay, '%s' and '%s'. Keep one.", *name, text);
  *name = g_strstrip(g_strdup(text));
  return (**name && strlen(*name) <= SV_MAX_NAME && !strpbrk(*name, ":,") &&
          g_utf8_validate(*name, -1, NULL)) ||
         sv_fail(error,
                 "Cannot use %s '%s': a name at the relay has 1 to %d bytes of UTF-8, and no colon "
                 "or comma.",
                 setting, text, SV_MAX_NAME);
}

typedef struct {
  const SvNetSettings *settings;
  int family;
  SvLookupFunc *func;
  void *user;
} Reader;

static gboolean read_host(const Reader *reader, SvDestination *destination, const char *setting,
                          const char *text, GError **error) {
  destination->lookup =
      sv_lookup_new(setting, text, reader->family, reader->func, reader->user, error);
  const SvAddress *literal = destination->lookup ? sv_lookup_literal(destination->lookup) : NULL;
  if (!literal)
    return destination->lookup != NULL;
  destination->addresses[destination->count++] = *literal;
  return !sv_address_is_multicast(literal) || reader->settings->broadcast ||
         sv_fail(error, "%s %s is a multicast group, which needs broadcast=true.", setting, text);
}

gboolean sv_destinations_read(SvDestinations *destinations, const SvNetSettings *settings,
                              int uplinks, int family, SvLookupFunc *func, void *user,
                              GError **error) {
  const Reader reader = {settings, family, func, user};
  g_auto(GStrv) entries = split(settings->peer ? settings->peer : "");
  guint count = g_strv_length(entries);
  if (settings->peer && count == 0)
    return read_host(&reader, destinations->peers, "peer", settings->peer, error);
  if (count > 1 && settings->broadcast)
    return sv_fail(
        error, "A broadcast goes to one address, and peer has %u. Use a multicast group.", count);
  if (count * MAX(uplinks, 1) > SV_MAX_PATHS)
    return sv_fail(error, "peer%s would make %u paths, and a call has at most %d. Leave some out.",
                   uplinks > 1 ? " by each of the interfaces" : "", count * MAX(uplinks, 1),
                   SV_MAX_PATHS);
  for (char **entry = entries; *entry; entry++)
    if (settings->relay && !strchr(*entry, ':')
            ? !read_name(&destinations->sought, "peer", *entry, error)
            : !read_host(&reader, &destinations->peers[destinations->peer_count++], "peer", *entry,
                         error))
      return FALSE;
  if (settings->relay && !destinations->sought && !settings->listen_as)
    return sv_fail(error, "relay is set, but no name. Set listen-as=NAME at the end that listens, "
                          "and peer=NAME, without a port, at the end that calls.");
  return (!settings->listen_as ||
          read_name(&destinations->held, "listen-as", settings->listen_as, error)) &&
         (!settings->relay ||
          read_host(&reader, &destinations->relay, "relay", settings->relay, error));
}

static SvDestination *nth(SvDestinations *destinations, int position) {
  return position < SV_MAX_PATHS ? &destinations->peers[position] : &destinations->relay;
}

void sv_destinations_clear(SvDestinations *destinations) {
  for (int i = 0; i <= SV_MAX_PATHS; i++)
    g_clear_pointer(&nth(destinations, i)->lookup, sv_lookup_free);
  g_free(destinations->held);
  g_free(destinations->sought);
  *destinations = (SvDestinations){0};
}

gboolean sv_destinations_look_up(SvDestinations *destinations, gboolean all) {
  gboolean any = FALSE;
  for (int i = 0; i <= SV_MAX_PATHS; i++) {
    const SvDestination *destination = nth(destinations, i);
    if (destination->lookup && !sv_lookup_literal(destination->lookup) &&
        (all || destination->count == 0)) {
      sv_lookup_start(destination->lookup);
      any = TRUE;
    }
  }
  return any;
}

SvDestination *sv_destinations_update(SvDestinations *destinations, const SvLookup *lookup,
                                      const SvAddress *addresses, int count) {
  for (int i = 0; i <= SV_MAX_PATHS; i++) {
    SvDestination *destination = nth(destinations, i);
    if (destination->lookup != lookup)
      continue;
    /* A broadcast uses the first, and must not hop about when a name server takes turns. */
    int first = 0;
    for (int at = 0; destination->count > 0 && at < count; at++)
      first = sv_address_equal(&addresses[at], destination->addresses) ? at : first;
    for (int at = 0; at < count; at++)
      destination->addresses[at] = addresses[(first + at) % count];
    destination->count = count > 0 ? count : destination->count;
    return destination;
  }
  return NULL;
}

SvTargets sv_destinations_targets(const SvDestinations *destinations, int uplinks,
                                  SvTransport transport) {
  SvTargets targets = {0};
  for (int entry = 0; entry < destinations->peer_count; entry++)
    for (int uplink = uplinks > 0; uplink <= uplinks; uplink++)
      for (int i = 0; i < destinations->peers[entry].count; i++)
        targets.routes[targets.count++] =
            (SvRoute){destinations->peers[entry].addresses[i], transport, .uplink = (uint8_t)uplink,
                      .slot = sv_slot(SV_SLOT_DIALLED, entry, uplink)};
  return targets;
}
