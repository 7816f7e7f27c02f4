/* A command's options: from its --config and its command line, with their help. */
#include "tool/command.h"
#include "tool/options/entries.h"
#include "tool/options/key_file.h"

typedef struct {
  const char *name, *title;
  const char *members; /* patterns; the first group that has a match takes the option */
} Group;

static const Group groups[] = {
    {"service", "Running unattended",
     "config control metrics-file json timeout persistent on-link-lost"},
    {"keys", "Keys and peers",
     "*-file callee spoken-code auto-answer rekey-* *cipher suite post-quantum"},
    {"sound", "Sound",
     "input* output source sink buffer *echo-cancel play record* overwrite codec bitrate "
     "frame-size rate-control profile channels mute push-to-talk"},
    {"playout", "Playout", "algorithm *-delay smoothness"},
    {"network", "The network", "*"},
};

static gboolean is_among(const char *name, const char *patterns) {
  g_auto(GStrv) each = g_strsplit(patterns, " ", -1);
  for (char **pattern = each; *pattern; pattern++)
    if (g_pattern_match_simple(*pattern, name))
      return TRUE;
  return FALSE;
}

static void add_entries(GOptionContext *context, const SvCommand *command,
                        const GOptionEntry *options) {
  GOptionGroup *made[G_N_ELEMENTS(groups)] = {0};
  for (; options->long_name; options++) {
    const GOptionEntry one[] = {*options, {0}};
    if (!command->common || is_among(options->long_name, command->common) ||
        g_str_equal(options->long_name, "version")) {
      g_option_context_add_main_entries(context, one, NULL);
      continue;
    }
    gsize i = 0;
    while (!is_among(options->long_name, groups[i].members))
      i++;
    g_autofree char *title = g_strconcat(groups[i].title, ":", NULL);
    if (!made[i])
      made[i] = g_option_group_new(groups[i].name, title, groups[i].title, NULL, NULL);
    g_option_group_add_entries(made[i], one);
  }
  for (gsize i = 0; i < G_N_ELEMENTS(groups); i++)
    if (made[i])
      g_option_context_add_group(context, made[i]);
}

/* Before GLib does, to suggest a name and to find the file whose settings come first. */
static gboolean look_over(const SvCommand *command, const GOptionEntry *options, char **argv,
                          const char **config) {
  for (char **word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
    if (command->options_first && **word != '-')
      break;
    if (!g_str_has_prefix(*word, "--") || g_str_has_prefix(*word, "--help"))
      continue;
    g_autofree char *name = g_strndup(*word + 2, strcspn(*word + 2, "="));
    const GOptionEntry *option = sv_option_find(options, name);
    const char *equals = strchr(*word, '='), *value = equals ? equals + 1 : NULL;
    if (!option) {
      g_autofree char *hint = sv_option_suggest(options, name, "--");
      sv_complain("there is no option --%s.%s See '%s --help'.", name, hint, g_get_prgname());
      return FALSE;
    }
    /* GLib would take --spoken-code=false for a yes. */
    if (option->arg == G_OPTION_ARG_NONE && value && !g_str_equal(value, "true")) {
      sv_complain("--%s takes no value. Give it, or leave it out.", name);
      return FALSE;
    }
    if (option->arg != G_OPTION_ARG_NONE && !value && word[1])
      value = *++word;
    if (g_str_equal(name, "config"))
      *config = value;
  }
  return TRUE;
}

static gboolean parse_config(GOptionContext *context, const SvCommand *command,
                             const GOptionEntry *options, const char *path) {
  g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GError) error = NULL;
  g_ptr_array_add(words, g_strdup(command->name));
  if (sv_config_read(path, command->name, options, words, &error)) {
    int count = (int)words->len;
    g_ptr_array_add(words, NULL);
    g_autofree char **copy = g_memdup2(words->pdata, words->len * sizeof *copy);
    g_option_context_parse(context, &count, &copy, &error);
  }
  if (error)
    sv_complain("cannot use %s: %s%s", path, error->message,
                strchr(".?", error->message[strlen(error->message) - 1]) ? "" : ".");
  return !error;
}

static gboolean check_count(const SvCommand *command, int count, char **arguments, int least,
                            int most) {
  if (count < least)
    sv_complain("an argument is missing. Usage: %s [OPTION...] %s", g_get_prgname(),
                command->arguments);
  else if (most >= 0 && count > most)
    sv_complain("'%s' is one argument too many%s. Usage: %s [OPTION...] %s", arguments[most],
                strchr(arguments[most], '=') ? ", and an option starts with --" : "",
                g_get_prgname(), command->arguments);
  else
    return TRUE;
  return FALSE;
}

gboolean sv_command_parse(const SvCommand *command, const GOptionEntry *own, int *argc,
                          char ***argv, int least, int most) {
  gboolean version = FALSE;
  g_autofree char *config_again = NULL;
  const GOptionEntry shared[] = {
      {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_again,
       "Take options from this file of NAME=VALUE lines", "FILE"},
      {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", NULL}};
  g_autoptr(GArray) all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
  for (; own && own->long_name; own++)
    g_array_append_vals(all, own, 1);
  g_array_append_vals(all, shared + !command->takes_config, 1 + !!command->takes_config);
  const GOptionEntry *options = &g_array_index(all, GOptionEntry, 0);

  g_autofree char *name = g_strconcat("securevoice ", command->name, NULL);
  g_autofree char *example = g_strconcat("Example:\n  ", command->example, "\n", NULL);
  g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
  g_autoptr(GError) error = NULL;
  const char *config = NULL;
  g_set_prgname(name);
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, example);
  g_option_context_set_strict_posix(context, command->options_first);
  add_entries(context, command, options);
  if (!look_over(command, options, *argv, &config) ||
      (config && !parse_config(context, command, options, config)))
    return FALSE;
  if (!g_option_context_parse(context, argc, argv, &error)) {
    sv_complain("%s. See '%s --help'.", error->message, name);
    return FALSE;
  }
  if (version) {
    sv_print_version();
    exit(SV_EXIT_OK);
  }
  return check_count(command, *argc - 1, *argv + 1, least, most);
}
