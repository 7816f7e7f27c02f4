#include "tool/options/key_file.h"

#include "core/text.h"
#include "tool/options/entries.h"

/* The group's heading may be left out. */
static GKeyFile *load(const char *path, const char *group, GError **error) {
  g_autoptr(SvText) bytes = sv_text_read_file(path, SV_MAX_CONFIG_FILE, NULL, error);
  g_autoptr(SvText) text = bytes ? sv_text_decode(bytes, error) : NULL;
  if (!text)
    return NULL;
  g_autoptr(GString) tidy = g_string_new(NULL);
  g_string_printf(tidy, "[%s]\n", group);
  char *rest = text->data;
  for (char *line; (line = sv_text_next_line(&rest));)
    g_string_append_printf(tidy, "%s\n", line[0] == ';' ? "" : line);
  g_autoptr(GKeyFile) file = g_key_file_new();
  if (g_key_file_load_from_data(file, tidy->str, tidy->len, G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
    return g_steal_pointer(&file);
  /* GLib's message quotes the line, and this may be a key that was named by mistake. */
  guint number = 0;
  g_auto(GStrv) lines = g_strsplit(tidy->str, "\n", -1);
  for (char **line = lines + 1; *line && !number; line++) {
    g_autofree char *alone = g_strconcat(lines[0], "\n", *line, NULL);
    if (!g_key_file_load_from_data(file, alone, -1, G_KEY_FILE_NONE, NULL))
      number = line - lines;
  }
  sv_fail(error, "line %u is not NAME=VALUE, a [%s] heading or a # comment", number, group);
  return NULL;
}

static gboolean starts_comment(const char *value, const char *at) {
  return *at == '#' && at > value && g_ascii_isspace(at[-1]);
}

/* Without the quotes around it, or a comment after it. */
static char *bare(const char *value) {
  const char *close = value[0] == '"' || value[0] == '\'' ? strchr(value + 1, value[0]) : NULL;
  const char *end = close ? close : value;
  while (*end && !starts_comment(value, end))
    end++;
  if (close && close + 1 + strspn(close + 1, " \t") == end)
    return g_strndup(value + 1, close - value - 1);
  return g_strchomp(g_strndup(value, end - value));
}

static gboolean add_flag(const char *key, const char *value, const GOptionEntry *option,
                         GPtrArray *words, GError **error) {
  static const char *const yes[] = {"true", "yes", "on", "1", NULL};
  static const char *const no[] = {"false", "no", "off", "0", NULL};
  g_autofree char *word = g_ascii_strdown(value, -1);
  if (!g_strv_contains(yes, word) && !g_strv_contains(no, word))
    return sv_fail(error, "%s is true or false, and not '%s'", key, value);
  if (g_strv_contains(yes, word) == g_str_equal(key, option->long_name))
    g_ptr_array_add(words, g_strconcat("--", option->long_name, NULL));
  return TRUE;
}

/* A file is looked for beside the settings, wherever the program was started. */
static char *placed(const char *value, const GOptionEntry *option, const char *folder) {
  const char *kind = option->arg_description;
  if ((g_strcmp0(kind, "FILE") != 0 && g_strcmp0(kind, "PATH") != 0) || g_path_is_absolute(value))
    return g_strdup(value);
  return g_str_has_prefix(value, "~/") ? g_build_filename(g_get_home_dir(), value + 2, NULL)
                                       : g_build_filename(folder, value, NULL);
}

static gboolean add(const char *key, const char *value, const GOptionEntry *options,
                    const char *folder, GPtrArray *words, GError **error) {
  g_autofree char *negated = g_strconcat("no-", key, NULL);
  const GOptionEntry *option = sv_option_find(options, key);
  option = option ? option : sv_option_find(options, negated);
  if (g_str_equal(key, "config"))
    return sv_fail(error, "it names another file of settings");
  /* A key in base64 reads as NAME= with nothing after it. */
  if (!option && !value[0])
    return sv_fail(error, "it has a line that is no setting");
  if (!option) {
    g_autofree char *hint = sv_option_suggest(options, key, "");
    return sv_fail(error, "there is no setting '%s'.%s", key, hint);
  }
  if (option->arg == G_OPTION_ARG_NONE)
    return add_flag(key, value, option, words, error);
  if (!value[0])
    return sv_fail(error, "%s has no value", key);
  g_autofree char *full = placed(value, option, folder);
  g_ptr_array_add(words, g_strconcat("--", key, "=", full, NULL));
  return TRUE;
}

gboolean sv_config_read(const char *path, const char *group, const GOptionEntry *options,
                        GPtrArray *words, GError **error) {
  g_autoptr(GKeyFile) file = load(path, group, error);
  if (!file)
    return FALSE;
  g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
  if (groups[1])
    return sv_fail(error, "it has the heading [%s], where [%s] belongs", groups[1], group);
  g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
  g_autofree char *folder = g_path_get_dirname(path);
  for (char **key = keys; *key; key++) {
    g_autofree char *raw = g_key_file_get_value(file, group, *key, NULL);
    g_autofree char *value = bare(raw);
    if (g_strv_contains((const char *const *)key + 1, *key))
      return sv_fail(error, "it sets %s twice", *key);
    if (!add(*key, value, options, folder, words, error))
      return FALSE;
  }
  return TRUE;
}
