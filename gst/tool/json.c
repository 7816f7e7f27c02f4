#include "tool/json.h"

#include <math.h>
#include <stdio.h>

static void write_text(GString *json, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_string_append_c(json, '"');
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    if (character == '"' || character == '\\')
      g_string_append_printf(json, "\\%c", *at);
    else if (g_unichar_iscntrl(character))
      g_string_append_printf(json, "\\u%04x", character);
    else
      g_string_append_unichar(json, character);
  }
  g_string_append_c(json, '"');
}

static void write_object(GString *json, const GstStructure *object);

static void write_value(GString *json, const GValue *value) {
  if (G_VALUE_HOLDS_STRING(value) && g_value_get_string(value)) {
    write_text(json, g_value_get_string(value));
  } else if (G_VALUE_HOLDS_DOUBLE(value) && isfinite(g_value_get_double(value))) {
    g_string_append_printf(json, "%.3f", g_value_get_double(value));
  } else if (G_VALUE_HOLDS_STRING(value) || G_VALUE_HOLDS_DOUBLE(value)) {
    g_string_append(json, "null");
  } else if (GST_VALUE_HOLDS_STRUCTURE(value)) {
    write_object(json, gst_value_get_structure(value));
  } else if (GST_VALUE_HOLDS_ARRAY(value)) {
    g_string_append_c(json, '[');
    for (guint i = 0; i < gst_value_array_get_size(value); i++)
      write_value(g_string_append(json, i ? ", " : ""), gst_value_array_get_value(value, i));
    g_string_append_c(json, ']');
  } else {
    g_autofree char *plain = gst_value_serialize(value);
    g_string_append(json, plain);
  }
}

static void write_object(GString *json, const GstStructure *object) {
  g_string_append_c(json, '{');
  for (int i = 0; i < gst_structure_n_fields(object); i++) {
    const char *name = gst_structure_nth_field_name(object, i);
    write_text(g_string_append(json, i ? ", " : ""), name);
    write_value(g_string_append(json, ": "), gst_structure_get_value(object, name));
  }
  g_string_append_c(json, '}');
}

char *sv_json_of(const GstStructure *object) {
  GString *json = g_string_new(NULL);
  write_object(json, object);
  return g_string_free(json, FALSE);
}

/* Not g_print(), which would turn it into the locale's encoding. */
void sv_json_print(const GstStructure *object) {
  g_autofree char *json = sv_json_of(object);
  puts(json);
}

void sv_json_append(GstStructure *object, const char *field, GstStructure *item) {
  GValue value = G_VALUE_INIT;
  if (!gst_structure_has_field(object, field))
    gst_structure_take_value(object, field, g_value_init(&value, GST_TYPE_ARRAY));
  if (!item)
    return;
  value = (GValue)G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), item);
  gst_value_array_append_and_take_value((GValue *)gst_structure_get_value(object, field), &value);
}
