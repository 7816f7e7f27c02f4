#include "tool/service/requests.h"

#include "config.h"
#include "core/error.h"

#if HAVE_JSON
#include <json-glib/json-glib.h>

gboolean sv_requests_can_be_read(GError **error G_GNUC_UNUSED) {
  return TRUE;
}

static JsonObject *parse_object(const char *line, gsize size) {
  g_autoptr(JsonParser) parser = json_parser_new_immutable();
  JsonNode *root = json_parser_load_from_data(parser, line, (gssize)size, NULL)
                       ? json_parser_get_root(parser)
                       : NULL;
  return root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_dup_object(root) : NULL;
}

static gboolean holds(JsonNode *node, GType type) {
  return node && json_node_get_value_type(node) == type;
}

static char *word_of(JsonNode *node) {
  if (holds(node, G_TYPE_INT64) || holds(node, G_TYPE_DOUBLE))
    return g_strdup_printf("%.15g", json_node_get_double(node));
  return holds(node, G_TYPE_STRING) ? json_node_dup_string(node) : NULL;
}

static GStrv words_of(JsonObject *request) {
  JsonNode *command = json_object_get_member(request, "command");
  JsonNode *arguments = json_object_get_member(request, "arguments");
  if (!holds(command, G_TYPE_STRING) || (arguments && !JSON_NODE_HOLDS_ARRAY(arguments)))
    return NULL;
  guint count = arguments ? json_array_get_length(json_node_get_array(arguments)) : 0;
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add(words, json_node_get_string(command));
  for (guint i = 0; i < count; i++) {
    g_autofree char *word = word_of(json_array_get_element(json_node_get_array(arguments), i));
    if (!word)
      return NULL;
    g_strv_builder_add(words, word);
  }
  return g_strv_builder_end(words);
}

GStrv sv_request_parse(const char *line, gsize size, GError **error) {
  g_autoptr(JsonObject) request = parse_object(line, size);
  JsonNode *version = request ? json_object_get_member(request, "version") : NULL;
  if (version &&
      !(holds(version, G_TYPE_INT64) && json_node_get_int(version) == SV_CONTROL_VERSION)) {
    sv_fail(error, "This program speaks version %d.", SV_CONTROL_VERSION);
    return NULL;
  }
  GStrv words = request ? words_of(request) : NULL;
  if (!words)
    sv_fail(error, "A request is one line of JSON, such as {\"command\": \"status\"}.");
  return words;
}

gboolean sv_reply_check(const char *line, GError **error) {
  g_autoptr(JsonObject) reply = parse_object(line, strlen(line));
  JsonNode *reason = reply ? json_object_get_member(reply, "error") : NULL;
  if (!reply)
    return sv_fail(error, "The answer is not from securevoice.");
  return !holds(reason, G_TYPE_STRING) || sv_fail(error, "%s", json_node_get_string(reason));
}

#else

gboolean sv_requests_can_be_read(GError **error) {
  return sv_fail(error, "this build has no control socket. Install json-glib and build again");
}

GStrv sv_request_parse(const char *line G_GNUC_UNUSED, gsize size G_GNUC_UNUSED, GError **error) {
  sv_requests_can_be_read(error);
  return NULL;
}

gboolean sv_reply_check(const char *line G_GNUC_UNUSED, GError **error) {
  return sv_requests_can_be_read(error);
}

#endif
