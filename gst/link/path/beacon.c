#include "link/path/beacon.h"

#include <glib.h>

#include "core/limits.h"
#include "core/secret.h"

#define STAMP_LIFETIME (2 * SV_MAX_ROUND_TRIP)
#define WHOLE_LOSS 255.0

static void write_stamp(const SvStamp *stamp, SvWriter *out) {
  sv_write32(out, stamp->clock);
  sv_write_bytes(out, stamp->tag, sizeof stamp->tag);
}

static void read_stamp(SvReader *in, SvStamp *stamp) {
  stamp->clock = sv_read32(in);
  sv_read_into(in, stamp->tag, sizeof stamp->tag);
}

void sv_beacon_write(const SvBeacon *beacon, SvWriter *out) {
  sv_write8(out, beacon->flags);
  sv_write8(out, beacon->slot);
  write_stamp(&beacon->stamp, out);
  write_stamp(&beacon->echo, out);
  sv_write32(out, (uint32_t)MIN(beacon->held / SV_US, UINT32_MAX));
  sv_write16(out, beacon->sent);
  sv_write8(out, (uint8_t)(beacon->loss * WHOLE_LOSS + 0.5));
}

bool sv_beacon_read(SvReader *in, SvBeacon *beacon) {
  beacon->flags = sv_read8(in);
  beacon->slot = sv_read8(in);
  read_stamp(in, &beacon->stamp);
  read_stamp(in, &beacon->echo);
  beacon->held = sv_read32(in) * SV_US;
  beacon->sent = sv_read16(in);
  beacon->loss = sv_read8(in) / WHOLE_LOSS;
  return !in->failed;
}

static SvStamp sign(const uint8_t *key, const SvRoute *route, int64_t microseconds) {
  SvStamp stamp = {.clock = (uint32_t)microseconds};
  uint8_t bytes[sizeof route->remote.ip + 2 + 1 + 8];
  SvWriter out = sv_writer(bytes, sizeof bytes);
  sv_address_write(&route->remote, &out);
  sv_write8(&out, route->uplink);
  sv_write64(&out, (uint64_t)microseconds);
  crypto_shorthash(stamp.tag, bytes, sizeof bytes, key);
  return stamp;
}

SvStamp sv_stamp_make(const uint8_t key[SV_STAMP_KEY_SIZE], const SvRoute *route, SvTime now) {
  return sign(key, route, now / SV_US);
}

SvTime sv_beacon_round_trip(const SvBeacon *beacon, const uint8_t key[SV_STAMP_KEY_SIZE],
                            const SvRoute *route, SvTime now) {
  uint32_t age = (uint32_t)(now / SV_US) - beacon->echo.clock;
  SvStamp expected = sign(key, route, now / SV_US - age);
  if (age * SV_US > STAMP_LIFETIME ||
      !sv_same_secret(expected.tag, beacon->echo.tag, sizeof expected.tag))
    return SV_NEVER;
  return MAX(age * SV_US - beacon->held, SV_US);
}
