/* The one writer of WAV files, of 16-bit samples. The header follows each write to the disk, so the
 * file is whole however the writing ends. Past 4 GiB it becomes RF64 (EBU Tech 3306). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int file;
  bool is_stream;
  uint32_t rate, channels;
  uint64_t bytes, saved; /* of samples: those given, and those in the file */
  GByteArray *waiting;
  int fault; /* the first errno */
} SvWav;

/* Takes over `file`, from core/output.h. Each returns false once anything has failed, and `fault`
 * says why. It must still be closed then. */
bool sv_wav_start(SvWav *wav, int file, uint32_t rate, uint32_t channels);
bool sv_wav_write(SvWav *wav, const int16_t *samples, size_t count);
bool sv_wav_close(SvWav *wav);
