#include "core/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_START = 256 };

const SvOutputKind sv_key_output = {"a key", {NULL}, true};
const SvOutputKind sv_key_log_output = {"a key log", {"securevoice-1 "}, true};
const SvOutputKind sv_sound_output = {"a WAV file", {"RIFF????WAVE", "RF64????WAVE"}, true};
const SvOutputKind sv_plot_output = {"an SVG file", {"<svg "}, false};

static bool fail_with_errno(GError **error) {
  return sv_fail(error, "%s", errno == ENOENT ? "its folder does not exist" : g_strerror(errno));
}

static mode_t permissions_of(const SvOutputKind *kind) {
  return kind->is_private ? 0600 : 0666;
}

static bool starts_like(const char *bytes, ssize_t size, const char *start) {
  for (ssize_t i = 0; start[i] && i < LONGEST_START; i++)
    if (i >= size || (start[i] != '?' && start[i] != bytes[i]))
      return false;
  return true;
}

static bool is_of_kind(int file, const SvOutputKind *kind, GError **error) {
  char bytes[LONGEST_START];
  ssize_t size = pread(file, bytes, sizeof bytes, 0);
  if (size < 0)
    return fail_with_errno(error);
  bool alike = size == 0;
  for (const char *const *start = kind->starts; *start; start++)
    alike |= starts_like(bytes, size, *start);
  /* It may be a key that was named by mistake. */
  explicit_bzero(bytes, sizeof bytes);
  return alike ||
         sv_fail(error,
                 "it is not %s, and writing would overwrite or damage it. Choose another name",
                 kind->name);
}

static bool is_stream(const struct stat *status) {
  return S_ISFIFO(status->st_mode) || S_ISCHR(status->st_mode);
}

/* What is there already, if it is a plain file of this kind. */
static int open_alike(const char *path, const struct stat *status, const SvOutputKind *kind,
                      int flags, GError **error) {
  if (!S_ISREG(status->st_mode)) {
    sv_fail(error, S_ISDIR(status->st_mode) ? "it is a folder" : "it is a disk or a socket");
    return -1;
  }
  int file = open(path, flags | O_CLOEXEC);
  if (file < 0 ? fail_with_errno(error) : is_of_kind(file, kind, error))
    return file;
  if (file >= 0)
    close(file);
  return -1;
}

static int open_stream(const char *path, int flags, GError **error) {
  int file = open(path, flags | O_WRONLY | O_NOCTTY | O_CLOEXEC);
  if (file < 0 && errno == ENXIO)
    sv_fail(error, "nothing reads from it");
  else if (file < 0)
    fail_with_errno(error);
  return file;
}

static int open_existing(const char *path, const SvOutputKind *kind, SvOutputMode mode,
                         GError **error) {
  struct stat status;
  if (stat(path, &status) != 0) {
    sv_fail(error, "it is a link that leads nowhere");
    return -1;
  }
  bool appends = mode == SV_OUTPUT_APPEND;
  if (is_stream(&status))
    return open_stream(path, appends ? O_NONBLOCK : 0, error);
  int file = open_alike(path, &status, kind, O_RDWR | (appends ? O_APPEND : 0), error);
  if (file < 0)
    return -1;
  if (kind->is_private && status.st_mode & 077 && fchmod(file, 0600) != 0)
    sv_fail(error, "others can read it, and it cannot be made private (%s)", g_strerror(errno));
  else if (!appends && ftruncate(file, 0) != 0)
    fail_with_errno(error);
  else
    return file;
  close(file);
  return -1;
}

static int create(const char *path, const SvOutputKind *kind, int flags) {
  return open(path, flags | O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions_of(kind));
}

int sv_output_open(const char *path, const SvOutputKind *kind, SvOutputMode mode, GError **error) {
  int file = create(path, kind, mode == SV_OUTPUT_APPEND ? O_APPEND : 0);
  if (file >= 0)
    return file;
  if (errno != EEXIST)
    fail_with_errno(error);
  else if (mode == SV_OUTPUT_NEW)
    sv_fail(error, "it exists, and is never overwritten. Remove it or choose another name");
  else
    return open_existing(path, kind, mode, error);
  return -1;
}

static char *numbered(const char *path, int number) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *dot = strrchr(name, '.');
  int stem = (int)(dot && dot != name ? (size_t)(dot - path) : strlen(path));
  return g_strdup_printf("%.*s-%d%s", stem, path, number, path + stem);
}

int sv_output_open_next(const char *path, const SvOutputKind *kind, char **taken, GError **error) {
  struct stat status;
  *taken = g_strdup(path);
  if (!sv_output_check(path, kind, error))
    return -1;
  if (stat(path, &status) == 0 && (is_stream(&status) || status.st_size == 0))
    return open_existing(path, kind, SV_OUTPUT_REPLACE, error);
  int file = create(path, kind, 0);
  for (int number = 2; file < 0 && errno == EEXIST && number <= SV_MAX_OUTPUT_NUMBER; number++) {
    g_free(*taken);
    *taken = numbered(path, number);
    file = create(*taken, kind, 0);
  }
  if (file < 0 && errno == EEXIST)
    sv_fail(error, "all %d numbered names are taken", SV_MAX_OUTPUT_NUMBER);
  else if (file < 0)
    fail_with_errno(error);
  return file;
}

bool sv_output_check(const char *path, const SvOutputKind *kind, GError **error) {
  struct stat status;
  if (stat(path, &status) != 0) {
    g_autofree char *folder = g_path_get_dirname(path);
    return (errno == ENOENT && access(folder, W_OK) == 0) || fail_with_errno(error);
  }
  if (is_stream(&status))
    return true;
  int file = open_alike(path, &status, kind, O_RDONLY, error);
  if (file >= 0)
    close(file);
  return file >= 0;
}

static bool save_to_stream(const char *path, const void *bytes, size_t size, GError **error) {
  int file = open_stream(path, 0, error);
  if (file < 0)
    return false;
  bool saved = sv_output_write(file, bytes, size) == size || fail_with_errno(error);
  close(file);
  return saved;
}

bool sv_output_save(const char *path, const SvOutputKind *kind, const void *bytes, size_t size,
                    GError **error) {
  struct stat status;
  if (!sv_output_check(path, kind, error))
    return false;
  if (stat(path, &status) == 0 && is_stream(&status))
    return save_to_stream(path, bytes, size, error);
  /* A link stays a link. */
  g_autofree char *target = realpath(path, NULL);
  return g_file_set_contents_full(target ? target : path, bytes, (gssize)size,
                                  G_FILE_SET_CONTENTS_CONSISTENT, (int)permissions_of(kind), error);
}

size_t sv_output_write(int file, const void *bytes, size_t size) {
  size_t done = 0;
  while (done < size) {
    ssize_t count = write(file, (const char *)bytes + done, size - done);
    if (count < 0 && errno != EINTR)
      break;
    done += MAX(count, 0);
  }
  return done;
}
