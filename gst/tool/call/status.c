/* How the call stands: as fields, in words, and as metrics. */
#include <math.h>

#include "tool/call/phone.h"
#include "tool/fields.h"
#include "tool/paths.h"

enum { METER_CELLS = 6, DB_PER_CELL = 10 };

static GstStructure *stats_of(SvPhone *phone) {
  GstStructure *stats;
  g_object_get(phone->call, "stats", &stats, NULL);
  return stats;
}

static const char *microphone_of(SvPhone *phone, const GstStructure *stats) {
  if (phone->sound.microphone && sv_device_is_missing(phone->sound.microphone))
    return "missing";
  return phone->sound.player ? "none" : gst_structure_get_string(stats, "input");
}

static const char *loudspeaker_of(SvPhone *phone) {
  if (phone->sound.loudspeaker && sv_device_is_missing(phone->sound.loudspeaker))
    return "missing";
  return phone->sound.is_heard ? "ok" : "none";
}

static void warn_of_microphone(SvPhone *phone, const char *microphone) {
  if (phone->hanging_up || !microphone)
    return;
  if (g_str_equal(microphone, "silent") && !phone->warned_of_silence) {
    phone->warned_of_silence = TRUE;
    sv_complain("warning: the microphone delivers only silence. Is it switched off, or muted in "
                "the mixer?");
  }
  if (g_str_equal(microphone, "stalled") && !phone->warned_of_stall && !phone->sound.microphone) {
    phone->warned_of_stall = TRUE;
    sv_complain("warning: --source delivers nothing, so the peer hears nothing.");
  }
}

void sv_phone_take_stock(SvPhone *phone) {
  g_autoptr(GstStructure) stats = stats_of(phone);
  const GstStructure *decoder = gst_value_get_structure(gst_structure_get_value(stats, "decoder"));
  SvPacketCounts *history = phone->history;
  memmove(history + 1, history, sizeof phone->history - sizeof *history);
  gst_structure_get_uint64(stats, "sent", &history->sent);
  gst_structure_get_uint64(stats, "peer-expected", &history->peer_expected);
  gst_structure_get_uint64(stats, "peer-lost", &history->peer_lost);
  gst_structure_get_uint64(stats, "peer-repaired", &history->peer_repaired);
  gst_structure_get_uint64(decoder, "packets", &history->opened);
  gst_structure_get_uint64(stats, "lost-before-repair", &history->lost_on_path);
  gst_structure_get_uint64(stats, "repaired", &history->repaired);
  phone->history_size =
      sv_says(stats, "state", "secured") ? MIN(phone->history_size + 1, SV_REPORT_HISTORY) : 0;
  warn_of_microphone(phone, microphone_of(phone, stats));
}

static double percent(double part, double whole) {
  return CLAMP(100 * part / MAX(whole, 1), 0, 100);
}

/* In percent, over the last seconds. */
typedef struct {
  double path, peer, peer_path;
} Losses;

static Losses losses_of(SvPhone *phone, const GstStructure *stats) {
  const SvPacketCounts *now = phone->history, *then = &now[MAX(phone->history_size - 1, 0)];
  Losses losses = {NAN, NAN, NAN};
  gboolean broadcast;
  g_object_get(phone->call, "broadcast", &broadcast, NULL);
  if (!sv_says(stats, "state", "secured"))
    return losses;
#define RISE(count) ((double)now->count - (double)then->count)
  if (RISE(opened) > 0)
    losses.path = percent(RISE(lost_on_path), RISE(opened) - RISE(repaired) + RISE(lost_on_path));
  if (RISE(peer_expected) > 0) {
    losses.peer_path = percent(RISE(peer_lost), RISE(peer_expected));
    losses.peer = percent(RISE(peer_lost) - RISE(peer_repaired), RISE(peer_expected));
  } else if (!broadcast && phone->history_size == SV_REPORT_HISTORY && now[1].sent > then->sent) {
    /* A peer that gets nothing has no gap to report, so its count stands still while ours rises. */
    losses.peer = losses.peer_path = 100;
  }
  return losses;
}

static void copy_fields(GstStructure *status, const GstStructure *stats, const char *const *names) {
  for (; *names; names++) {
    g_autofree char *name = g_strdelimit(g_strdup(*names), "-", '_');
    gst_structure_set_value(status, name, gst_structure_get_value(stats, *names));
  }
}

void sv_phone_status(void *user, GstStructure *status, gboolean last) {
  SvPhone *phone = user;
  g_autoptr(GstStructure) stats = stats_of(phone);
  guint64 received = 0, lost = 0, late = 0;
  gboolean muted;
  gst_structure_get(stats, "received", G_TYPE_UINT64, &received, "lost", G_TYPE_UINT64, &lost,
                    "late", G_TYPE_UINT64, &late, NULL);
  g_object_get(phone->call, "mute", &muted, NULL);
  double round_trip = sv_number_in(stats, "round-trip");
  double loss = sv_number_in(stats, "loss-now"), mos = sv_number_in(stats, "mos-now");
  if (last && received > 0) {
    loss = MIN(100, 100.0 * (double)(lost + late) / (double)(received + lost));
    mos = sv_number_in(stats, "mos");
  }
  Losses losses = losses_of(phone, stats);
  gboolean hears = isfinite(mos), answers = sv_says(stats, "state", "secured") || last;
  copy_fields(status, stats,
              (const char *[]){"state", "peer", "peer-name", "code", "post-quantum", NULL});
  /* clang-format off */
  gst_structure_set(status,
      "rtt_ms", G_TYPE_DOUBLE, answers && round_trip > 0 ? round_trip : NAN,
      "loss_percent", G_TYPE_DOUBLE, loss,
      "delay_ms", G_TYPE_DOUBLE, hears ? sv_number_in(stats, "delay") : NAN,
      "jitter_ms", G_TYPE_DOUBLE, hears ? sv_number_in(stats, "jitter") : NAN,
      "mos", G_TYPE_DOUBLE, mos,
      "path_loss_percent", G_TYPE_DOUBLE, losses.path,
      "peer_loss_percent", G_TYPE_DOUBLE, losses.peer,
      "peer_path_loss_percent", G_TYPE_DOUBLE, losses.peer_path,
      "level_in_db", G_TYPE_DOUBLE, sv_number_in(stats, "level-in-db"),
      "level_out_db", G_TYPE_DOUBLE, sv_number_in(stats, "level-out-db"),
      "muted", G_TYPE_BOOLEAN, muted,
      "peer_muted", G_TYPE_BOOLEAN, sv_flag_in(stats, "peer-muted"),
      "microphone", G_TYPE_STRING, microphone_of(phone, stats),
      "loudspeaker", G_TYPE_STRING, loudspeaker_of(phone),
      "awaits_confirmation", G_TYPE_BOOLEAN, sv_phone_awaits_confirmation(phone),
      NULL);
  /* clang-format on */
  copy_fields(status, stats,
              (const char *[]){"bitrate", "sent", "received", "lost", "late", "repaired", NULL});
  sv_add_paths(status, stats);
  if (last)
    gst_structure_set(status, "ended", G_TYPE_BOOLEAN, TRUE, NULL);
}

static void add_figure(GString *line, const GstStructure *status, const char *name,
                       const char *format) {
  if (isfinite(sv_number_in(status, name)))
    g_string_append_printf(g_string_append(line, "  "), format, sv_number_in(status, name));
}

static void add_loss(GString *line, const GstStructure *status, const char *title,
                     const char *after_repair, const char *before_repair) {
  double after = sv_number_in(status, after_repair), before = sv_number_in(status, before_repair);
  if (isfinite(after))
    g_string_append_printf(line, "  %s %.1f%%", title, after);
  if (before > after)
    g_string_append_printf(line, " (path %.1f%%)", before);
}

static void add_meter(GString *line, const char *title, double level) {
  g_string_append_printf(line, "  %s [", title);
  for (int cell = 0; cell < METER_CELLS; cell++)
    g_string_append_c(line, level > (cell - METER_CELLS) * DB_PER_CELL ? '#' : ' ');
  g_string_append_c(line, ']');
}

/* What matters most comes first, since a terminal cuts the line. */
void sv_phone_describe(const GstStructure *status, gboolean live, GString *line) {
  const char *peer =
      gst_structure_get_string(status, sv_says(status, "peer_name", "") ? "peer" : "peer_name");
  const char *microphone = gst_structure_get_string(status, "microphone");
  g_string_append(line, gst_structure_get_string(status, "state"));
  if (sv_flag_in(status, "muted"))
    g_string_append(line, "  MUTED");
  if (sv_flag_in(status, "peer_muted"))
    g_string_append(line, "  peer muted");
  if (microphone && !g_str_equal(microphone, "ok") && !g_str_equal(microphone, "none"))
    g_string_append_printf(line, "  microphone %s", microphone);
  if (sv_says(status, "loudspeaker", "missing"))
    g_string_append(line, "  loudspeaker missing");
  if (sv_number_in(status, "peer_loss_percent") == 100)
    g_string_append(line, "  PEER HEARS NOTHING");
  if (live) {
    add_meter(line, "you", sv_number_in(status, "level_in_db"));
    add_meter(line, "peer", sv_number_in(status, "level_out_db"));
  } else if (peer[0]) {
    g_string_append_printf(line, "  %s", peer);
  }
  add_loss(line, status, "loss", "loss_percent", "path_loss_percent");
  add_loss(line, status, "at peer", "peer_loss_percent", "peer_path_loss_percent");
  add_figure(line, status, "mos", "MOS %.1f");
  add_figure(line, status, "delay_ms", "delay %.0f ms");
  add_figure(line, status, "rtt_ms", "rtt %.1f ms");
  if (live && peer[0])
    g_string_append_printf(line, "  %s", peer);
  sv_describe_paths(line, status, live);
}

const SvMetric sv_phone_metrics[] = {
    {"state", "state", "The state of the link", 0},
    {"microphone", "microphone", "The state of the microphone", 0},
    {"loudspeaker", "loudspeaker", "The state of the loudspeaker", 0},
    {"ended", "ended", "The program has ended", 0},
    {"post_quantum", "post_quantum", "Whether the link's keys are post-quantum", 0},
    {"muted", "muted", "Whether this end is muted", 0},
    {"peer_muted", "peer_muted", "Whether the peer is muted", 0},
    {"rtt_ms", "round_trip_seconds", "The round trip to the peer", 1000},
    {"delay_ms", "playout_delay_seconds", "The delay that playout adds", 1000},
    {"jitter_ms", "jitter_seconds", "The jitter of the peer's packets", 1000},
    {"loss_percent", "loss_ratio", "How much of the peer's sound is missing now", 100},
    {"peer_loss_percent", "peer_loss_ratio", "How many of our packets the peer is missing now",
     100},
    {"path_loss_percent", "loss_before_repair_ratio", "What the path from the peer loses", 100},
    {"peer_path_loss_percent", "peer_loss_before_repair_ratio", "What the path to it loses", 100},
    {"mos", "mos", "An estimate of what is heard now, from 1 to 4.5", 0},
    {"level_in_db", "input_level_dbfs", "The level of the sound that is sent", 0},
    {"level_out_db", "output_level_dbfs", "The level of the peer's sound", 0},
    {"bitrate", "bitrate_bits_per_second", "What the codec sends now", 0},
    {"sent", "packets_sent_total", "Packets sent", 0},
    {"received", "packets_received_total", "Packets received", 0},
    {"lost", "packets_lost_total", "Packets that never came", 0},
    {"repaired", "packets_repaired_total", "Packets that were lost and repaired", 0},
    {"late", "packets_late_total", "Packets that came too late to be played", 0},
    {"paths.state", "path_state", "The state of each path, where there are several", 0},
    {"paths.rtt_ms", "path_round_trip_seconds", "The round trip of each", 1000},
    {"paths.loss_percent", "path_loss_ratio", "What each loses, in the worse direction", 100},
    {0},
};
