#include "tool/service/metrics.h"

#include <math.h>

const SvOutputKind sv_metrics_output = {"a file of our metrics", {"# HELP securevoice_"}, false};

static void add_label(GString *labels, const char *name, const char *text) {
  if (!text)
    return;
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autoptr(GString) escaped = g_string_new(valid);
  g_string_replace(escaped, "\\", "\\\\", 0);
  g_string_replace(escaped, "\"", "\\\"", 0);
  g_string_replace(escaped, "\n", "\\n", 0);
  g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", name, escaped->str);
}

static double number_of(const GValue *value) {
  g_auto(GValue) number = G_VALUE_INIT;
  if (G_VALUE_HOLDS_STRING(value))
    return g_value_get_string(value) ? 1 : NAN;
  if (G_VALUE_HOLDS_BOOLEAN(value))
    return g_value_get_boolean(value);
  if (GST_VALUE_HOLDS_ARRAY(value))
    return gst_value_array_get_size(value);
  return g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE))
             ? g_value_get_double(&number)
             : NAN;
}

static void add_sample(GString *text, const SvMetric *metric, const GstStructure *object,
                       const char *field, const char *service) {
  const GValue *value = gst_structure_get_value(object, field);
  double number = value ? number_of(value) : NAN;
  if (!isfinite(number))
    return;
  g_autoptr(GString) labels = g_string_new(NULL);
  add_label(labels, "service", service);
  if (field != metric->field) {
    add_label(labels, "peer_name", gst_structure_get_string(object, "peer_name"));
    add_label(labels, "peer", gst_structure_get_string(object, "peer"));
    add_label(labels, "interface", gst_structure_get_string(object, "interface"));
    add_label(labels, "path", gst_structure_get_string(object, "path"));
  }
  if (G_VALUE_HOLDS_STRING(value))
    add_label(labels, field, g_value_get_string(value));
  g_string_append_printf(text, "securevoice_%s{%s} %.15g\n", metric->name, labels->str,
                         metric->divisor ? number / metric->divisor : number);
}

static void add_metric(GString *text, const SvMetric *metric, const GstStructure *status,
                       const char *service) {
  g_string_append_printf(text, "# HELP securevoice_%s %s\n# TYPE securevoice_%s %s\n", metric->name,
                         metric->help, metric->name,
                         g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
  const char *dot = strchr(metric->field, '.');
  if (!dot) {
    add_sample(text, metric, status, metric->field, service);
    return;
  }
  g_autofree char *name = g_strndup(metric->field, dot - metric->field);
  const GValue *array = gst_structure_get_value(status, name);
  for (guint i = 0; array && i < gst_value_array_get_size(array); i++)
    add_sample(text, metric, gst_value_get_structure(gst_value_array_get_value(array, i)), dot + 1,
               service);
}

char *sv_metrics_of(const GstStructure *status, const SvMetric *metrics, const char *service) {
  static const SvMetric written = {"time", "updated_timestamp_seconds",
                                   "When this file was written", 0};
  GString *text = g_string_new(NULL);
  add_metric(text, &written, status, service);
  for (; metrics && metrics->field; metrics++)
    add_metric(text, metrics, status, service);
  return g_string_free(text, FALSE);
}
