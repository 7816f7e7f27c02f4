/* One sender, any number of listeners and no way back. Keys follow from the shared key and a salt
 * that the sender draws at each start and announces with its epochs and formats. */
#pragma once

#include "link/control.h"
#include "link/handshake/handshake.h"
#include "link/repair/bundle.h"
#include "link/stream/epoch.h"

#define SV_SALT_SIZE 16
#define SV_ANNOUNCE_INTERVAL (250 * SV_MS)

typedef struct {
  uint8_t salt[SV_SALT_SIZE];
  uint8_t master[SV_KEY_SIZE];
  SvControlKey key;
  uint8_t bundle_key[SV_BUNDLE_KEY_SIZE];
} SvBroadcastKeys;

/* Each announcement names the epoch in use and the one after it, so that a change of key needs no
 * announcement of its own to arrive. */
typedef struct {
  uint8_t stream;
  uint64_t epoch, base, next_base;
  bool ended;
  uint64_t end;
  SvFormat *format;
  SvTime clock; /* how long the sender has run, or 0 if it does not say */
} SvAnnouncement;

typedef struct SvBroadcaster SvBroadcaster;
typedef struct SvListener SvListener;

SvBroadcaster *sv_broadcaster_new(SvStreams *streams, SvLinkStatus *status);
void sv_broadcaster_free(SvBroadcaster *broadcaster);
void sv_broadcaster_set_group(SvBroadcaster *broadcaster, const SvRoute *group, SvTime now);
void sv_broadcaster_send(SvBroadcaster *broadcaster, const uint8_t *data, size_t size,
                         int traffic_class);
const uint8_t *sv_broadcaster_bundle_key(const SvBroadcaster *broadcaster);
SvTime sv_broadcaster_tick(SvBroadcaster *broadcaster, SvTime now);

SvListener *sv_listener_new(SvStreams *streams, SvLinkStatus *status);
void sv_listener_free(SvListener *listener);
bool sv_listener_take(SvListener *listener, const SvHeader *header, SvReader *body,
                      const SvRoute *from, SvTime now);
/* NULL while it follows nobody. */
const uint8_t *sv_listener_bundle_key(const SvListener *listener);
SvTime sv_listener_tick(SvListener *listener, SvTime now);

/* What both share. */
void sv_broadcast_keys_init(SvBroadcastKeys *keys, const SvLocal *local,
                            const uint8_t salt[SV_SALT_SIZE]);
void sv_broadcast_keys_clear(SvBroadcastKeys *keys);
/* The announced epoch, or with `next` the one after it. The caller wipes it. */
SvEpoch sv_broadcast_epoch(const SvBroadcastKeys *keys, const SvAnnouncement *announcement,
                           bool next);
void sv_announcement_write(const SvAnnouncement *announcement, SvWriter *out);
/* On success the caller owns the format. */
bool sv_announcement_read(SvReader *in, SvAnnouncement *announcement);
