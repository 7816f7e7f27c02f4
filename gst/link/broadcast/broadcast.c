#include "link/broadcast/broadcast.h"

#define LARGEST_NUMBER ((uint64_t)1 << 62)

void sv_broadcast_keys_init(SvBroadcastKeys *keys, const SvLocal *local,
                            const uint8_t salt[SV_SALT_SIZE]) {
  uint8_t key[SV_KEY_SIZE];
  memcpy(keys->salt, salt, SV_SALT_SIZE);
  sv_expand(keys->master, SV_KEY_SIZE, local->credentials->secret, "broadcast 1", salt,
            SV_SALT_SIZE);
  sv_expand(key, sizeof key, keys->master, "announce", NULL, 0);
  sv_control_key_init(&keys->key, local->settings.control_cipher, key);
  sv_wipe(&key);
  sv_expand(keys->bundle_key, sizeof keys->bundle_key, keys->master, "bundle", NULL, 0);
}

void sv_broadcast_keys_clear(SvBroadcastKeys *keys) {
  sv_control_key_clear(&keys->key);
  sv_wipe(keys);
}

SvEpoch sv_broadcast_epoch(const SvBroadcastKeys *keys, const SvAnnouncement *announcement,
                           bool next) {
  SvEpoch epoch = {.number = announcement->epoch + next,
                   .base = next ? announcement->next_base : announcement->base,
                   .link_id = sv_get32(keys->salt),
                   .format = announcement->format};
  uint8_t info[1 + 8] = {announcement->stream};
  sv_put64(info + 1, epoch.number);
  sv_expand(epoch.secret, SV_KEY_SIZE, keys->master, "epoch", info, sizeof info);
  return epoch;
}

void sv_announcement_write(const SvAnnouncement *announcement, SvWriter *out) {
  sv_write8(out, announcement->stream);
  sv_write64(out, announcement->epoch);
  sv_write64(out, announcement->base);
  sv_write64(out, announcement->next_base);
  sv_write8(out, announcement->ended);
  sv_write64(out, announcement->end);
  sv_format_write(announcement->format, out);
  sv_write64(out, (uint64_t)announcement->clock);
}

bool sv_announcement_read(SvReader *in, SvAnnouncement *announcement) {
  announcement->stream = sv_read8(in);
  announcement->epoch = sv_read64(in);
  announcement->base = sv_read64(in);
  announcement->next_base = sv_read64(in);
  announcement->ended = sv_read8(in) & 1;
  announcement->end = sv_read64(in);
  bool valid =
      announcement->stream < SV_MAX_STREAMS &&
      (announcement->epoch | announcement->base | announcement->next_base) < LARGEST_NUMBER &&
      (announcement->format = sv_format_read(in));
  announcement->clock = (SvTime)(sv_read64(in) % LARGEST_NUMBER);
  return valid;
}
