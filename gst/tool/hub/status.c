#include "tool/hub/status.h"

#include "tool/fields.h"
#include "tool/paths.h"

enum { NAME_COLUMNS = 16, ADDRESS_COLUMNS = 22, METER_CELLS = 6, DB_PER_CELL = 10 };

typedef struct {
  const char *in_stats, *in_status;
} Field;

/* What is not known is a number that is not finite. */
static void copy_fields(const GstStructure *stats, GstStructure *status, const Field *fields) {
  for (; fields->in_stats; fields++) {
    const GValue *value = gst_structure_get_value(stats, fields->in_stats);
    if (value)
      gst_structure_set_value(status, fields->in_status, value);
    else
      gst_structure_set(status, fields->in_status, G_TYPE_DOUBLE, NAN, NULL);
  }
}

static const GstStructure *caller_at(const GValue *callers, guint place) {
  return gst_value_get_structure(gst_value_array_get_value(callers, place));
}

void sv_hub_status(const GstStructure *stats, GstStructure *status) {
  static const Field of_hub[] = {{"port", "port"},
                                 {"level-in-db", "level_in_db"},
                                 {"encoders", "encoders"},
                                 {"decoders", "decoders"},
                                 {"frames", "frames"},
                                 {"late-frames", "late_frames"},
                                 {"datagrams-dropped", "dropped"},
                                 {0}};
  static const Field of_caller[] = {{"peer-name", "peer_name"},
                                    {"peer", "peer"},
                                    {"state", "state"},
                                    {"listen-only", "listen_only"},
                                    {"talking", "talking"},
                                    {"muted", "muted"},
                                    {"level-db", "level_db"},
                                    {"gain-db", "gain_db"},
                                    {"loss", "loss_percent"},
                                    {"peer-loss", "peer_loss_percent"},
                                    {"delay", "delay_ms"},
                                    {"round-trip", "rtt_ms"},
                                    {"mos", "mos"},
                                    {"bitrate", "bitrate"},
                                    {0}};
  const GValue *callers = gst_structure_get_value(stats, "callers");
  guint count = gst_value_array_get_size(callers), talking = 0;
  GValue list = G_VALUE_INIT;
  gst_value_array_init(&list, count);
  for (guint i = 0; i < count; i++) {
    GstStructure *caller = gst_structure_new_empty("caller");
    GValue item = G_VALUE_INIT;
    copy_fields(caller_at(callers, i), caller, of_caller);
    sv_add_paths(caller, caller_at(callers, i));
    talking += sv_flag_in(caller, "talking");
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), caller);
    gst_value_array_append_and_take_value(&list, &item);
  }
  gst_structure_set(status, "state", G_TYPE_STRING, count > 0 ? "secured" : "waiting", "talking",
                    G_TYPE_UINT, talking, NULL);
  copy_fields(stats, status, of_hub);
  gst_structure_take_value(status, "callers", &list);
}

/* Cut or filled to that many columns, and then a space. */
static void add_cell(GString *text, const char *words, int columns) {
  for (const char *at = words; *at; at = g_utf8_next_char(at)) {
    gunichar letter = g_utf8_get_char(at);
    int width = g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
    if (width > columns)
      break;
    g_string_append_unichar(text, letter);
    columns -= width;
  }
  g_string_append_printf(text, "%*s", columns + 1, "");
}

static void add_figure(GString *text, const GstStructure *caller, const char *name,
                       const char *format) {
  char figure[16] = "";
  if (isfinite(sv_number_in(caller, name)))
    g_snprintf(figure, sizeof figure, format, sv_number_in(caller, name));
  g_string_append_printf(text, "%7s", figure);
}

static const char *doing(const GstStructure *caller) {
  if (!sv_says(caller, "state", "secured"))
    return "NO SIGNAL";
  return sv_flag_in(caller, "listen_only") ? "listens"
         : sv_flag_in(caller, "muted")     ? "muted"
         : sv_flag_in(caller, "talking")   ? "TALKS"
                                           : "";
}

static void add_row(GString *text, const GstStructure *caller) {
  g_string_append_c(text, '\n');
  add_cell(text, gst_structure_get_string(caller, "peer_name"), NAME_COLUMNS);
  add_cell(text, gst_structure_get_string(caller, "peer"), ADDRESS_COLUMNS);
  for (int cell = 0; cell < METER_CELLS; cell++)
    g_string_append_c(
        text, sv_number_in(caller, "level_db") > (cell - METER_CELLS) * DB_PER_CELL ? '#' : ' ');
  add_figure(text, caller, "loss_percent", "%.1f%%");
  add_figure(text, caller, "delay_ms", "%.0f ms");
  g_string_append_printf(text, "  %s", doing(caller));
  if (sv_number_in(caller, "gain_db") != 0)
    g_string_append_printf(text, " %+.0f dB", sv_number_in(caller, "gain_db"));
}

/* A terminal shows only so many rows, so in a long list those who talk come first. */
void sv_hub_describe(const GstStructure *status, gboolean live, GString *text) {
  enum { SHORT_LIST = 16 };
  const GValue *callers = gst_structure_get_value(status, "callers");
  guint count = gst_value_array_get_size(callers), talking = 0;
  gst_structure_get_uint(status, "talking", &talking);
  g_string_append_printf(text, "%u caller%s, %u talking", count, count == 1 ? "" : "s", talking);
  if (!live || count == 0)
    return;
  g_string_append_printf(text, "\n%-*s %-*s %-*s%7s%7s", NAME_COLUMNS, "NAME", ADDRESS_COLUMNS,
                         "ADDRESS", METER_CELLS, "LEVEL", "LOSS", "DELAY");
  for (int first = 1; first >= 0; first--)
    for (guint i = 0; i < count; i++)
      if (first == (count > SHORT_LIST && sv_flag_in(caller_at(callers, i), "talking")))
        add_row(text, caller_at(callers, i));
}

const SvMetric sv_hub_metrics[] = {
    {"callers", "callers", "Callers at the hub", 0},
    {"talking", "callers_talking", "Callers who are talking", 0},
    {"ended", "ended", "The program has ended", 0},
    {"encoders", "encoders", "Encoders that are running", 0},
    {"decoders", "decoders", "Decoders that are running", 0},
    {"frames", "frames_total", "Frames of 20 ms that were mixed", 0},
    {"late_frames", "frames_late_total", "Frames that left more than 20 ms late", 0},
    {"dropped", "datagrams_dropped_total", "Datagrams that made no sense", 0},
    {"callers.level_db", "caller_level_dbfs", "The level of the caller's sound", 0},
    {"callers.loss_percent", "caller_loss_ratio", "How much of the caller's sound is missing now",
     100},
    {"callers.peer_loss_percent", "caller_peer_loss_ratio",
     "How many of the hub's packets the caller is missing now", 100},
    {"callers.delay_ms", "caller_playout_delay_seconds", "The delay that playout adds", 1000},
    {"callers.rtt_ms", "caller_round_trip_seconds", "The round trip to the caller", 1000},
    {"callers.bitrate", "caller_bitrate_bits_per_second", "What the caller is sent now", 0},
    {0},
};
