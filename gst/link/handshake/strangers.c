#include "link/handshake/strangers.h"

#include "core/vault.h"

#define YOUNG (400 * SV_MS)

void sv_strangers_init(SvStrangers *strangers, const SvRandom *random) {
  *strangers = (SvStrangers){0};
  sv_random_fill(random, strangers->secret, SV_KEY_SIZE);
}

static void remove_at(SvStrangers *strangers, int position) {
  sv_vault_free(strangers->entries[position]);
  strangers->count--;
  memmove(strangers->entries + position, strangers->entries + position + 1,
          (strangers->count - position) * sizeof(SvStranger *));
}

static bool is_same_instance(const SvStranger *a, const SvStranger *b) {
  return memcmp(a->agreement.greeting.instance, b->agreement.greeting.instance, SV_INSTANCE_SIZE) ==
         0;
}

void sv_strangers_clear(SvStrangers *strangers, const SvStranger *kept, bool others_too) {
  bool later = kept != NULL;
  for (int i = strangers->count - 1; i >= 0; i--) {
    const SvStranger *entry = strangers->entries[i];
    if (entry == kept)
      later = false;
    else if (kept && is_same_instance(entry, kept) ? !later : others_too)
      remove_at(strangers, i);
  }
}

void sv_strangers_expire(SvStrangers *strangers, SvTime now) {
  for (int i = strangers->count - 1; i >= 0; i--)
    if (strangers->entries[i]->expires <= now)
      remove_at(strangers, i);
}

SvTime sv_strangers_deadline(const SvStrangers *strangers) {
  SvTime next = SV_NEVER;
  for (int i = 0; i < strangers->count; i++)
    next = MIN(next, strangers->entries[i]->expires);
  return next;
}

int sv_strangers_count_at(const SvStrangers *strangers, const SvRoute *route) {
  int count = 0;
  for (int i = 0; i < strangers->count; i++)
    count += sv_route_equal(&strangers->entries[i]->route, route);
  return count;
}

/* One that was accepted only waits to repeat its verdict, which its link also tells. */
static bool is_expendable(const SvStranger *entry) {
  return !entry->had_cookie || entry->state == SV_ACCEPTED;
}

bool sv_strangers_make_room(SvStrangers *strangers, const SvRoute *route, bool has_cookie,
                            SvTime now) {
  bool crowded = sv_strangers_count_at(strangers, route) >= SV_MAX_STRANGERS_AT_ADDRESS;
  if (!crowded && strangers->count < SV_MAX_STRANGERS)
    return true;
  int victim = -1;
  for (int i = strangers->count - 1; has_cookie && i >= 0; i--) {
    const SvStranger *entry = strangers->entries[i];
    bool eligible = (!crowded || sv_route_equal(&entry->route, route)) &&
                    (is_expendable(entry) || now - entry->arrived >= YOUNG);
    if (eligible &&
        (victim < 0 || is_expendable(entry) || !is_expendable(strangers->entries[victim])))
      victim = i;
  }
  if (victim >= 0)
    remove_at(strangers, victim);
  return victim >= 0;
}

SvStranger *sv_strangers_add(SvStrangers *strangers, const SvStranger *stranger) {
  g_assert(strangers->count < SV_MAX_STRANGERS);
  SvStranger *entry = strangers->entries[strangers->count++] = sv_vault_new(SvStranger);
  *entry = *stranger;
  return entry;
}

void sv_strangers_digest(const SvStrangers *strangers, const SvReader *body,
                         uint8_t digest[SV_DIGEST_SIZE]) {
  sv_expand(digest, SV_DIGEST_SIZE, strangers->secret, "digest", body->at, body->left);
}

void sv_strangers_cookie(const SvStrangers *strangers, const SvRoute *route, SvTime now,
                         SvTime lifetime, uint8_t cookie[SV_COOKIE_SIZE]) {
  uint8_t bytes[sizeof route->remote.ip + 2 + 8];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_write_bytes(&out, route->remote.ip, sizeof route->remote.ip);
  sv_write16(&out, route->remote.port);
  sv_write64(&out, (uint64_t)(now / lifetime));
  sv_expand(cookie, SV_COOKIE_SIZE, strangers->secret, "cookie", bytes, sizeof bytes);
}

bool sv_strangers_check_cookie(const SvStrangers *strangers, const SvRoute *route, SvTime now,
                               SvTime lifetime, const uint8_t cookie[SV_COOKIE_SIZE]) {
  for (int age = 0; age < 2 && !sodium_is_zero(cookie, SV_COOKIE_SIZE); age++) {
    uint8_t expected[SV_COOKIE_SIZE];
    sv_strangers_cookie(strangers, route, now - age * lifetime, lifetime, expected);
    if (sv_same_secret(expected, cookie, SV_COOKIE_SIZE))
      return true;
  }
  return false;
}
