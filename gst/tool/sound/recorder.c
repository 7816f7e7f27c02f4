#include "tool/sound/recorder.h"

#include <errno.h>

#include "core/output.h"
#include "tool/command.h"
#include "tool/service/worker.h"
#include "tool/wav.h"

/* This end's sound waits for the peer's to be written beside it. A file comes in long blocks. */
enum { MOST_SAID = SV_RECORDING_RATE };
enum { OPEN, WRITE, CLOSE };

struct SvRecorder {
  SvRecorderSettings settings;
  gboolean file_for_each_call;
  SvWorker *worker;
  int failed; /* atomic */

  GMutex lock;
  gboolean in_call, is_open;
  GstClockTime tail;
  GArray *said;
  guint64 dropped; /* frames */

  /* The worker's */
  char *path; /* NULL while no file is open */
  SvWav wav;
};

static guint channels_of(const SvRecorder *self) {
  return self->settings.layout == SV_RECORD_MONO ? 1 : 2;
}

/* The name itself, if it is no date pattern. */
static char *name_now(const char *pattern) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  char *name = g_utf8_validate(pattern, -1, NULL) ? g_date_time_format(now, pattern) : NULL;
  return name ? name : g_strdup(pattern);
}

static void fail(SvRecorder *self, const char *path, const char *cause) {
  sv_complain("cannot use %s: %s.", path, cause);
  g_atomic_int_set(&self->failed, TRUE);
}

static void close_file(SvRecorder *self) {
  g_autofree char *path = g_steal_pointer(&self->path);
  if (!path || sv_wav_close(&self->wav))
    return;
  g_autofree char *cause = g_strdup_printf(
      "%s. The recording ends after %.1f s", g_strerror(self->wav.fault),
      (double)self->wav.saved / sizeof(gint16) / self->wav.channels / SV_RECORDING_RATE);
  fail(self, path, cause);
}

static void open_file(SvRecorder *self, const char *name) {
  g_autoptr(GError) error = NULL;
  g_autofree char *taken = NULL, *folder = g_path_get_dirname(name);
  if (self->file_for_each_call)
    g_mkdir_with_parents(folder, 0700);
  gboolean replaces = self->settings.overwrite && !self->file_for_each_call;
  int file = replaces ? sv_output_open(name, &sv_sound_output, SV_OUTPUT_REPLACE, &error)
                      : sv_output_open_next(name, &sv_sound_output, &taken, &error);
  if (file < 0) {
    fail(self, name, error->message);
    return;
  }
  self->path = g_strdup(taken ? taken : name);
  if (self->file_for_each_call)
    sv_complain("recording to %s.", self->path);
  else if (!g_str_equal(self->path, name))
    sv_complain("%s exists and is kept, so this recording is %s.", name, self->path);
  if (!sv_wav_start(&self->wav, file, SV_RECORDING_RATE, channels_of(self)))
    close_file(self);
}

static void work(void *user, int job, const void *data, gsize size) {
  SvRecorder *self = user;
  if (job == OPEN) {
    g_autofree char *name = name_now(self->settings.name);
    open_file(self, name);
  } else if (job == CLOSE ||
             (self->path && !sv_wav_write(&self->wav, data, size / sizeof(gint16)))) {
    close_file(self);
  }
}

SvRecorder *sv_recorder_new(const SvRecorderSettings *settings) {
  g_autoptr(GError) error = NULL;
  g_autofree char *name = name_now(settings->name), *folder = g_path_get_dirname(name);
  gboolean has_pattern = !g_str_equal(name, settings->name);
  gboolean makes_folder = has_pattern && !g_file_test(folder, G_FILE_TEST_EXISTS);
  if (makes_folder ? g_mkdir_with_parents(folder, 0700) != 0
                   : !sv_output_check(name, &sv_sound_output, &error)) {
    sv_complain("cannot use %s: %s.", name, error ? error->message : g_strerror(errno));
    return NULL;
  }
  SvRecorder *self = g_new(SvRecorder, 1);
  *self = (SvRecorder){*settings, has_pattern, .said = g_array_new(FALSE, TRUE, sizeof(gint16))};
  self->settings.name = g_strdup(settings->name);
  g_mutex_init(&self->lock);
  self->worker = sv_worker_new(work, self, SV_MAX_RECORDING_BACKLOG);
  return self;
}

static void set_open(SvRecorder *self, gboolean open) {
  if (open != self->is_open)
    sv_worker_post(self->worker, open ? OPEN : CLOSE, NULL, 0);
  self->is_open = open;
}

void sv_recorder_start(SvRecorder *self) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  gboolean replaces =
      self->settings.overwrite && g_file_test(self->settings.name, G_FILE_TEST_IS_REGULAR);
  if (!self->file_for_each_call && !replaces)
    set_open(self, TRUE);
}

void sv_recorder_follow_call(SvRecorder *self, gboolean in_call, gboolean is_new) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  if (is_new && self->file_for_each_call)
    set_open(self, FALSE);
  if (in_call) {
    set_open(self, TRUE);
    self->tail = self->settings.tail;
  }
  self->in_call = in_call;
}

void sv_recorder_say(SvRecorder *self, const gint16 *samples, gsize count) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  if (!self->in_call)
    return;
  if (self->said->len > MOST_SAID)
    g_array_set_size(self->said, 0);
  if (samples)
    g_array_append_vals(self->said, samples, count);
  else
    g_array_set_size(self->said, self->said->len + count);
}

static gint16 *lay_out(SvRecorder *self, const gint16 *stereo, gsize frames) {
  if (self->settings.layout == SV_RECORD_STEREO)
    return g_memdup2(stereo, 2 * frames * sizeof *stereo);
  gsize channels = channels_of(self);
  gint16 *out = g_new0(gint16, channels * frames);
  for (gsize i = 0; i < frames; i++)
    out[channels * i] = (gint16)((stereo[2 * i] + stereo[2 * i + 1]) / 2);
  /* Whole blocks only, so that a late one makes one gap and leaves slack for the next. */
  if (self->settings.layout == SV_RECORD_BOTH && self->said->len >= frames) {
    for (gsize i = 0; i < frames; i++)
      out[2 * i + 1] = g_array_index(self->said, gint16, i);
    g_array_remove_range(self->said, 0, frames);
  }
  return out;
}

void sv_recorder_hear(SvRecorder *self, const gint16 *stereo, gsize frames) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  if (!self->in_call && self->tail == 0) {
    set_open(self, self->is_open && !self->file_for_each_call);
    return;
  }
  if (!self->in_call)
    self->tail -= MIN(self->tail, gst_util_uint64_scale(frames, GST_SECOND, SV_RECORDING_RATE));
  gint16 *samples = lay_out(self, stereo, frames);
  gboolean taken =
      sv_worker_post(self->worker, WRITE, samples, frames * channels_of(self) * sizeof *samples);
  g_free(samples);
  if (taken)
    return;
  if (self->dropped == 0)
    fail(self, self->settings.name, "it takes no more sound, and the recording will have a gap");
  self->dropped += frames;
}

gboolean sv_recorder_has_failed(SvRecorder *self) {
  return g_atomic_int_get(&self->failed);
}

gboolean sv_recorder_finish(SvRecorder *self, gint64 deadline) {
  set_open(self, FALSE);
  if (self->dropped > 0)
    sv_complain("%.1f s of sound are missing from %s.", (double)self->dropped / SV_RECORDING_RATE,
                self->settings.name);
  if (!sv_worker_finish(self->worker, deadline)) {
    sv_complain("%s takes no more sound, so the end of the recording is lost.",
                self->settings.name);
    return FALSE;
  }
  gboolean whole = !self->failed;
  g_free(self->settings.name);
  g_array_unref(self->said);
  g_mutex_clear(&self->lock);
  g_free(self);
  return whole;
}
