#include "core/vault.h"
#include "link/broadcast/broadcast.h"
#include "link/stream/sender-private.h"

/* Nobody acks a broadcast, so news is announced a few times in quick succession. */
#define QUICK_REPEATS 4
#define QUICK_INTERVAL (20 * SV_MS)

typedef struct {
  SvAnnouncement announcement;
  SvTime next_announce, next_epoch, epoch_began;
  int quick_repeats;
  uint64_t hang_ups;
} Stream;

struct SvBroadcaster {
  SvStreams *streams;
  SvRoute group;
  SvTime started;
  SvLinkStatus *status;
  SvBroadcastKeys keys;
  uint64_t counter;
  SvTime next_lookup;
  Stream states[SV_MAX_STREAMS];
};

SvBroadcaster *sv_broadcaster_new(SvStreams *streams, SvLinkStatus *status) {
  SvBroadcaster *broadcaster = sv_vault_new(SvBroadcaster);
  uint8_t salt[SV_SALT_SIZE];
  *broadcaster = (SvBroadcaster){.streams = streams, .status = status, .next_lookup = SV_LONG_AGO};
  streams->takes_trailers = streams->one_way = true;
  streams->repairs = streams->local->settings.repair == SV_REPAIR_AHEAD;
  sv_random_fill(streams->local->random, salt, sizeof salt);
  sv_broadcast_keys_init(&broadcaster->keys, streams->local, salt);
  return broadcaster;
}

void sv_broadcaster_free(SvBroadcaster *broadcaster) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    sv_format_set(&broadcaster->states[stream].announcement.format, NULL);
  sv_broadcast_keys_clear(&broadcaster->keys);
  sv_vault_free(broadcaster);
}

void sv_broadcaster_set_group(SvBroadcaster *broadcaster, const SvRoute *group, SvTime now) {
  SvStreams *streams = broadcaster->streams;
  broadcaster->group = *group;
  broadcaster->status->address = group->remote;
  if (streams->linked)
    return;
  streams->linked = true;
  streams->local->counters.links++;
  broadcaster->started = now;
  broadcaster->status->state = SV_LINK_SECURED;
  sv_announce(streams->notifier, SV_EVENT_JOINED, 0);
  sv_notify(streams->notifier, SV_NOTICE_SECURED, now, "Broadcast secured, sending to %s.",
            sv_route_text(group).text);
}

void sv_broadcaster_send(SvBroadcaster *broadcaster, const uint8_t *data, size_t size,
                         int traffic_class) {
  if (!broadcaster->streams->linked)
    return;
  SvDatagram *datagram =
      sv_outbox_add_datagram(&broadcaster->streams->local->outbox, &broadcaster->group, size);
  memcpy(datagram->data, data, size);
  datagram->traffic_class = traffic_class;
}

const uint8_t *sv_broadcaster_bundle_key(const SvBroadcaster *broadcaster) {
  return broadcaster->keys.bundle_key;
}

static void announce(SvBroadcaster *broadcaster, Stream *stream, SvTime now) {
  uint8_t plain[SV_MAX_MESSAGE], sealed[SV_MAX_CONTROL];
  SvWriter message = sv_writer(plain, sizeof plain), out = sv_writer(sealed, sizeof sealed);
  stream->announcement.clock = now - broadcaster->started + 1;
  sv_announcement_write(&stream->announcement, &message);
  sv_header_write(broadcaster->streams->local, SV_DATAGRAM_ANNOUNCE, 0, &out);
  sv_write_bytes(&out, broadcaster->keys.salt, SV_SALT_SIZE);
  sv_control_seal(&broadcaster->keys.key, broadcaster->counter++, plain, message.size, &out);
  sv_outbox_send(&broadcaster->streams->local->outbox, &broadcaster->group, &out);
  stream->quick_repeats = MAX(stream->quick_repeats - 1, 0);
  stream->next_announce = now + (stream->quick_repeats > 0 ? QUICK_INTERVAL : SV_ANNOUNCE_INTERVAL);
}

static void begin_epoch(SvBroadcaster *broadcaster, Stream *stream, SvSender *sender, SvTime now) {
  SvAnnouncement *announcement = &stream->announcement;
  bool as_announced =
      announcement->format == sender->format && stream->hang_ups == sender->hang_ups;
  /* Listeners already hold the next epoch with the old format, so a surprise skips it. */
  announcement->epoch += as_announced ? 1 : announcement->format ? 2 : 0;
  announcement->base = as_announced ? announcement->next_base : sender->counter;
  announcement->next_base = sender->counter;
  announcement->stream = (uint8_t)sender->stream;
  announcement->ended = false;
  sv_format_set(&announcement->format, sender->format);
  SvEpoch epoch = sv_broadcast_epoch(&broadcaster->keys, announcement, false);
  sv_sender_use_epoch(sender, &epoch);
  sv_wipe(&epoch);
  sender->key_acked = as_announced;
  stream->hang_ups = sender->hang_ups;
  stream->epoch_began = stream->next_announce = now;
  stream->next_epoch = now + sv_epoch_length(broadcaster->streams->local);
  stream->quick_repeats = as_announced ? 0 : QUICK_REPEATS;
}

static SvTime run_talk(SvBroadcaster *broadcaster, Stream *stream, SvSender *sender, SvTime now) {
  bool began = stream->announcement.format;
  if (began && sv_sender_needs_key(sender))
    stream->next_epoch = stream->epoch_began + SV_SECOND / SV_ROUNDS_PER_SECOND;
  if (!began || now >= stream->next_epoch)
    begin_epoch(broadcaster, stream, sender, now);
  if (now >= stream->next_announce)
    announce(broadcaster, stream, now);
  /* A file starts only when listeners have had time to hear the announcement. */
  sender->key_acked |= stream->quick_repeats == 0;
  return MIN(stream->next_announce, stream->next_epoch);
}

static SvTime run_hang_up(SvBroadcaster *broadcaster, Stream *stream, SvSender *sender,
                          SvTime now) {
  if (!stream->announcement.ended) {
    stream->announcement.ended = true;
    stream->announcement.end = sender->counter;
    stream->next_announce = now;
    stream->quick_repeats = 2 * QUICK_REPEATS;
  }
  if (stream->announcement.format && now >= stream->next_announce)
    announce(broadcaster, stream, now);
  if (stream->announcement.format && stream->quick_repeats > 0)
    return stream->next_announce;
  sender->talk = SV_HUNG_UP;
  return SV_NEVER;
}

SvTime sv_broadcaster_tick(SvBroadcaster *broadcaster, SvTime now) {
  SvStreams *streams = broadcaster->streams;
  if (!streams->linked) {
    if (now >= broadcaster->next_lookup) {
      broadcaster->next_lookup = now + SV_SECOND;
      sv_announce(streams->notifier, SV_EVENT_LOOK_UP, 0);
    }
    return broadcaster->next_lookup;
  }
  SvTime next = SV_NEVER;
  for (int i = 0; i < SV_MAX_STREAMS; i++) {
    SvSender *sender = streams->senders[i];
    if (sender && sv_sender_is_talking(sender))
      next = sv_earlier(next, run_talk(broadcaster, &broadcaster->states[i], sender, now));
    else if (sender && sender->talk == SV_HANGING_UP)
      next = sv_earlier(next, run_hang_up(broadcaster, &broadcaster->states[i], sender, now));
  }
  return next;
}
