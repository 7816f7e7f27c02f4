#include "link/broadcast/broadcast.h"
#include "link/stream/receiver.h"
#include "link/stream/streams.h"

#define SILENCE_LIMIT (400 * SV_MS)

struct SvListener {
  SvContext *context;
  SvLinkStatus *status;
  bool tuned;
  SvBroadcastKeys keys;
  uint64_t next_counter;
  GHashTable *old_salts; /* of GBytes */
};

static void free_salt(void *salt) {
  g_bytes_unref(salt);
}

SvListener *sv_listener_new(SvContext *context, SvLinkStatus *status) {
  SvListener *listener = g_new(SvListener, 1);
  *listener = (SvListener){.context = context,
                           .status = status,
                           .old_salts =
                               g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_salt, NULL)};
  return listener;
}

void sv_listener_free(SvListener *listener) {
  sv_broadcast_keys_clear(&listener->keys);
  g_hash_table_unref(listener->old_salts);
  g_free(listener);
}

static bool may_follow(SvListener *listener, const uint8_t *salt, const SvAddress *from,
                       SvTime now) {
  g_autoptr(GBytes) key = g_bytes_new_static(salt, SV_SALT_SIZE);
  bool is_old = g_hash_table_contains(listener->old_salts, key);
  if (listener->tuned && now - listener->context->last_heard < SILENCE_LIMIT &&
      (is_old || !sv_streams_have_ended(listener->context)))
    return false;
  if (is_old) {
    sv_notify(&listener->context->notifier, SV_NOTICE_OTHER_PEER, now,
              "Refused %s: this listener has left that broadcast, so it takes it for a recording. "
              "If it is live, restart either end.",
              sv_address_text(from).text);
    return false;
  }
  if (g_hash_table_size(listener->old_salts) < SV_MAX_OLD_SALTS)
    return true;
  sv_notify(&listener->context->notifier, SV_NOTICE_OTHER_PEER, now,
            "Refused %s: the broadcast has started anew %d times, which is all that a listener "
            "remembers. Restart this end.",
            sv_address_text(from).text, SV_MAX_OLD_SALTS);
  return false;
}

/* Takes over `keys`. */
static void tune(SvListener *listener, SvBroadcastKeys *keys, SvTime now) {
  if (listener->tuned)
    g_hash_table_add(listener->old_salts, g_bytes_new(listener->keys.salt, SV_SALT_SIZE));
  sv_broadcast_keys_clear(&listener->keys);
  listener->keys = *keys;
  sv_wipe(keys);
  listener->tuned = true;
  listener->context->linked = false;
  listener->next_counter = 0;
  sv_streams_reset(listener->context, now);
}

static void follow(SvListener *listener, const SvAnnouncement *announcement, const SvAddress *from,
                   SvTime now) {
  SvContext *context = listener->context;
  SvReceiver *receiver = sv_receiver_of(context, announcement->stream);
  context->last_heard = now;
  listener->status->address = *from;
  if (!context->linked) {
    context->linked = true;
    context->counters.links++;
    listener->status->state = SV_LINK_SECURED;
    sv_notify(&context->notifier, SV_NOTICE_SECURED, now, "Broadcast secured, from %s.",
              sv_address_text(from).text);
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

bool sv_listener_take(SvListener *listener, const SvHeader *header, SvReader *body,
                      const SvAddress *from, SvTime now) {
  SvContext *context = listener->context;
  if (!sv_header_matches(context, header)) {
    if (header->type == SV_DATAGRAM_ANNOUNCE || header->type == SV_DATAGRAM_DIAL)
      sv_header_name_mismatch(context, header, from, now);
    return false;
  }
  const uint8_t *salt = sv_read_bytes(body, SV_SALT_SIZE);
  if (header->type != SV_DATAGRAM_ANNOUNCE || header->index != 0 || !salt)
    return false;
  bool same_salt = listener->tuned && memcmp(salt, listener->keys.salt, SV_SALT_SIZE) == 0;
  if (!same_salt && !may_follow(listener, salt, from, now))
    return false;

  SvBroadcastKeys keys = {0};
  SvAnnouncement announcement = {0};
  uint8_t plain[SV_MAX_MESSAGE];
  uint64_t counter;
  if (!same_salt)
    sv_broadcast_keys_init(&keys, context, salt);
  bool genuine = sv_control_open(same_salt ? &listener->keys.key : &keys.key, body->at, body->left,
                                 plain, &counter);
  SvReader message = sv_reader(plain, genuine ? body->left - SV_CONTROL_OVERHEAD : 0);
  bool fresh = genuine && (!same_salt || counter >= listener->next_counter) &&
               sv_announcement_read(&message, &announcement);
  if (!genuine && !same_salt)
    sv_name_own_refusal(context, SV_PROOF_WRONG_SECRET, NULL, from, now);
  if (fresh && !same_salt)
    tune(listener, &keys, now);
  if (fresh) {
    listener->next_counter = counter + 1;
    follow(listener, &announcement, from, now);
  }
  sv_format_set(&announcement.format, NULL);
  sv_broadcast_keys_clear(&keys);
  return fresh;
}

SvTime sv_listener_tick(SvListener *listener, SvTime now) {
  SvContext *context = listener->context;
  if (!context->linked)
    return SV_NEVER;
  if (now < context->last_heard + SV_LEAST_TIME_TO_LOSE)
    return context->last_heard + SV_LEAST_TIME_TO_LOSE;
  /* The salt stays: the same broadcast may come back after an outage. */
  bool expected = sv_streams_have_ended(context);
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++)
    if (context->receivers[stream])
      sv_receiver_forget_keys(context->receivers[stream], now);
  context->linked = false;
  context->counters.links_lost += !expected;
  listener->status->state = expected ? SV_LINK_WAITING : SV_LINK_LOST;
  sv_notify(&context->notifier, expected ? SV_NOTICE_PEER_LEFT : SV_NOTICE_LOST, now, "%s",
            expected ? "The broadcast has ended. Waiting for the next."
                     : "Link lost: the broadcast has been silent for 10 s. Still listening.");
  return SV_NEVER;
}
