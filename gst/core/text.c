#include "core/text.h"

#include <unistd.h>

#include "core/secret.h"

#define BOM 0xfeff
#define ZERO_WIDTH_SPACE 0x200b
#define CONTROL_Z 0x1a

/* NULL unless it is UTF-16 with a BOM. Not iconv, which leaves copies that cannot be wiped. */
static SvText *from_utf16(const SvText *bytes) {
  g_autoptr(SvText) copy = sv_text_new(bytes->data, bytes->size);
  const gunichar2 *units = (const gunichar2 *)copy->data;
  if (bytes->size < 2 || bytes->size % 2 != 0)
    return NULL;
  if (units[0] != BOM)
    swab(bytes->data, copy->data, (ssize_t)bytes->size);
  glong count = (glong)bytes->size / 2, used = 0, size = 0;
  char *utf8 = units[0] == BOM ? g_utf16_to_utf8(units, count, &used, &size, NULL) : NULL;
  SvText *text = utf8 && used == count ? sv_text_new(utf8, size) : NULL;
  sv_free_secret(utf8, size);
  return text;
}

static SvText *tidied(const SvText *utf8) {
  SvText *text = sv_text_with_room(utf8->size);
  gunichar previous = 0;
  for (const char *at = utf8->data; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    /* Joined files have a BOM in the middle, and DOS ended files with Ctrl-Z. */
    bool dropped = character == BOM || (character == '\n' && previous == '\r') ||
                   (character == CONTROL_Z && !at[1]);
    /* Nobody can see which kind of space a word processor has put in. */
    gunichar plain = character == '\r'                                        ? '\n'
                     : g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR ? ' '
                                                                              : character;
    if (!dropped)
      text->size += g_unichar_to_utf8(plain, text->data + text->size);
    previous = character;
  }
  return text;
}

SvText *sv_text_decode(const SvText *bytes, GError **error) {
  g_autoptr(SvText) converted = from_utf16(bytes);
  const SvText *utf8 = converted ? converted : bytes;
  const char *fault;
  if (g_utf8_validate_len(utf8->data, utf8->size, &fault))
    return tidied(utf8);
  int line = 1;
  for (const char *at = utf8->data; at < fault; at++)
    line += *at == '\n';
  sv_fail(error,
          "it is not text in UTF-8 or in UTF-16 with a BOM, from line %d on. Save it as UTF-8",
          line);
  return NULL;
}

static bool is_blank(const char *at) {
  gunichar character = g_utf8_get_char(at);
  return g_unichar_isspace(character) || character == ZERO_WIDTH_SPACE;
}

char *sv_text_next_line(char **rest) {
  char *line = *rest;
  if (!*line)
    return NULL;
  char *end = line + strcspn(line, "\n");
  *rest = *end ? end + 1 : end;
  while (line < end && is_blank(line))
    line = g_utf8_next_char(line);
  while (line < end && is_blank(g_utf8_prev_char(end)))
    end = g_utf8_prev_char(end);
  *end = '\0';
  return line;
}

void sv_text_printable(char *out, size_t capacity, const char *text, size_t size) {
  size_t used = 0;
  for (const char *at = text, *end = text + size; at < end;) {
    gunichar character = g_utf8_get_char_validated(at, end - at);
    bool valid = g_unichar_validate(character) && character != 0;
    bool shown = valid && (character == ' ' || g_unichar_isgraph(character));
    size_t length = valid ? (size_t)(g_utf8_next_char(at) - at) : 1;
    if (used + (shown ? length : 1) >= capacity)
      break;
    memcpy(out + used, shown ? at : "?", shown ? length : 1);
    used += shown ? length : 1;
    at += length;
  }
  out[used] = '\0';
}
