#include <errno.h>
#include <unistd.h>

#include "core/output.h"
#include "link/keying/key_text.h"
#include "tool/command.h"

extern const SvCommand sv_keygen_command;

static gboolean write_line(int file, const char *text) {
  size_t size = strlen(text);
  return sv_output_write(file, text, size) == size && sv_output_write(file, "\n", 1) == 1 &&
         fsync(file) == 0;
}

static SvExit run(int argc, char **argv) {
  gboolean identity = FALSE;
  const GOptionEntry options[] = {{"identity", 0, 0, G_OPTION_ARG_NONE, &identity,
                                   "Make a private identity instead of a shared key", NULL},
                                  {0}};
  if (!sv_command_parse(&sv_keygen_command, options, &argc, &argv, 1, 1))
    return SV_EXIT_USAGE;
  const char *path = argv[1];
  g_autoptr(GError) error = NULL;
  int file = sv_output_open(path, &sv_key_output, SV_OUTPUT_NEW, &error);
  if (file < 0) {
    sv_complain("cannot create %s: %s.", path, error->message);
    return SV_EXIT_FAILED;
  }
  uint8_t key[SV_KEY_SIZE];
  sv_random_fill(&sv_system_random, key, sizeof key);
  SvKeyText text = sv_key_text(identity ? SV_IDENTITY_PREFIX : SV_SHARED_PREFIX, key);
  gboolean written = write_line(file, text.text);
  if (!written) {
    sv_complain("cannot write %s: %s.", path, g_strerror(errno));
    unlink(path);
  }
  close(file);
  sv_wipe(&key);
  sv_wipe(&text);
  return written ? SV_EXIT_OK : SV_EXIT_FAILED;
}

const SvCommand sv_keygen_command = {
    .name = "keygen",
    .arguments = "FILE",
    .summary = "Write a new key to FILE, which only you can read",
    .example = "securevoice keygen call.key",
    .run = run,
};
