#include "link/relay/members.h"

/* An end that is there is heard every 1.1 s. */
#define STILL_HEARD (3 * SV_SECOND)

typedef struct {
  SvRelayName name;
  int count;
  SvMember *members[SV_MAX_NAME_HOLDERS]; /* newest first */
} Holders;

/* For keys that start with 16 bytes of digests. */
static guint hash_digests(const void *key) {
  return sv_get32(key) * 31 + sv_get32((const uint8_t *)key + 8);
}

static gboolean are_same_digests(const void *one, const void *other) {
  return memcmp(one, other, 16) == 0;
}

static void free_member(void *member) {
  sv_free_secret(member, sizeof(SvMember));
}

void sv_members_init(SvMembers *members) {
  *members =
      (SvMembers){.by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_member, NULL),
                  .by_route = g_hash_table_new(sv_route_hash, sv_route_equal),
                  .holders = g_hash_table_new_full(hash_digests, are_same_digests, g_free, NULL),
                  .calls = g_hash_table_new_full(hash_digests, are_same_digests, g_free, NULL)};
}

void sv_members_clear(SvMembers *members) {
  g_hash_table_unref(members->calls);
  g_hash_table_unref(members->holders);
  g_hash_table_unref(members->by_route);
  g_hash_table_unref(members->by_id);
}

SvMember *sv_members_by_id(const SvMembers *members, uint64_t id) {
  return g_hash_table_lookup(members->by_id, &id);
}

SvMember *sv_members_by_route(const SvMembers *members, const SvRoute *route) {
  return g_hash_table_lookup(members->by_route, route);
}

int sv_members_holding(const SvMembers *members, const SvRelayName *name, SvTime now,
                       uint64_t ids[SV_MAX_NAME_HOLDERS]) {
  const Holders *holders = g_hash_table_lookup(members->holders, name);
  int count = 0;
  for (int i = 0; holders && i < holders->count; i++)
    if (now - holders->members[i]->heard < STILL_HEARD)
      ids[count++] = holders->members[i]->id;
  return count;
}

static void unlist(SvMembers *members, SvMember *member) {
  Holders *holders = g_hash_table_lookup(members->holders, &member->name);
  g_hash_table_remove(members->by_route, &member->route);
  if (!holders)
    return;
  int kept = 0;
  for (int i = 0; i < holders->count; i++)
    if (holders->members[i] != member)
      holders->members[kept++] = holders->members[i];
  holders->count = kept;
  if (kept == 0)
    g_hash_table_remove(members->holders, holders);
}

void sv_members_remove(SvMembers *members, SvMember *member) {
  unlist(members, member);
  g_hash_table_remove(members->by_id, member);
}

static bool make_room_in_name(SvMembers *members, const SvRelayName *name, SvTime now) {
  const Holders *holders = g_hash_table_lookup(members->holders, name);
  if (!holders || holders->count < SV_MAX_NAME_HOLDERS)
    return true;
  for (int i = holders->count - 1; i >= 0; i--)
    if (now - holders->members[i]->heard >= STILL_HEARD) {
      sv_members_remove(members, holders->members[i]);
      return true;
    }
  return false;
}

static bool has_name(const SvMember *member) {
  return !sodium_is_zero(member->name.digest, sizeof member->name);
}

static void hold_name(SvMembers *members, SvMember *member) {
  if (!has_name(member))
    return;
  Holders *holders = g_hash_table_lookup(members->holders, &member->name);
  if (!holders) {
    holders = g_memdup2(&(Holders){.name = member->name}, sizeof *holders);
    g_hash_table_add(members->holders, holders);
  }
  memmove(holders->members + 1, holders->members, holders->count++ * sizeof(SvMember *));
  holders->members[0] = member;
}

SvRelayVerdict sv_members_admit(SvMembers *members, uint64_t id, const SvRelayJoin *join,
                                const SvRoute *route, SvTime now) {
  SvMember *member = sv_members_by_id(members, id), *tenant = sv_members_by_route(members, route);
  if (tenant && tenant != member)
    sv_members_remove(members, tenant);
  if (member) {
    g_hash_table_remove(members->by_route, &member->route);
  } else {
    if (!make_room_in_name(members, &join->held, now))
      return SV_RELAY_NAME_TAKEN;
    if (g_hash_table_size(members->by_id) >= SV_MAX_RELAY_ENDS)
      return SV_RELAY_NO_ROOM;
    member = g_new(SvMember, 1);
    *member = (SvMember){.id = id, .name = join->held, .refused_call_at = SV_LONG_AGO};
    memcpy(member->secret, join->secret, sizeof member->secret);
    g_hash_table_add(members->by_id, member);
    hold_name(members, member);
  }
  member->route = *route;
  member->counter = join->counter;
  member->heard = now;
  g_hash_table_insert(members->by_route, &member->route, member);
  return now - member->refused_call_at < SV_SECOND ? SV_RELAY_NO_LINE : SV_RELAY_JOINED;
}

SvRelayedCall *sv_members_call(SvMembers *members, SvMember *from, const SvMember *to,
                               unsigned most, SvTime now) {
  SvRelayedCall wanted = {.ids = {MIN(from->id, to->id), MAX(from->id, to->id)},
                          .caller = from->id,
                          .paid_until = {SV_LONG_AGO, SV_LONG_AGO}};
  SvRelayedCall *call = g_hash_table_lookup(members->calls, &wanted);
  if (!call) {
    /* After a restart of the relay, a hub may be the first to speak to all its callers. */
    bool answers = has_name(from) && !has_name(to);
    if (g_hash_table_size(members->calls) >= most ||
        (!answers && from->calls_made >= SV_MAX_CALLS_OF_AN_END)) {
      from->refused_call_at = now;
      return NULL;
    }
    from->calls_made++;
    g_hash_table_add(members->calls, call = g_memdup2(&wanted, sizeof wanted));
  }
  call->used = now;
  return call;
}

void sv_members_expire(SvMembers *members, SvTime now) {
  GHashTableIter iterator;
  SvMember *member;
  SvRelayedCall *call;
  g_hash_table_iter_init(&iterator, members->by_id);
  while (g_hash_table_iter_next(&iterator, (void **)&member, NULL)) {
    member->calls_made = 0;
    if (now - member->heard >= SV_RELAY_MEMORY) {
      unlist(members, member);
      g_hash_table_iter_remove(&iterator);
    }
  }
  g_hash_table_iter_init(&iterator, members->calls);
  while (g_hash_table_iter_next(&iterator, (void **)&call, NULL))
    if (now - call->used >= SV_RELAY_MEMORY || !sv_members_by_id(members, call->ids[0]) ||
        !sv_members_by_id(members, call->ids[1]))
      g_hash_table_iter_remove(&iterator);
    else
      sv_members_by_id(members, call->caller)->calls_made++;
}
