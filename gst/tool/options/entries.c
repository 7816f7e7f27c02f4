#include "tool/options/entries.h"

#include "tool/options/nearest.h"

const GOptionEntry *sv_option_find(const GOptionEntry *options, const char *name) {
  for (; options->long_name; options++)
    if (g_str_equal(options->long_name, name))
      return options;
  return NULL;
}

char *sv_option_suggest(const GOptionEntry *options, const char *name, const char *prefix) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (; options->long_name; options++)
    g_ptr_array_add(names, (gpointer)options->long_name);
  g_ptr_array_add(names, NULL);
  return sv_suggest(name, (const char *const *)names->pdata, prefix);
}
