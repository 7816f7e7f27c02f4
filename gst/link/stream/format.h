/* A stream's suite and caps, as they travel with an epoch. Formats are shared, and never change. */
#pragma once

#include "ciphers/cipher.h"
#include "core/bytes.h"

typedef enum {
  SV_FORMAT_PADDED = 1,
  SV_FORMAT_REPAIRABLE = 2, /* a packet is of use even if it comes late, and out of order */
} SvFormatFlag;

typedef struct {
  char suite[SV_MAX_SUITE + 1];
  char caps[SV_MAX_CAPS + 1];
  uint32_t clock_rate; /* 0 unless the stream is RTP */
  uint8_t flags;
} SvFormat;

/* `caps` must fit. */
SvFormat *sv_format_new(const SvSuite *suite, const char *caps, uint32_t clock_rate, uint8_t flags);
bool sv_format_equal(const SvFormat *a, const SvFormat *b);
/* Makes `*slot` a reference to `format`, which may be NULL. */
void sv_format_set(SvFormat **slot, SvFormat *format);

void sv_format_write(const SvFormat *format, SvWriter *out);
/* NULL unless its texts are printable ASCII and within their limits. */
SvFormat *sv_format_read(SvReader *in);

void sv_write_text(SvWriter *out, const char *text);
void sv_read_text(SvReader *in, char *text, size_t most);
