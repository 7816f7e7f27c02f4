/* Makes every file that we write. It never replaces, or adds to, a file of another kind. Pipes,
 * terminals and /dev/null are taken as they are, and an empty file is of every kind. */
#pragma once

#include "core/error.h"

typedef struct {
  const char *name;      /* as in "it is not a WAV file" */
  const char *starts[3]; /* a file of this kind starts like one of these, where ? is any byte */
  bool is_private;       /* only its owner may read it, even if it was there before */
} SvOutputKind;

extern const SvOutputKind sv_key_output, sv_key_log_output, sv_sound_output, sv_plot_output;

/* What becomes of a file of the same kind that is there already. */
typedef enum {
  SV_OUTPUT_NEW,     /* It stays, and the open fails. So does any other thing of that name. */
  SV_OUTPUT_REPLACE, /* It is emptied. */
  SV_OUTPUT_APPEND,  /* It grows. A pipe is never waited for, in opening or in writing. */
} SvOutputMode;

#define SV_MAX_OUTPUT_NUMBER 99999 /* in the next free name of a recording */

/* Every error here is a clause, such as "it is a folder". */

/* A descriptor to write to, or -1. */
int sv_output_open(const char *path, const SvOutputKind *kind, SvOutputMode mode, GError **error);

/* Keeps a file that is there, and takes the next free name: talk.wav, talk-2.wav, talk-3.wav.
 * `*taken` gets the name. */
int sv_output_open_next(const char *path, const SvOutputKind *kind, char **taken, GError **error);

/* Whether `path` may be written, as far as can be told without touching it. */
bool sv_output_check(const char *path, const SvOutputKind *kind, GError **error);

/* Writes a whole file. A reader sees the old one or the new one, and never a part. */
bool sv_output_save(const char *path, const SvOutputKind *kind, const void *bytes, size_t size,
                    GError **error);

/* Returns how many bytes were written. If that is less than `size`, errno says why. */
size_t sv_output_write(int file, const void *bytes, size_t size);
