/* The relay's tables: the ends that have joined, their names, and the calls between them. */
#pragma once

#include <glib.h>

#include "core/budget.h"
#include "link/relay/wire.h"

typedef struct {
  uint64_t id;
  SvRoute route;
  uint8_t secret[SV_RELAY_SECRET_SIZE];
  SvRelayName name;
  uint64_t counter; /* of its latest join */
  SvTime heard, refused_call_at;
  int calls_made;
} SvMember;

/* Two members that have sent each other something. */
typedef struct {
  uint64_t ids[2]; /* the lower first */
  uint64_t caller;
  SvTime used;
  SvTime paid_until[2]; /* for what each has sent */
} SvRelayedCall;

typedef struct {
  GHashTable *by_id, *by_route;
  GHashTable *holders; /* SvRelayName to an array of members */
  GHashTable *calls;
} SvMembers;

void sv_members_init(SvMembers *members);
void sv_members_clear(SvMembers *members);

SvMember *sv_members_by_id(const SvMembers *members, uint64_t id);
SvMember *sv_members_by_route(const SvMembers *members, const SvRoute *route);
/* Those of its holders that are still heard, newest first. */
int sv_members_holding(const SvMembers *members, const SvRelayName *name, SvTime now,
                       uint64_t ids[SV_MAX_NAME_HOLDERS]);

/* Adds or moves a member. Whoever had that route has it no more. */
SvRelayVerdict sv_members_admit(SvMembers *members, uint64_t id, const SvRelayJoin *join,
                                const SvRoute *route, SvTime now);
void sv_members_remove(SvMembers *members, SvMember *member);
/* Finds or starts the call. NULL if there would be more than `most`, or too many of `from`'s. */
SvRelayedCall *sv_members_call(SvMembers *members, SvMember *from, const SvMember *to,
                               unsigned most, SvTime now);
void sv_members_expire(SvMembers *members, SvTime now);
