/* The media keys that key-log-file has written. */
#pragma once

#include "ciphers/cipher.h"

#define SV_MAX_KEY_LOG (256 << 20) /* bytes; a call writes about 2 MB an hour */

typedef struct {
  SvSuite suite;
  uint8_t key[SV_KEY_SIZE], stream;
  uint64_t epoch, base; /* `base` is the count of packets before the epoch */
  uint32_t link_id;
  bool sealing;     /* the end that wrote the log sent with it */
  const char *caps; /* interned; "" if the log does not have them */
} SvLoggedKey;

typedef struct SvKeyLog SvKeyLog;

/* Keys of ciphers without a tag are left out: nothing tells which of them fits a packet. An error
 * is a clause. */
SvKeyLog *sv_key_log_parse(char *text, GError **error);
SvKeyLog *sv_key_log_read(const char *path, GError **error);
void sv_key_log_free(SvKeyLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvKeyLog, sv_key_log_free)

/* Steps through the keys whose label a sealed packet has. `*position` starts at 0. */
const SvLoggedKey *sv_key_log_next(const SvKeyLog *log, const uint8_t *packet, size_t size,
                                   guint *position);
