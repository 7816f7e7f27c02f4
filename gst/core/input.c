#include "core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/vault.h"

SvText *sv_text_with_room(size_t capacity) {
  SvText *text = sv_vault_alloc(sizeof *text + capacity + 1);
  text->capacity = capacity;
  return text;
}

SvText *sv_text_new(const void *bytes, size_t size) {
  SvText *text = sv_text_with_room(size);
  if (size > 0)
    memcpy(text->data, bytes, size);
  text->size = size;
  return text;
}

void sv_text_free(SvText *text) {
  sv_vault_free(text);
}

static SvText *read_all(int file, size_t limit, bool *exposed, GError **error) {
  struct stat status;
  if (fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) {
    sv_fail(error, "it is a folder");
    return NULL;
  }
  bool regular = S_ISREG(status.st_mode);
  if (regular && status.st_mode & S_IWOTH) {
    sv_fail(error, "any user of this machine may change it. Check what it holds, and run "
                   "'chmod o-w' on it");
    return NULL;
  }
  if (exposed)
    *exposed = regular && status.st_mode & (S_IRGRP | S_IROTH);
  size_t expected = regular && status.st_size > 0 ? MIN((size_t)status.st_size, limit) : limit;
  g_autoptr(SvText) text = sv_text_with_room(expected + 1);
  for (ssize_t count = 1; count != 0 && text->size < text->capacity;) {
    count = read(file, text->data + text->size, text->capacity - text->size);
    if (count < 0 && errno != EINTR) {
      sv_fail(error, "it cannot be read (%s)", g_strerror(errno));
      return NULL;
    }
    text->size += MAX(count, 0);
  }
  if (text->size > limit) {
    sv_fail(error, "it is larger than the limit of %zu bytes", limit);
    return NULL;
  }
  return g_steal_pointer(&text);
}

SvText *sv_text_read_file(const char *path, size_t limit, bool *exposed, GError **error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    if (errno != ENOENT)
      sv_fail(error, "it cannot be opened (%s)", g_strerror(errno));
    else if (path[0] == '~')
      sv_fail(error, "there is no such file. The shell did not expand the ~, so write $HOME");
    else
      sv_fail(error, "there is no such file");
    return NULL;
  }
  SvText *text = read_all(file, limit, exposed, error);
  close(file);
  return text;
}
