/* The bytes of a file that the user trusts: a key, a list of peers, or settings. */
#pragma once

#include "core/error.h"

/* Bytes in the vault. A zero byte follows them. */
typedef struct {
  size_t size, capacity;
  char data[];
} SvText;

SvText *sv_text_with_room(size_t capacity);
SvText *sv_text_new(const void *bytes, size_t size);
void sv_text_free(SvText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvText, sv_text_free)

/* Refuses a file that anyone may write. `exposed`, if given, tells whether others than its owner
 * can read it. An error is a clause such as "it is a folder". */
SvText *sv_text_read_file(const char *path, size_t limit, bool *exposed, GError **error);
