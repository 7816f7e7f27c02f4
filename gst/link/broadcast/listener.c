#include "core/vault.h"
#include "link/broadcast/broadcast.h"
#include "link/handshake/refusals.h"
#include "link/stream/receiver-private.h"

#define SILENCE_LIMIT (400 * SV_MS)
/* How far a live sender may seem to fall behind: by a slower path, and by its clock's drift. */
#define MOST_LAG SV_SECOND
enum { DRIFT = 2000 };

/* What is remembered of one start of a sender. */
typedef struct {
  uint8_t salt[SV_SALT_SIZE];
  uint64_t rank;           /* the order in which they were first followed */
  uint64_t next_counter;   /* of announcements */
  SvTime heard, its_clock; /* at the latest of them */
  bool hung_up;
  SvFloor floors[SV_MAX_STREAMS];
} Source;

struct SvListener {
  SvStreams *streams;
  SvLinkStatus *status;
  SvBroadcastKeys keys;
  Source *source;      /* the one that is followed, or NULL */
  GHashTable *sources; /* by salt */
};

static guint hash_salt(gconstpointer salt) {
  return sv_get32(salt);
}

static gboolean is_same_salt(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, SV_SALT_SIZE) == 0;
}

SvListener *sv_listener_new(SvStreams *streams, SvLinkStatus *status) {
  SvListener *listener = sv_vault_new(SvListener);
  *listener = (SvListener){.streams = streams,
                           .status = status,
                           .sources = g_hash_table_new_full(hash_salt, is_same_salt, NULL, g_free)};
  /* It has no way back. */
  streams->held = streams->one_way = true;
  streams->repairs = streams->local->settings.repair != SV_REPAIR_OFF;
  return listener;
}

void sv_listener_free(SvListener *listener) {
  sv_broadcast_keys_clear(&listener->keys);
  g_hash_table_unref(listener->sources);
  sv_vault_free(listener);
}

static bool is_vacant(const SvListener *listener, SvTime now) {
  return !listener->source || now - listener->streams->last_heard >= SILENCE_LIMIT ||
         sv_streams_have_ended(listener->streams);
}

/* A recording of what this listener has missed is behind the time that has passed since. */
static bool is_live(const Source *source, const SvAnnouncement *announcement, SvTime now) {
  SvTime passed = now - source->heard;
  return announcement->clock == 0 ||
         announcement->clock - source->its_clock >= passed - passed / DRIFT - MOST_LAG;
}

/* What took a sender's place in a stall may be a recording, so that sender gets the place back. */
static bool outranks(const SvListener *listener, const Source *source) {
  return source && !source->hung_up && source->rank < listener->source->rank;
}

static Source *add_source(SvListener *listener, const uint8_t *salt, const SvRoute *from,
                          SvTime now) {
  guint count = g_hash_table_size(listener->sources);
  if (count >= SV_MAX_OLD_SALTS) {
    sv_notify(listener->streams->notifier, SV_NOTICE_OTHER_PEER, now,
              "Refused %s: the broadcast has started anew %d times, which is all that a listener "
              "remembers. Restart this end.",
              sv_route_text(from).text, SV_MAX_OLD_SALTS);
    return NULL;
  }
  Source *source = g_new0(Source, 1);
  memcpy(source->salt, salt, SV_SALT_SIZE);
  source->rank = count;
  g_hash_table_insert(listener->sources, source->salt, source);
  return source;
}

/* Takes over `keys`. */
static void tune(SvListener *listener, Source *source, SvBroadcastKeys *keys, SvTime now) {
  SvStreams *streams = listener->streams;
  if (listener->source)
    listener->source->hung_up = sv_streams_have_ended(streams);
  for (int stream = 0; listener->source && stream < SV_MAX_STREAMS; stream++)
    if (streams->receivers[stream]) {
      sv_receiver_forget_keys(streams->receivers[stream], now);
      listener->source->floors[stream] = streams->receivers[stream]->floor;
    }
  sv_broadcast_keys_clear(&listener->keys);
  listener->keys = *keys;
  sv_wipe(keys);
  listener->source = source;
  streams->linked = false;
  sv_streams_reset(streams, now);
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (source->floors[stream].counter > 0)
      sv_streams_receiver(streams, stream)->floor = source->floors[stream];
}

static void follow(SvListener *listener, const SvAnnouncement *announcement, const SvRoute *from,
                   SvTime now) {
  SvStreams *streams = listener->streams;
  SvReceiver *receiver = sv_streams_receiver(streams, announcement->stream);
  streams->last_heard = listener->source->heard = now;
  listener->source->its_clock = announcement->clock;
  listener->status->address = from->remote;
  sv_alarm_ring(streams->alarm);
  if (!streams->linked) {
    streams->linked = true;
    streams->local->counters.links++;
    listener->status->state = SV_LINK_SECURED;
    sv_announce(streams->notifier, SV_EVENT_JOINED, 0);
    sv_notify(streams->notifier, SV_NOTICE_SECURED, now, "Broadcast secured, from %s.",
              sv_route_text(from).text);
  }
  for (int next = 0; next < 2; next++) {
    uint64_t number = announcement->epoch + next;
    if (number < receiver->epoch_in_use || sv_receiver_holds(receiver, number))
      continue;
    SvEpoch epoch = sv_broadcast_epoch(&listener->keys, announcement, next);
    sv_receiver_install(receiver, &epoch, now);
    sv_wipe(&epoch);
  }
  sv_receiver_retire_before(receiver, announcement->epoch, now);
  if (announcement->ended)
    sv_receiver_hang_up(receiver, announcement->end, now);
}

static bool take_announcement(SvListener *listener, const uint8_t *salt, SvReader *body,
                              const SvRoute *from, SvTime now) {
  SvStreams *streams = listener->streams;
  Source *source = g_hash_table_lookup(listener->sources, salt);
  bool followed = source && source == listener->source;
  if (!followed && !is_vacant(listener, now) && !outranks(listener, source))
    return false;

  SvBroadcastKeys keys = {0};
  SvAnnouncement announcement = {0};
  uint8_t plain[SV_MAX_MESSAGE];
  uint64_t counter;
  if (!followed)
    sv_broadcast_keys_init(&keys, streams->local, salt);
  bool genuine = sv_control_open(followed ? &listener->keys.key : &keys.key, body->at, body->left,
                                 plain, &counter);
  SvReader message = sv_reader(plain, genuine ? body->left - SV_CONTROL_OVERHEAD : 0);
  bool fresh = genuine && (!source || counter >= source->next_counter) && counter != UINT64_MAX &&
               sv_announcement_read(&message, &announcement);
  if (!genuine && !source)
    sv_name_own_refusal(streams->local, streams->notifier, SV_PROOF_WRONG_SECRET, NULL, from, now);
  if (fresh && !followed) {
    fresh = (is_vacant(listener, now) || (source && is_live(source, &announcement, now))) &&
            (source || (source = add_source(listener, salt, from, now)));
    if (fresh)
      tune(listener, source, &keys, now);
  }
  if (fresh) {
    source->next_counter = counter + 1;
    follow(listener, &announcement, from, now);
  }
  sv_format_set(&announcement.format, NULL);
  sv_broadcast_keys_clear(&keys);
  return fresh;
}

bool sv_listener_take(SvListener *listener, const SvHeader *header, SvReader *body,
                      const SvRoute *from, SvTime now) {
  SvStreams *streams = listener->streams;
  if (!sv_header_matches(streams->local, header)) {
    if (header->type == SV_DATAGRAM_ANNOUNCE || header->type == SV_DATAGRAM_DIAL)
      sv_name_mismatch(streams->local, streams->notifier, header, from, now);
    return false;
  }
  const uint8_t *salt = sv_read_bytes(body, SV_SALT_SIZE);
  return header->type == SV_DATAGRAM_ANNOUNCE && header->index == 0 && salt &&
         take_announcement(listener, salt, body, from, now);
}

const uint8_t *sv_listener_bundle_key(const SvListener *listener) {
  return listener->source ? listener->keys.bundle_key : NULL;
}

SvTime sv_listener_tick(SvListener *listener, SvTime now) {
  SvStreams *streams = listener->streams;
  if (!streams->linked)
    return SV_NEVER;
  if (now < streams->last_heard + SV_LEAST_TIME_TO_LOSE)
    return streams->last_heard + SV_LEAST_TIME_TO_LOSE;
  /* The salt stays: the same broadcast may come back after an outage. */
  bool expected = sv_streams_have_ended(streams);
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (streams->receivers[stream])
      sv_receiver_forget_keys(streams->receivers[stream], now);
  streams->linked = false;
  streams->local->counters.links_lost += !expected;
  listener->status->state = expected ? SV_LINK_WAITING : SV_LINK_LOST;
  sv_announce(streams->notifier, SV_EVENT_LEFT, 0);
  sv_notify(streams->notifier, expected ? SV_NOTICE_PEER_LEFT : SV_NOTICE_LOST, now, "%s",
            expected ? "The broadcast has ended. Waiting for the next."
                     : "Link lost: the broadcast has been silent for 10 s. Still listening.");
  return SV_NEVER;
}
