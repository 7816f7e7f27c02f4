#include "link/stream/epoch.h"

static void log_key(const SvContext *context, const SvKeyContext *key, const char *suite) {
  char hex[2 * SV_KEY_SIZE + 1];
  /* Roomy, so that growing leaves no copy behind. */
  GString *line = g_string_sized_new(2048);
  g_string_append_printf(line,
                         "securevoice-1 %s link=%08x stream=%u epoch=%" G_GUINT64_FORMAT " key=",
                         key->sealing ? "send" : "receive", key->link_id, key->stream, key->epoch);
  g_string_append(line, sodium_bin2hex(hex, sizeof hex, key->key, SV_KEY_SIZE));
  g_string_append_printf(line, " suite=\"%s\"", suite);
  if (key->suite->cipher->log_keys)
    key->suite->cipher->log_keys(key, line);
  context->host.log_key(context->host.user, g_string_append_c(line, '\n')->str);
  sv_wipe(&hex);
  sodium_memzero(line->str, line->len);
  g_string_free(line, TRUE);
}

void sv_media_key_start(SvMediaKey *key, SvContext *context, const SvEpoch *epoch,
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
                              .random = context->host.random};
  sv_media_key_wipe(key, context);
  *key = (SvMediaKey){suite->cipher, sv_cipher_state_new(&key_context)};
  context->counters.keys_made += key->state != NULL;
  if (context->host.log_key)
    log_key(context, &key_context, name);
  sv_wipe(&bytes);
}

void sv_media_key_wipe(SvMediaKey *key, SvContext *context) {
  context->counters.keys_wiped += key->state != NULL;
  sv_cipher_state_free(key->cipher, key->state);
  key->state = NULL;
}

SvTime sv_epoch_length(const SvContext *context) {
  SvTime interval = context->settings.rekey_interval;
  return interval * 3 / 4 + interval / 2 / 1024 * (sv_random32(context->host.random) % 1024);
}
