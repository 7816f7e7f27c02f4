#include <math.h>
#include <signal.h>

#include "ciphers/cipher.h"
#include "core/limits.h"
#include "elements/channel/channel.h"
#include "link/probe/stamps.h"
#include "tool/command.h"
#include "tool/json.h"
#include "tool/options/element.h"
#include "tool/probe/advice.h"
#include "tool/probe/end.h"
#include "tool/probe/tap.h"

enum { JSON_VERSION = 1, MOST_TIMEOUT = 86400, IDLE_US = 100000 };

extern const SvCommand sv_probe_command;

typedef struct {
  SvProbePlan plan;
  char suite[SV_MAX_SUITE + 1];
  double timeout;
  gboolean json;
} Probe;

/* Atomic, and set by a signal or by an element's error. */
static int stopped, failed;

static void on_signal(int number G_GNUC_UNUSED) {
  g_atomic_int_set(&stopped, TRUE);
}

static GstBusSyncReply on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message,
                                  gpointer unused G_GNUC_UNUSED) {
  GstMessageType type = GST_MESSAGE_TYPE(message);
  g_autoptr(GError) note = NULL;
  if (type & (GST_MESSAGE_INFO | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR))
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &note, NULL);
  if (note && !g_atomic_int_get(&failed))
    sv_complain("%s%s", type == GST_MESSAGE_WARNING ? "warning: " : "", note->message);
  if (type == GST_MESSAGE_ERROR) {
    g_atomic_int_set(&failed, TRUE);
    g_atomic_int_set(&stopped, TRUE);
  }
  gst_message_unref(message);
  return GST_BUS_DROP;
}

static void add_figure(GstStructure *json, const char *prefix, const char *name, double value) {
  g_autofree char *field = g_strconcat(prefix, name, NULL);
  gst_structure_set(json, field, G_TYPE_DOUBLE, value, NULL);
}

static void add_leg(GstStructure *json, const char *prefix, const SvLeg *leg) {
  add_figure(json, prefix, "loss_percent", leg->loss_percent);
  add_figure(json, prefix, "jitter_ms", leg->jitter);
  add_figure(json, prefix, "max_jitter_ms", leg->most_jitter);
  add_figure(json, prefix, "max_delta_ms", leg->most_delta);
}

static void print_json(const Probe *probe, const SvSummary *summary) {
  g_auto(GStrv) advice = sv_advise(&probe->plan, summary);
  g_autofree char *sentences = g_strjoinv(" ", advice);
  /* clang-format off */
  g_autoptr(GstStructure) json = gst_structure_new("probe",
      "version", G_TYPE_INT, JSON_VERSION,
      "cipher", G_TYPE_STRING, probe->suite,
      "size", G_TYPE_INT, probe->plan.size,
      "sent", G_TYPE_UINT, summary->sent,
      "arrived", G_TYPE_UINT, summary->arrived,
      "returned", G_TYPE_UINT, summary->returned,
      NULL);
  /* clang-format on */
  if (summary->peer_restarted)
    add_figure(json, "", "arrived", NAN);
  add_figure(json, "", "interval_ms", probe->plan.interval);
  add_figure(json, "", "rtt_ms", summary->rtt);
  add_figure(json, "min_", "rtt_ms", summary->least_rtt);
  add_figure(json, "p95_", "rtt_ms", summary->rtt_95);
  add_figure(json, "max_", "rtt_ms", summary->most_rtt);
  add_leg(json, "", &summary->round_trip);
  add_leg(json, "out_", &summary->out);
  add_leg(json, "back_", &summary->back);
  add_figure(json, "", "r_factor", summary->rating);
  add_figure(json, "", "mos", summary->mos);
  gst_structure_set(json, "advice", G_TYPE_STRING, sentences, NULL);
  sv_json_print(json);
}

static void print_line(const char *name, double round_trip, double out, double back) {
  const double values[] = {round_trip, out, back};
  g_print("%-16s", name);
  for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
    if (isfinite(values[i]))
      g_print(" %10.2f", values[i]);
    else
      g_print(" %10s", "-");
  g_print("\n");
}

static void print_text(const Probe *probe, const SvSummary *summary) {
  const SvLeg *both = &summary->round_trip, *out = &summary->out, *back = &summary->back;
  g_autofree char *arrived =
      summary->peer_restarted ? g_strdup("some") : g_strdup_printf("%u", summary->arrived);
  g_auto(GStrv) advice = sv_advise(&probe->plan, summary);
  g_print("%u packets of %d bytes, every %g ms, through %s: %s arrived, %u came back\n",
          summary->sent, probe->plan.size, probe->plan.interval, probe->suite, arrived,
          summary->returned);
  g_print("Round trip: median %.2f ms, least %.2f, 95th percentile %.2f, most %.2f\n", summary->rtt,
          summary->least_rtt, summary->rtt_95, summary->most_rtt);
  g_print("%-16s %10s %10s %10s\n", "", "both ways", "out", "back");
  print_line("Loss, %", both->loss_percent, out->loss_percent, back->loss_percent);
  print_line("Mean jitter, ms", both->jitter, out->jitter, back->jitter);
  print_line("Peak jitter, ms", both->most_jitter, out->most_jitter, back->most_jitter);
  print_line("Largest gap, ms", both->most_delta, out->most_delta, back->most_delta);
  g_print("MOS %.2f (R %.0f), as the E-model estimates it for G.711\n", summary->mos,
          summary->rating);
  for (char **sentence = advice; *sentence; sentence++)
    g_print("%s\n", *sentence);
}

static SvExit measure(const Probe *probe, SvProbeEnd *end, const char *peer) {
  SvSummary summary;
  if (!sv_probe_end_reach(end, &probe->plan, probe->timeout)) {
    sv_complain("no answer from %s. A call or a hub there answers if it has the same key. For a "
                "spoken code or another --cipher, run 'securevoice probe --port PORT' there.",
                peer);
    return SV_EXIT_NO_PEER;
  }
  gboolean closed = sv_probe_end_measure(end, &probe->plan, &summary);
  if (probe->json)
    print_json(probe, &summary);
  else if (summary.returned > 0)
    print_text(probe, &summary);
  if (summary.peer_restarted)
    sv_complain("warning: %s restarted, so the two directions cannot be told apart.", peer);
  if (summary.returned == 0)
    sv_complain("no answer to any of %u packets, though %s answered smaller ones. Try a lower "
                "--size.",
                summary.sent, peer);
  else if (!closed)
    sv_complain("%s stopped answering. What followed counts as lost on the way out.", peer);
  return summary.returned > 0 && closed ? SV_EXIT_OK : SV_EXIT_NO_PEER;
}

static SvExit serve(void) {
  while (!g_atomic_int_get(&stopped))
    g_usleep(IDLE_US);
  return SV_EXIT_OK;
}

static SvExit run_end(const Probe *probe, const SvElementOptions *options) {
  g_autofree char *encoder = sv_suite_element(probe->suite, "enc");
  g_autofree char *decoder = sv_suite_element(probe->suite, "dec");
  g_autofree char *line =
      g_strdup_printf("boatchannel name=c persistent=true auto-answer=true repair=off %s "
                      "name=first ! c.sink_0 c.src_0 ! %s name=last",
                      encoder, decoder);
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstElement) channel = gst_bin_get_by_name(GST_BIN(pipeline), "c");
  g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(pipeline), "first");
  g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(pipeline), "last");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autofree char *peer = NULL;
  if (!sv_element_options_apply(options, channel))
    return SV_EXIT_USAGE;
  g_object_get(channel, "peer", &peer, NULL);
  sv_channel_seats(SV_CHANNEL(channel))->station->probes = TRUE;
  g_autoptr(SvProbeEnd) end = sv_probe_end_new(first, last, !peer);
  gst_bus_set_sync_handler(bus, on_message, NULL, NULL);
  signal(SIGINT, on_signal);
  signal(SIGTERM, on_signal);
  SvExit exit = SV_EXIT_FAILED;
  if (gst_element_set_state(pipeline, GST_STATE_PLAYING)) {
    sv_probe_end_start(end);
    exit = peer ? measure(probe, end, peer) : serve();
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return g_atomic_int_get(&failed) ? SV_EXIT_FAILED : exit;
}

static gboolean choose_suite(Probe *probe, const char *name) {
  SvSuite suite;
  if (sv_suite_parse(name, &suite)) {
    sv_suite_name(&suite, probe->suite);
    return TRUE;
  }
  g_autoptr(GString) names = g_string_new(NULL);
  for (const SvCipher *const *cipher = sv_ciphers; *cipher; cipher++)
    g_string_append_printf(names, "%s, ", (*cipher)->name);
  sv_complain("--cipher cannot be '%s'. It takes one of %sand then any settings of that encoder, "
              "as in 'block cipher=des'.",
              name, names->str);
  return FALSE;
}

static gboolean is_within(const char *option, double value, double least, double most) {
  gboolean within = value >= least && value <= most;
  if (!within)
    sv_complain("--%s takes %.10g to %.10g.", option, least, most);
  return within;
}

static SvExit run(int argc, char **argv) {
  static const char *const left_out[] = {
      "broadcast", "persistent", "multicast-ttl", "multicast-iface", "auto-answer", "repair", NULL};
  Probe probe = {.plan = {.count = 250, .size = 160, .interval = 20, .stop = &stopped},
                 .timeout = 5};
  g_autofree char *cipher = NULL;
  const GOptionEntry own[] = {
      {"count", 0, 0, G_OPTION_ARG_INT, &probe.plan.count, "Packets to send (default 250)", "N"},
      {"size", 0, 0, G_OPTION_ARG_INT, &probe.plan.size,
       "Bytes of RTP payload in each (default 160, as G.711)", "N"},
      {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &probe.plan.interval,
       "Time between packets, in ms (default 20)", "N"},
      {"cipher", 0, 0, G_OPTION_ARG_STRING, &cipher,
       "The same at both ends, as in 'tea' or 'block cipher=des' (default boat)", "SUITE"},
      {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &probe.timeout,
       "Exit with code 3 after this long without a first answer (default 5)", "SECONDS"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &probe.json, "Print the figures as a line of JSON", NULL},
      {0}};
  g_autoptr(SvElementOptions) options = sv_element_options_new("boatchannel", left_out, own);
  if (!sv_command_parse(&sv_probe_command, sv_element_options_entries(options), &argc, &argv, 0,
                        1) ||
      !sv_element_options_take_peer(options, argv[1]) ||
      !is_within("count", probe.plan.count, 1, SV_MAX_PROBE_COUNT) ||
      !is_within("size", probe.plan.size, SV_STAMPS_SIZE, SV_MAX_PROBE_SIZE) ||
      !is_within("interval", probe.plan.interval, 0.1, SV_MAX_PROBE_INTERVAL_MS) ||
      !is_within("timeout", probe.timeout, 0.1, MOST_TIMEOUT) ||
      !choose_suite(&probe, cipher ? cipher : SV_PROBE_SUITE))
    return SV_EXIT_USAGE;
  return run_end(&probe, options);
}

const SvCommand sv_probe_command = {
    .name = "probe",
    .arguments = "[HOST:PORT]",
    .summary = "Measure the path to a listening call or hub, and advise on settings",
    .example =
        "securevoice probe studio:5004 --key-file call.key\n"
        "  securevoice probe --port 5004 --key-file call.key      (echoes, where no call listens)",
    .common =
        "port peer key-file identity-file authorized-file count size interval cipher timeout json",
    .run = run,
};
