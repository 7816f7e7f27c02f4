#include "link/broadcast/broadcast.h"
#include "link/stream/sender.h"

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
  SvContext *context;
  SvLinkStatus *status;
  SvBroadcastKeys keys;
  uint64_t counter;
  SvTime next_lookup;
  Stream streams[SV_MAX_STREAMS];
};

SvBroadcaster *sv_broadcaster_new(SvContext *context, SvLinkStatus *status) {
  SvBroadcaster *broadcaster = g_new(SvBroadcaster, 1);
  uint8_t salt[SV_SALT_SIZE];
  *broadcaster = (SvBroadcaster){.context = context, .status = status, .next_lookup = SV_LONG_AGO};
  sv_random_fill(context->host.random, salt, sizeof salt);
  sv_broadcast_keys_init(&broadcaster->keys, context, salt);
  return broadcaster;
}

void sv_broadcaster_free(SvBroadcaster *broadcaster) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    sv_format_set(&broadcaster->streams[stream].announcement.format, NULL);
  sv_broadcast_keys_clear(&broadcaster->keys);
  g_free(broadcaster);
}

void sv_broadcaster_set_group(SvBroadcaster *broadcaster, const SvAddress *group, SvTime now) {
  SvContext *context = broadcaster->context;
  broadcaster->status->address = *group;
  if (context->linked)
    return;
  context->linked = true;
  context->counters.links++;
  broadcaster->status->state = SV_LINK_SECURED;
  sv_notify(&context->notifier, SV_NOTICE_SECURED, now, "Broadcast secured, sending to %s.",
            sv_address_text(group).text);
}

static void announce(SvBroadcaster *broadcaster, Stream *stream, SvTime now) {
  uint8_t plain[SV_MAX_MESSAGE], sealed[SV_MAX_CONTROL];
  SvWriter message = sv_writer(plain, sizeof plain), out = sv_writer(sealed, sizeof sealed);
  sv_announcement_write(&stream->announcement, &message);
  sv_header_write(broadcaster->context, SV_DATAGRAM_ANNOUNCE, 0, &out);
  sv_write_bytes(&out, broadcaster->keys.salt, SV_SALT_SIZE);
  sv_control_seal(&broadcaster->keys.key, broadcaster->counter++, plain, message.size, &out);
  sv_context_send(broadcaster->context, &broadcaster->status->address, &out);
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
  stream->next_epoch = now + sv_epoch_length(broadcaster->context);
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
  SvContext *context = broadcaster->context;
  if (!context->linked) {
    if (now >= broadcaster->next_lookup) {
      broadcaster->next_lookup = now + SV_SECOND;
      if (context->host.dialling)
        context->host.dialling(context->host.user);
    }
    return broadcaster->next_lookup;
  }
  SvTime next = SV_NEVER;
  for (int i = 0; i < SV_MAX_STREAMS; i++) {
    SvSender *sender = context->senders[i];
    if (sender && sv_sender_is_talking(sender))
      next = sv_earlier(next, run_talk(broadcaster, &broadcaster->streams[i], sender, now));
    else if (sender && sender->talk == SV_HANGING_UP)
      next = sv_earlier(next, run_hang_up(broadcaster, &broadcaster->streams[i], sender, now));
  }
  return next;
}
