#include "link/stream/format.h"

SvFormat *sv_format_new(const SvSuite *suite, const char *caps, uint32_t clock_rate,
                        uint8_t flags) {
  SvFormat *format = g_atomic_rc_box_new0(SvFormat);
  sv_suite_name(suite, format->suite);
  g_strlcpy(format->caps, caps, sizeof format->caps);
  format->clock_rate = clock_rate;
  format->flags = flags;
  return format;
}

bool sv_format_equal(const SvFormat *a, const SvFormat *b) {
  return a && b && a->clock_rate == b->clock_rate && a->flags == b->flags &&
         g_str_equal(a->suite, b->suite) && g_str_equal(a->caps, b->caps);
}

void sv_format_set(SvFormat **slot, SvFormat *format) {
  SvFormat *old = *slot;
  *slot = format ? g_atomic_rc_box_acquire(format) : NULL;
  if (old)
    g_atomic_rc_box_release(old);
}

void sv_write_text(SvWriter *out, const char *text) {
  sv_write16(out, (uint16_t)strlen(text));
  sv_write_bytes(out, text, strlen(text));
}

void sv_read_text(SvReader *in, char *text, size_t most) {
  size_t size = sv_read16(in);
  const uint8_t *bytes = sv_read_bytes(in, size);
  in->failed |= size > most;
  for (size_t i = 0; bytes && !in->failed && i < size; i++) {
    in->failed = !g_ascii_isprint(bytes[i]);
    text[i] = (char)bytes[i];
  }
  text[in->failed ? 0 : size] = '\0';
}

void sv_format_write(const SvFormat *format, SvWriter *out) {
  sv_write_text(out, format->suite);
  sv_write_text(out, format->caps);
  sv_write32(out, format->clock_rate);
  sv_write8(out, format->flags);
}

SvFormat *sv_format_read(SvReader *in) {
  SvFormat format = {0};
  sv_read_text(in, format.suite, SV_MAX_SUITE);
  sv_read_text(in, format.caps, SV_MAX_CAPS);
  format.clock_rate = sv_read32(in);
  format.flags = in->left > 0 ? sv_read8(in) : 0;
  return in->failed ? NULL : g_atomic_rc_box_dup(sizeof format, &format);
}
