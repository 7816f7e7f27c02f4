#include "tool/wav.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/output.h"

enum { HEADER_SIZE = 80, SIZES_SIZE = 28, FORMAT_SIZE = 16, PCM = 1, SAMPLE_SIZE = 2 };
enum { FILE_WRITES_PER_SECOND = 2 };

static void put(GByteArray *header, uint64_t value, guint size) {
  value = GUINT64_TO_LE(value);
  g_byte_array_append(header, (const uint8_t *)&value, size);
}

static void put_text(GByteArray *header, const char *text) {
  g_byte_array_append(header, (const uint8_t *)text, strlen(text));
}

static uint32_t frame_size(const SvWav *wav) {
  return wav->channels * SAMPLE_SIZE;
}

/* A chunk of junk holds the place of RF64's long sizes. */
static GByteArray *make_header(const SvWav *wav, uint64_t bytes) {
  GByteArray *header = g_byte_array_new();
  uint64_t all = bytes + HEADER_SIZE - 8;
  bool is_long = all > UINT32_MAX;
  put_text(header, is_long ? "RF64" : "RIFF");
  put(header, MIN(all, UINT32_MAX), 4);
  put_text(header, "WAVE");
  if (!wav->is_stream) {
    put_text(header, is_long ? "ds64" : "JUNK");
    put(header, SIZES_SIZE, 4);
    put(header, is_long ? all : 0, 8);
    put(header, is_long ? bytes : 0, 8);
    put(header, is_long ? bytes / frame_size(wav) : 0, 8);
    put(header, 0, 4);
  }
  put_text(header, "fmt ");
  put(header, FORMAT_SIZE, 4);
  put(header, PCM, 2);
  put(header, wav->channels, 2);
  put(header, wav->rate, 4);
  put(header, wav->rate * frame_size(wav), 4);
  put(header, frame_size(wav), 2);
  put(header, 8 * SAMPLE_SIZE, 2);
  put_text(header, "data");
  put(header, is_long ? UINT32_MAX : bytes, 4);
  return header;
}

static bool check(SvWav *wav, bool done) {
  if (!done && !wav->fault)
    wav->fault = errno;
  return !wav->fault;
}

bool sv_wav_start(SvWav *wav, int file, uint32_t rate, uint32_t channels) {
  struct stat status;
  *wav = (SvWav){.file = file,
                 .is_stream = fstat(file, &status) != 0 || !S_ISREG(status.st_mode),
                 .rate = rate,
                 .channels = channels,
                 .waiting = g_byte_array_new()};
  /* A pipe cannot be rewound, so its reader is told "as long as can be". */
  uint64_t most = (UINT32_MAX - HEADER_SIZE) / frame_size(wav) * frame_size(wav);
  g_autoptr(GByteArray) header = make_header(wav, wav->is_stream ? most : 0);
  return check(wav, sv_output_write(file, header->data, header->len) == header->len);
}

static bool flush(SvWav *wav) {
  if (wav->fault)
    return false;
  size_t written = sv_output_write(wav->file, wav->waiting->data, wav->waiting->len);
  bool whole = check(wav, written == wav->waiting->len);
  g_byte_array_set_size(wav->waiting, 0);
  wav->saved += written - written % frame_size(wav);
  if (wav->is_stream)
    return whole;
  if (!whole)
    check(wav, ftruncate(wav->file, (off_t)(HEADER_SIZE + wav->saved)) == 0);
  g_autoptr(GByteArray) header = make_header(wav, wav->saved);
  return check(wav, pwrite(wav->file, header->data, HEADER_SIZE, 0) == HEADER_SIZE);
}

bool sv_wav_write(SvWav *wav, const int16_t *samples, size_t count) {
  if (wav->fault)
    return false;
  guint at = wav->waiting->len;
  int16_t *out = (int16_t *)(g_byte_array_set_size(wav->waiting, at + count * SAMPLE_SIZE)->data);
  for (size_t i = 0; i < count; i++)
    out[at / SAMPLE_SIZE + i] = GINT16_TO_LE(samples[i]);
  wav->bytes += count * SAMPLE_SIZE;
  bool is_due =
      wav->is_stream || wav->waiting->len >= wav->rate * frame_size(wav) / FILE_WRITES_PER_SECOND;
  return !is_due || flush(wav);
}

bool sv_wav_close(SvWav *wav) {
  flush(wav);
  g_clear_pointer(&wav->waiting, g_byte_array_unref);
  return check(wav, close(wav->file) == 0);
}
