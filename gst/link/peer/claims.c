#include "link/peer/claims.h"

typedef struct {
  uint8_t instance[SV_INSTANCE_SIZE];
  SvClaim claim;
  SvTime since; /* its first refusal, or its losing the line */
  SvTime until; /* an owner's */
} Caller;

static guint count(const SvClaims *claims) {
  return claims->callers ? claims->callers->len : 0;
}

static Caller *at(const SvClaims *claims, guint position) {
  return &g_array_index(claims->callers, Caller, position);
}

static Caller *find(const SvClaims *claims, const uint8_t *instance) {
  for (guint i = 0; i < count(claims); i++)
    if (memcmp(at(claims, i)->instance, instance, SV_INSTANCE_SIZE) == 0)
      return at(claims, i);
  return NULL;
}

static bool is_owner(const Caller *caller, SvTime now) {
  return caller->claim == SV_CLAIM_OWNER && now < caller->until;
}

/* One that is forgotten and still dials is soon found out again. */
static void make_room(SvClaims *claims, SvTime now) {
  guint oldest = 0;
  if (count(claims) < SV_MAX_WAITING_CALLERS)
    return;
  while (oldest < count(claims) - 1 && is_owner(at(claims, oldest), now))
    oldest++;
  g_array_remove_index(claims->callers, oldest);
}

static Caller *find_or_add(SvClaims *claims, const uint8_t *instance, SvTime now) {
  Caller *known = find(claims, instance), caller = {.since = now};
  if (known)
    return known;
  if (!claims->callers)
    claims->callers = g_array_new(FALSE, FALSE, sizeof(Caller));
  make_room(claims, now);
  memcpy(caller.instance, instance, SV_INSTANCE_SIZE);
  g_array_append_val(claims->callers, caller);
  return at(claims, count(claims) - 1);
}

void sv_claims_clear(SvClaims *claims) {
  g_clear_pointer(&claims->callers, g_array_unref);
  claims->asking = false;
}

SvClaim sv_claims_of(const SvClaims *claims, const uint8_t *instance, SvTime now) {
  const Caller *caller = find(claims, instance);
  /* An owner that comes too late has run beside the present peer, so it is not its restart. */
  return !caller || caller->claim == SV_CLAIM_OPEN ? SV_CLAIM_OPEN
         : is_owner(caller, now)                   ? SV_CLAIM_OWNER
                                                   : SV_CLAIM_RIVAL;
}

SvTime sv_claims_refuse(SvClaims *claims, const uint8_t *instance, const SvRandom *random,
                        const uint8_t **nonce, SvTime now) {
  const Caller *caller = find_or_add(claims, instance, now);
  *nonce = caller->claim == SV_CLAIM_OPEN ? claims->nonce : NULL;
  if (*nonce && !claims->asking) {
    sv_random_fill(random, claims->nonce, SV_NONCE_SIZE);
    claims->asked_at = now;
    claims->asking = true;
  }
  return caller->since;
}

bool sv_claims_take_proof(SvClaims *claims, const uint8_t *nonce) {
  if (!claims->asking || !sv_same_secret(nonce, claims->nonce, SV_NONCE_SIZE))
    return false;
  claims->asking = false;
  for (guint i = 0; i < count(claims); i++)
    if (at(claims, i)->claim == SV_CLAIM_OPEN && at(claims, i)->since <= claims->asked_at)
      at(claims, i)->claim = SV_CLAIM_RIVAL;
  return true;
}

void sv_claims_rule_out(SvClaims *claims, const uint8_t *instance, SvTime now) {
  find_or_add(claims, instance, now)->claim = SV_CLAIM_RIVAL;
}

void sv_claims_hand_over(SvClaims *claims, const uint8_t *from, SvTime until, const uint8_t *to,
                         SvTime now) {
  const Caller *newcomer = find(claims, to);
  bool returns = newcomer && is_owner(newcomer, now);
  /* All who have had the line since an owner lost it had no right to it. */
  for (guint i = 0; returns && i < count(claims); i++)
    if (at(claims, i)->claim == SV_CLAIM_OWNER && at(claims, i)->since > newcomer->since)
      at(claims, i)->claim = SV_CLAIM_RIVAL;
  if (newcomer)
    g_array_remove_index(claims->callers, newcomer - at(claims, 0));
  Caller *displaced = find_or_add(claims, from, now);
  displaced->claim = returns ? SV_CLAIM_RIVAL : SV_CLAIM_OWNER;
  displaced->since = now;
  displaced->until = until;
  claims->asking = false;
}
