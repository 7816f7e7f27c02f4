#include "tool/options/element.h"

#include <math.h>

#include "tool/command.h"

typedef struct {
  GParamSpec *spec;
  char *name, *description;
  char *text;
  gboolean flag;
} Option;

struct SvElementOptions {
  GstElement *model;
  Option *options;
  guint count;
  GArray *entries;
};

static const char *placeholder_of(GParamSpec *spec) {
  if (g_str_has_suffix(spec->name, "-file"))
    return "FILE";
  if (g_str_equal(spec->name, "peer"))
    return "HOST:PORT";
  if (g_str_equal(spec->name, "address"))
    return "IP";
  return G_IS_PARAM_SPEC_STRING(spec) ? "NAME" : G_IS_PARAM_SPEC_ENUM(spec) ? "CHOICE" : "N";
}

/* The choices or the range. */
static char *values_of(GParamSpec *spec) {
  if (G_IS_PARAM_SPEC_INT(spec))
    return g_strdup_printf("%d to %d", G_PARAM_SPEC_INT(spec)->minimum,
                           G_PARAM_SPEC_INT(spec)->maximum);
  if (G_IS_PARAM_SPEC_UINT(spec))
    return g_strdup_printf("%u to %u", G_PARAM_SPEC_UINT(spec)->minimum,
                           G_PARAM_SPEC_UINT(spec)->maximum);
  if (G_IS_PARAM_SPEC_DOUBLE(spec))
    return g_strdup_printf("%g to %g", G_PARAM_SPEC_DOUBLE(spec)->minimum,
                           G_PARAM_SPEC_DOUBLE(spec)->maximum);
  GString *nicks = g_string_new(NULL);
  for (const GEnumValue *value = G_PARAM_SPEC_ENUM(spec)->enum_class->values; value->value_nick;
       value++)
    g_string_append_printf(nicks, "%s%s", nicks->len ? ", " : "", value->value_nick);
  return g_string_free(nicks, FALSE);
}

static char *default_of(GParamSpec *spec) {
  const GValue *usual = g_param_spec_get_default_value(spec);
  if (G_IS_PARAM_SPEC_ENUM(spec))
    return g_strdup(
        g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, g_value_get_enum(usual))->value_nick);
  return G_IS_PARAM_SPEC_DOUBLE(spec) ? g_strdup_printf("%g", g_value_get_double(usual))
                                      : gst_value_serialize(usual);
}

static gboolean is_on(GParamSpec *spec) {
  return G_IS_PARAM_SPEC_BOOLEAN(spec) && G_PARAM_SPEC_BOOLEAN(spec)->default_value;
}

static char *describe(GParamSpec *spec) {
  if (is_on(spec))
    return g_strconcat("Turn this off: ", g_param_spec_get_blurb(spec), NULL);
  if (G_IS_PARAM_SPEC_STRING(spec) || G_IS_PARAM_SPEC_BOOLEAN(spec))
    return g_strdup(g_param_spec_get_blurb(spec));
  g_autofree char *values = values_of(spec);
  g_autofree char *usual = default_of(spec);
  return g_strdup_printf("%s (%s; default %s)", g_param_spec_get_blurb(spec), values, usual);
}

static void add(SvElementOptions *self, GParamSpec *spec) {
  Option *option = &self->options[self->count++];
  *option = (Option){.spec = spec,
                     .name = g_strconcat(is_on(spec) ? "no-" : "", spec->name, NULL),
                     .description = describe(spec)};
  GOptionEntry entry = {.long_name = option->name,
                        .arg = G_OPTION_ARG_NONE,
                        .arg_data = &option->flag,
                        .description = option->description};
  /* As a file name it passes unchanged, whatever the locale. */
  if (!G_IS_PARAM_SPEC_BOOLEAN(spec)) {
    entry.arg = G_OPTION_ARG_FILENAME;
    entry.arg_data = &option->text;
    entry.arg_description = placeholder_of(spec);
  }
  g_array_append_val(self->entries, entry);
}

static gboolean is_setting(GParamSpec *spec, GstElement *element) {
  return (spec->flags & G_PARAM_WRITABLE) && spec->owner_type == G_OBJECT_TYPE(element);
}

SvElementOptions *sv_element_options_new(const char *factory, const char *const *left_out,
                                         const GOptionEntry *extra) {
  sv_start_gstreamer();
  SvElementOptions *self = g_new0(SvElementOptions, 1);
  self->model = gst_object_ref_sink(gst_element_factory_make(factory, NULL));
  self->entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
  for (; extra && extra->long_name; extra++)
    g_array_append_vals(self->entries, extra, 1);
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(self->model), &count);
  self->options = g_new0(Option, count);
  for (guint i = 0; i < count; i++)
    if (is_setting(specs[i], self->model) &&
        !(left_out && g_strv_contains(left_out, specs[i]->name)))
      add(self, specs[i]);
  return self;
}

void sv_element_options_free(SvElementOptions *self) {
  for (guint i = 0; i < self->count; i++) {
    g_free(self->options[i].name);
    g_free(self->options[i].description);
    g_free(self->options[i].text);
  }
  g_free(self->options);
  g_array_unref(self->entries);
  gst_object_unref(self->model);
  g_free(self);
}

const GOptionEntry *sv_element_options_entries(SvElementOptions *self) {
  return &g_array_index(self->entries, GOptionEntry, 0);
}

/* Stricter than gst_value_deserialize(), which reads 010 as eight and any number as an enum. */
static gboolean parse(GParamSpec *spec, const char *text, GValue *value) {
  if (G_IS_PARAM_SPEC_STRING(spec)) {
    g_value_set_string(value, text);
    return TRUE;
  }
  if (G_IS_PARAM_SPEC_ENUM(spec)) {
    const GEnumValue *choice = g_enum_get_value_by_nick(G_PARAM_SPEC_ENUM(spec)->enum_class, text);
    if (choice)
      g_value_set_enum(value, choice->value);
    return choice != NULL;
  }
  gint64 whole;
  char *end;
  g_auto(GValue) number = G_VALUE_INIT;
  g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), g_ascii_strtod(text, &end));
  gboolean valid = G_IS_PARAM_SPEC_DOUBLE(spec)
                       ? end != text && !*end && isfinite(g_value_get_double(&number))
                       : g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &whole, NULL);
  return valid && g_value_transform(&number, value) && !g_param_value_validate(spec, value);
}

static gboolean apply(const Option *option, GstElement *element) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, option->spec->value_type);
  if (option->flag) {
    g_value_set_boolean(&value, !is_on(option->spec));
  } else if (!parse(option->spec, option->text, &value)) {
    g_autofree char *values = values_of(option->spec);
    sv_complain("--%s cannot be '%s'. It takes %s.", option->spec->name, option->text, values);
    return FALSE;
  }
  g_object_set_property(G_OBJECT(element), option->spec->name, &value);
  return TRUE;
}

static Option *find(const SvElementOptions *self, const char *name) {
  for (Option *option = self->options; option < self->options + self->count; option++)
    if (g_str_equal(option->spec->name, name))
      return option;
  return NULL;
}

static gboolean is_given(const SvElementOptions *self, const char *name) {
  const Option *option = find(self, name);
  return option && option->text &&
         (G_IS_PARAM_SPEC_STRING(option->spec) || !g_str_equal(option->text, "0"));
}

gboolean sv_element_options_take_peer(SvElementOptions *self, const char *argument) {
  Option *peer = find(self, "peer");
  if (argument && strchr(argument, '='))
    sv_complain("an option starts with --, as in --%s.", argument);
  else if (argument && peer->text)
    sv_complain("the peer is named twice, as %s and as %s.", peer->text, argument);
  else
    return !argument || (peer->text = g_strdup(argument));
  return FALSE;
}

gboolean sv_element_options_apply(const SvElementOptions *self, GstElement *element) {
  for (const Option *option = self->options; option < self->options + self->count; option++)
    if ((option->flag || option->text) && !apply(option, element))
      return FALSE;
  if (is_given(self, "port") || is_given(self, "peer") || is_given(self, "listen-as"))
    return TRUE;
  if (find(self, "peer"))
    sv_complain("give --port PORT at the end that listens, and --peer HOST:PORT at the other.");
  else
    sv_complain("give --port PORT, the UDP port that callers dial.");
  return FALSE;
}
