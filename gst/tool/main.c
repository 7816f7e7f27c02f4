#include <locale.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/resource.h>

#include "tool/command.h"
#include "tool/commands.h"
#include "tool/options/nearest.h"

#define DECLARE(name) extern const SvCommand sv_##name##_command;
#define LIST(name) &sv_##name##_command,

SV_FOR_EACH_COMMAND(DECLARE)
static const SvCommand *const commands[] = {SV_FOR_EACH_COMMAND(LIST) NULL};

static void print_help(void) {
  g_print("Usage: securevoice COMMAND [OPTION...]\n\nPrivate real-time voice.\n\nCommands:\n");
  for (const SvCommand *const *command = commands; *command; command++)
    g_print("  %-8s %s\n", (*command)->name, (*command)->summary);
  g_print("\n'securevoice COMMAND --help' shows a command's options.\n"
          "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 no peer.\n\n"
          "Example:\n  securevoice keygen call.key\n");
}

static SvExit run(const SvCommand *command, int argc, char **argv) {
  SvExit exit = command->run(argc, argv);
  if (exit != SV_EXIT_OK || (fflush(stdout) == 0 && !ferror(stdout)))
    return exit;
  sv_complain("cannot write to standard output.");
  return SV_EXIT_FAILED;
}

int main(int argc, char **argv) {
  /* Not LC_ALL: JSON, CSV and SVG need a decimal point in every country. */
  setlocale(LC_CTYPE, "");
  /* Keys are kept out of a dump anyway, but speech and what libraries have copied are not. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  /* A file at its limit is then an error like a full disk, and can still be finished. */
  signal(SIGXFSZ, SIG_IGN);
  if (sodium_init() < 0) {
    sv_complain("this system has no source of random bytes.");
    return SV_EXIT_FAILED;
  }
  if (argc < 2) {
    print_help();
    return SV_EXIT_USAGE;
  }
  if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
    print_help();
    return SV_EXIT_OK;
  }
  if (g_str_equal(argv[1], "--version")) {
    sv_print_version();
    return SV_EXIT_OK;
  }
  for (const SvCommand *const *command = commands; *command; command++)
    if (g_str_equal(argv[1], (*command)->name))
      return run(*command, argc - 1, argv + 1);
  const char *names[G_N_ELEMENTS(commands)] = {0};
  for (gsize i = 0; commands[i]; i++)
    names[i] = commands[i]->name;
  g_autofree char *hint = sv_suggest(argv[1], names, "");
  sv_complain("there is no command '%s'.%s See 'securevoice --help'.", argv[1], hint);
  return SV_EXIT_USAGE;
}
