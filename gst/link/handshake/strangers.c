#include "link/handshake/strangers.h"

#define YOUNG (400 * SV_MS)

void sv_strangers_init(SvStrangers *strangers, const SvRandom *random) {
  *strangers = (SvStrangers){0};
  sv_random_fill(random, strangers->secret, SV_KEY_SIZE);
}

static void remove_at(SvStrangers *strangers, int position) {
  sv_free_secret(strangers->entries[position], sizeof(SvStranger));
  strangers->count--;
  memmove(strangers->entries + position, strangers->entries + position + 1,
          (strangers->count - position) * sizeof(SvStranger *));
}

void sv_strangers_clear(SvStrangers *strangers, const SvStranger *kept) {
  bool later = kept != NULL;
  for (int i = strangers->count - 1; i >= 0; i--) {
    const SvStranger *entry = strangers->entries[i];
    if (entry == kept)
      later = false;
    else if (!later || memcmp(entry->agreement.greeting.instance, kept->agreement.greeting.instance,
                              SV_INSTANCE_SIZE) != 0)
      remove_at(strangers, i);
  }
}

SvTime sv_strangers_expire(SvStrangers *strangers, SvTime now) {
  SvTime next = SV_NEVER;
  for (int i = strangers->count - 1; i >= 0; i--)
    if (strangers->entries[i]->expires <= now)
      remove_at(strangers, i);
    else
      next = MIN(next, strangers->entries[i]->expires);
  return next;
}

int sv_strangers_count_at(const SvStrangers *strangers, const SvAddress *address) {
  int count = 0;
  for (int i = 0; i < strangers->count; i++)
    count += sv_address_equal(&strangers->entries[i]->address, address);
  return count;
}

bool sv_strangers_make_room(SvStrangers *strangers, const SvAddress *address, bool has_cookie,
                            SvTime now) {
  bool crowded = sv_strangers_count_at(strangers, address) >= SV_MAX_STRANGERS_AT_ADDRESS;
  if (!crowded && strangers->count < SV_MAX_STRANGERS)
    return true;
  int victim = -1;
  for (int i = strangers->count - 1; has_cookie && i >= 0; i--) {
    const SvStranger *entry = strangers->entries[i];
    bool eligible = (!crowded || sv_address_equal(&entry->address, address)) &&
                    (!entry->had_cookie || now - entry->arrived >= YOUNG);
    if (eligible && (victim < 0 || !entry->had_cookie || strangers->entries[victim]->had_cookie))
      victim = i;
  }
  if (victim >= 0)
    remove_at(strangers, victim);
  return victim >= 0;
}

SvStranger *sv_strangers_add(SvStrangers *strangers, const SvStranger *stranger) {
  g_assert(strangers->count < SV_MAX_STRANGERS);
  return strangers->entries[strangers->count++] = g_memdup2(stranger, sizeof *stranger);
}

void sv_strangers_digest(const SvStrangers *strangers, const SvReader *body,
                         uint8_t digest[SV_DIGEST_SIZE]) {
  sv_expand(digest, SV_DIGEST_SIZE, strangers->secret, "digest", body->at, body->left);
}

void sv_strangers_cookie(const SvStrangers *strangers, const SvAddress *address, SvTime now,
                         SvTime lifetime, uint8_t cookie[SV_COOKIE_SIZE]) {
  uint8_t bytes[sizeof address->ip + 2 + 8];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_write_bytes(&out, address->ip, sizeof address->ip);
  sv_write16(&out, address->port);
  sv_write64(&out, (uint64_t)(now / lifetime));
  sv_expand(cookie, SV_COOKIE_SIZE, strangers->secret, "cookie", bytes, sizeof bytes);
}

bool sv_strangers_check_cookie(const SvStrangers *strangers, const SvAddress *address, SvTime now,
                               SvTime lifetime, const uint8_t cookie[SV_COOKIE_SIZE]) {
  for (int age = 0; age < 2 && !sodium_is_zero(cookie, SV_COOKIE_SIZE); age++) {
    uint8_t expected[SV_COOKIE_SIZE];
    sv_strangers_cookie(strangers, address, now - age * lifetime, lifetime, expected);
    if (sv_same_secret(expected, cookie, SV_COOKIE_SIZE))
      return true;
  }
  return false;
}
