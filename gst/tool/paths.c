#include "tool/paths.h"

#include "tool/fields.h"
#include "tool/json.h"

static const GstStructure *path_in(const GstStructure *fields, guint position) {
  const GValue *paths = gst_structure_get_value(fields, "paths");
  return position < gst_value_array_get_size(paths)
             ? gst_value_get_structure(gst_value_array_get_value(paths, position))
             : NULL;
}

void sv_add_paths(GstStructure *status, const GstStructure *stats) {
  const GstStructure *path;
  sv_json_append(status, "paths", NULL);
  for (guint i = 0; (path = path_in(stats, i)); i++) {
    GstStructure *item = gst_structure_copy(path);
    gst_structure_remove_fields(item, "round-trip", "loss", NULL);
    gst_structure_set(item, "rtt_ms", G_TYPE_DOUBLE, sv_number_in(path, "round-trip"),
                      "loss_percent", G_TYPE_DOUBLE, sv_number_in(path, "loss"), NULL);
    sv_json_append(status, "paths", item);
  }
}

void sv_describe_paths(GString *line, const GstStructure *status, gboolean live) {
  const GstStructure *path;
  for (guint i = 0; (path = path_in(status, i)); i++) {
    g_string_append_printf(
        line, "%s%s%s%s %s", live ? "\n  " : "  | ", gst_structure_get_string(path, "interface"),
        sv_says(path, "interface", "") ? "" : " to ", gst_structure_get_string(path, "peer"),
        gst_structure_get_string(path, "state"));
    if (isfinite(sv_number_in(path, "rtt_ms")))
      g_string_append_printf(line, "  rtt %.1f ms  loss %.1f%%", sv_number_in(path, "rtt_ms"),
                             sv_number_in(path, "loss_percent"));
  }
}
