#include "link/stream/epoch.h"

static void log_key(SvNotifier *notifier, const SvKeyContext *key, const char *suite,
                    uint64_t base) {
  char hex[2 * SV_KEY_SIZE + 1];
  /* Roomy, so that growing leaves no copy behind. */
  GString *line = g_string_sized_new(2048 + SV_MAX_CAPS);
  g_string_append_printf(line,
                         "securevoice-1 %s link=%08x stream=%u epoch=%" G_GUINT64_FORMAT " key=",
                         key->sealing ? "send" : "receive", key->link_id, key->stream, key->epoch);
  g_string_append(line, sodium_bin2hex(hex, sizeof hex, key->key, SV_KEY_SIZE));
  g_string_append_printf(line, " suite=\"%s\"", suite);
  if (key->suite->cipher->log_keys)
    key->suite->cipher->log_keys(key, line);
  g_string_append_printf(line, " base=%" G_GUINT64_FORMAT " caps=\"%s\"\n", base, key->caps);
  sv_outbox_post(notifier->outbox, notifier->peer, key->stream,
                 sv_event_new(SV_EVENT_KEY, line->str, line->len, 0));
  sv_wipe(&hex);
  sodium_memzero(line->str, line->len);
  g_string_free(line, TRUE);
}

void sv_media_key_start(SvMediaKey *key, SvStreams *streams, const SvEpoch *epoch,
                        const SvSuite *suite, int stream, bool sealing) {
  uint8_t bytes[SV_KEY_SIZE];
  const char *name = epoch->format->suite;
  sv_expand(bytes, sizeof bytes, epoch->secret, "media", name, strlen(name));
  SvKeyContext key_context = {.suite = suite,
                              .key = bytes,
                              .stream = (uint8_t)stream,
                              .epoch = epoch->number,
                              .link_id = epoch->link_id,
                              .caps = epoch->format->caps,
                              .sealing = sealing,
                              .random = streams->local->random};
  sv_media_key_wipe(key, streams);
  *key = (SvMediaKey){suite->cipher, sv_cipher_state_new(&key_context)};
  streams->local->counters.keys_made += key->state != NULL;
  if (streams->local->settings.logs_keys)
    log_key(streams->notifier, &key_context, name, epoch->base);
  sv_wipe(&bytes);
}

void sv_media_key_wipe(SvMediaKey *key, SvStreams *streams) {
  streams->local->counters.keys_wiped += key->state != NULL;
  sv_cipher_state_free(key->cipher, key->state);
  key->state = NULL;
}

SvTime sv_epoch_length(const SvLocal *local) {
  SvTime interval = local->settings.rekey_interval;
  return interval * 3 / 4 + interval / 2 / 1024 * (sv_random32(local->random) % 1024);
}
