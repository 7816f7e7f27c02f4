/* securevoice relay */
#include "core/limits.h"
#include "link/keying/secrets.h"
#include "tool/relay/port.h"
#include "tool/service/service.h"

enum { EXPEDITED_FORWARDING = 46, USUAL_CALLS = 2000 };

extern const SvCommand sv_relay_command;

typedef struct {
  SvService *service;
  SvRelayPort *port;
  guint number;
} Running;

static void add_status(void *user, GstStructure *status, gboolean last) {
  const Running *running = user;
  SvRelayStats stats = sv_relay_port_stats(running->port);
  /* clang-format off */
  gst_structure_set(status,
      "state", G_TYPE_STRING, last ? "stopped" : "relaying",
      "port", G_TYPE_UINT, running->number,
      "ends", G_TYPE_UINT, stats.ends,
      "names", G_TYPE_UINT, stats.names,
      "calls", G_TYPE_UINT, stats.calls,
      "forwarded", G_TYPE_UINT64, stats.forwarded,
      "forwarded_bytes", G_TYPE_UINT64, stats.forwarded_bytes,
      "dropped", G_TYPE_UINT64, stats.dropped,
      "wrong_keys", G_TYPE_UINT64, stats.wrong_keys,
      "refused", G_TYPE_UINT64, stats.refused,
      "over_rate", G_TYPE_UINT64, stats.over_rate,
      NULL);
  /* clang-format on */
}

static void describe(const GstStructure *status, gboolean live G_GNUC_UNUSED, GString *line) {
  static const char *const counts[] = {"port", "ends", "names", "calls"};
  static const char *const totals[] = {"forwarded", "dropped"};
  g_string_append(line, gst_structure_get_string(status, "state"));
  for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
    g_string_append_printf(line, "  %s %u", counts[i],
                           g_value_get_uint(gst_structure_get_value(status, counts[i])));
  for (gsize i = 0; i < G_N_ELEMENTS(totals); i++)
    g_string_append_printf(line, "  %s %" G_GUINT64_FORMAT, totals[i],
                           g_value_get_uint64(gst_structure_get_value(status, totals[i])));
}

static gboolean is_serving(void *running) {
  return sv_relay_port_is_served(((Running *)running)->port);
}

static void stop(void *running) {
  sv_service_quit(((Running *)running)->service);
}

static const SvMetric metrics[] = {
    {"state", "relay_state", "Whether the relay runs", 0},
    {"ends", "relay_ends", "Ends that have joined, once for each of their interfaces", 0},
    {"names", "relay_names", "Names that are listened as", 0},
    {"calls", "relay_calls", "Calls that use the relay, or keep it standing by", 0},
    {"forwarded", "relay_forwarded_total", "Datagrams forwarded", 0},
    {"forwarded_bytes", "relay_forwarded_bytes_total", "Bytes in those, without headers", 0},
    {"dropped", "relay_dropped_total", "Datagrams dropped, for any cause", 0},
    {"wrong_keys", "relay_wrong_keys_total", "Joins under another key", 0},
    {"refused", "relay_refused_total", "Joins and datagrams for which there was no room", 0},
    {"over_rate", "relay_over_rate_total", "Datagrams beyond a call's rate", 0},
    {0},
};

static const SvServiceHooks hooks = {add_status, describe, is_serving, stop, .metrics = metrics};

static gboolean read_key(const char *path, SvCredentials *credentials) {
  g_autoptr(GError) error = NULL;
  bool exposed;
  g_autoptr(SvText) bytes = sv_text_read_file(path, SV_MAX_SECRET_FILE, &exposed, &error);
  if (!bytes || !sv_credentials_set_key(credentials, bytes, &error)) {
    sv_complain("cannot use --key-file '%s': %s. Make a key with 'securevoice keygen FILE'.", path,
                error->message);
    return FALSE;
  }
  if (exposed)
    sv_complain("warning: other users can read '%s'. Run 'chmod 600' on it.", path);
  return TRUE;
}

static SvExit serve(const SvNetSettings *net, const char *key_file, unsigned max_calls,
                    const SvServiceOptions *options) {
  Running running = {.number = net->port};
  SvCredentials credentials = {0};
  g_autoptr(GError) error = NULL;
  sv_start_gstreamer_bare();
  g_autoptr(SvService) service = running.service = sv_service_new(options, &hooks, &running);
  if (!service || !read_key(key_file, &credentials))
    return SV_EXIT_FAILED;
  g_autoptr(SvRelayPort) port = running.port =
      sv_relay_port_open(net, credentials.secret, max_calls, &error);
  sv_credentials_clear(&credentials);
  if (!port) {
    sv_complain("%s", error->message);
    return SV_EXIT_FAILED;
  }
  sv_service_run(service);
  return SV_EXIT_OK;
}

static SvExit run(int argc, char **argv) {
  g_auto(SvServiceOptions) service = {0};
  g_autofree char *address = NULL, *key_file = NULL;
  int port = 0, max_calls = USUAL_CALLS, dscp = EXPEDITED_FORWARDING;
  const GOptionEntry options[] = {
      {"port", 0, 0, G_OPTION_ARG_INT, &port, "The UDP port that the ends name in --relay", "N"},
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file,
       "The relay's own key, from 'securevoice keygen'; the ends have it as --relay-key-file",
       "FILE"},
      {"address", 0, 0, G_OPTION_ARG_STRING, &address,
       "The local IP address to listen on; unset for all", "IP"},
      {"max-calls", 0, 0, G_OPTION_ARG_INT, &max_calls, "Calls at once (default 2000)", "N"},
      {"dscp", 0, 0, G_OPTION_ARG_INT, &dscp, "The DSCP of sent packets (default 46)", "N"},
      SV_SERVICE_OPTIONS(&service),
      {0}};
  if (!sv_command_parse(&sv_relay_command, options, &argc, &argv, 0, 0))
    return SV_EXIT_USAGE;
  if (!key_file)
    sv_complain("a relay is never open to all, so it needs --key-file. Make a key for it alone "
                "with 'securevoice keygen relay.key'.");
  else if (port < 1 || port > G_MAXUINT16)
    sv_complain("--port needs a number from 1 to 65535, such as 5000.");
  else if (max_calls < 1 || max_calls > SV_MAX_RELAY_ENDS)
    sv_complain("--max-calls is from 1 to %d, and not %d.", SV_MAX_RELAY_ENDS, max_calls);
  else if (dscp < 0 || dscp > 63)
    sv_complain("--dscp is from 0 to 63, and not %d.", dscp);
  else
    return serve(&(SvNetSettings){.address = address, .port = port, .dscp = dscp}, key_file,
                 max_calls, &service);
  return SV_EXIT_USAGE;
}

const SvCommand sv_relay_command = {
    .name = "relay",
    .arguments = "",
    .summary = "Let ends behind routers meet, without being able to hear them",
    .example = "securevoice relay --port 5000 --key-file relay.key",
    .takes_config = TRUE,
    .run = run,
};
