/* Text files as people save them, and text from others made safe to print. */
#pragma once

#include <stdint.h>

#include "core/input.h"

/* UTF-8 with no BOM, "\n" for every line end and " " for every space, from UTF-8 or from UTF-16
 * with a BOM. An error is a clause. */
SvText *sv_text_decode(const SvText *bytes, GError **error);

/* Cuts the next line off `*rest`, in place, without the blanks around it. NULL at the end. */
char *sv_text_next_line(char **rest);

/* Copies as much as fits, with '?' for all that is not a printable character. */
void sv_text_printable(char *out, size_t capacity, const char *text, size_t size);
