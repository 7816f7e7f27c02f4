#include "tool/replay/key_log.h"

#include <stdio.h>

#include "core/text.h"
#include "core/vault.h"

struct SvKeyLog {
  guint count;
  SvLoggedKey keys[];
};

static char *quoted_after(const char *line, const char *start, bool to_the_end) {
  const char *text = strstr(line, start);
  text = text ? text + strlen(start) : NULL;
  const char *end = !text ? NULL : to_the_end ? strrchr(text, '"') : strchr(text, '"');
  return end ? g_strndup(text, end - text) : NULL;
}

static bool parse_line(const char *line, SvLoggedKey *key) {
  char role[8], link[9], stream[3], epoch[21], hex[2 * SV_KEY_SIZE + 1];
  size_t size = 0;
  g_autofree char *suite = quoted_after(line, " suite=\"", false);
  g_autofree char *caps = quoted_after(line, " caps=\"", true);
  bool valid =
      sscanf(line, "securevoice-1 %7s link=%8[0-9a-f] stream=%2[0-9] epoch=%20[0-9] key=%64s", role,
             link, stream, epoch, hex) == 5 &&
      sodium_hex2bin(key->key, SV_KEY_SIZE, hex, strlen(hex), NULL, &size, NULL) == 0 &&
      size == SV_KEY_SIZE && suite && sv_suite_parse(suite, &key->suite);
  sv_wipe(&hex);
  if (!valid)
    return false;
  key->sealing = g_str_equal(role, "send");
  key->link_id = (uint32_t)g_ascii_strtoull(link, NULL, 16);
  key->stream = (uint8_t)g_ascii_strtoull(stream, NULL, 10);
  key->epoch = g_ascii_strtoull(epoch, NULL, 10);
  const char *base = strstr(line, " base=");
  key->base = base ? g_ascii_strtoull(base + strlen(" base="), NULL, 10) : 0;
  key->caps = g_intern_string(caps ? caps : "");
  return true;
}

SvKeyLog *sv_key_log_parse(char *text, GError **error) {
  enum { LEAST_LINE = 2 * SV_KEY_SIZE + 40 };
  g_autoptr(SvKeyLog) log =
      sv_vault_alloc(sizeof *log + (strlen(text) / LEAST_LINE + 1) * sizeof(SvLoggedKey));
  const char *unusable = NULL;
  /* The last line may be half-written, and other tools' lines may stand among ours. */
  for (char *line; (line = sv_text_next_line(&text));) {
    SvLoggedKey *key = &log->keys[log->count];
    if (!parse_line(line, key))
      continue;
    bool usable = sv_suite_authenticates(&key->suite) && !key->suite.cipher->missing;
    unusable = usable ? unusable : key->suite.cipher->name;
    log->count += usable;
  }
  if (log->count > 0)
    return g_steal_pointer(&log);
  if (unusable)
    sv_fail(
        error,
        "its keys are for %senc, whose packets have no tag or need a library that this build lacks",
        unusable);
  else
    sv_fail(error,
            "it holds no key. It must be the file that --key-log-file wrote during the call");
  return NULL;
}

SvKeyLog *sv_key_log_read(const char *path, GError **error) {
  g_autoptr(SvText) bytes = sv_text_read_file(path, SV_MAX_KEY_LOG, NULL, error);
  g_autoptr(SvText) text = bytes ? sv_text_decode(bytes, error) : NULL;
  return text ? sv_key_log_parse(text->data, error) : NULL;
}

void sv_key_log_free(SvKeyLog *log) {
  sv_vault_free(log);
}

const SvLoggedKey *sv_key_log_next(const SvKeyLog *log, const uint8_t *packet, size_t size,
                                   guint *position) {
  const SvSuite *read_as = NULL;
  bool has_label = false;
  SvLabel label;
  while (*position < log->count) {
    const SvLoggedKey *key = &log->keys[(*position)++];
    if (!read_as || memcmp(read_as, &key->suite, sizeof *read_as) != 0)
      has_label = key->suite.cipher->read_label(read_as = &key->suite, packet, size, &label);
    if (has_label && label.stream == key->stream && label.epoch == key->epoch % SV_MAX_EPOCHS)
      return key;
  }
  return NULL;
}
