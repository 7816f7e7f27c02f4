#include "elements/hub/news.h"

#include "elements/station/reporting.h"
#include "link/outbox.h"

static GstStructure *describe(const char *name, const SvLinkStatus *status) {
  /* clang-format off */
  return gst_structure_new(name,
      "peer-name", G_TYPE_STRING, status->identity.name,
      "peer", G_TYPE_STRING, sv_address_text(&status->address).text,
      "listen-only", G_TYPE_BOOLEAN, status->identity.listen_only,
      NULL);
  /* clang-format on */
}

void sv_hub_report_caller(SvStation *station, const SvLinkStatus *status, const char *event,
                          guint callers) {
  GstStructure *structure = describe("securevoice-hub", status);
  gst_structure_set(structure, "event", G_TYPE_STRING, event, "callers", G_TYPE_UINT, callers,
                    NULL);
  sv_report_message(station, gst_message_new_element(GST_OBJECT(station->element), structure));
}

gboolean sv_hub_report_notice(SvStation *station, SvEvent *event) {
  g_autoptr(SvEvent) plain = event;
  g_autofree char *who = sv_caller_title(&event->notice.status);
  const char *said = (const char *)event->data;
  g_autofree char *text = strstr(said, who) ? g_strdup(said) : g_strdup_printf("%s: %s", who, said);
  g_autoptr(SvEvent) named = sv_event_new(SV_EVENT_NOTICE, text, strlen(text), 0);
  named->notice = plain->notice;
  sv_report_notice(station, named);
  return TRUE;
}

/* Structures are slow to make, so the mixer waits only for these. */
typedef struct {
  SvLinkStatus status;
  gboolean talking, muted, is_rated, has_reported;
  double gain_db, level_db, loss, mos, peer_loss;
  SvTime delay;
  unsigned bitrate;
  SvPathStatus paths[SV_MOST_LISTED_PATHS];
  int path_count;
} Figures;

static Figures figures_of(const SvCaller *caller) {
  const SvTalker *talker = &caller->seat->talker;
  Figures figures = {.status = caller->status,
                     .talking = caller->talking,
                     .muted = sv_intake_sender_is_muted(&talker->voice.intake),
                     .has_reported = caller->has_reported,
                     .gain_db = caller->gain_db,
                     .level_db = sv_level_read_db(&talker->level),
                     .peer_loss = sv_rate_law_loss(&caller->law),
                     .delay = talker->voice.intake.stats.delay,
                     .bitrate = sv_ear_packet(&caller->seat->ear).bitrate};
  figures.is_rated =
      !talker->ended && sv_voice_rate_recent(&talker->voice, &figures.loss, &figures.mos);
  return figures;
}

static void add_caller(GValue *callers, const Figures *figures) {
  GstStructure *stats = describe("caller", &figures->status);
  gboolean silent = figures->status.state == SV_LINK_INTERRUPTED;
  /* clang-format off */
  gst_structure_set(stats,
      "state", G_TYPE_STRING, silent ? "interrupted" : "secured",
      "talking", G_TYPE_BOOLEAN, figures->talking,
      "muted", G_TYPE_BOOLEAN, figures->muted,
      "gain-db", G_TYPE_DOUBLE, figures->gain_db,
      "bitrate", G_TYPE_UINT, figures->bitrate,
      NULL);
  if (figures->is_rated)
    gst_structure_set(stats,
        "level-db", G_TYPE_DOUBLE, figures->level_db,
        "loss", G_TYPE_DOUBLE, 100 * figures->loss,
        "delay", G_TYPE_DOUBLE, sv_in_ms(figures->delay),
        "mos", G_TYPE_DOUBLE, figures->mos,
        NULL);
  /* clang-format on */
  if (figures->status.round_trip > 0)
    gst_structure_set(stats, "round-trip", G_TYPE_DOUBLE, sv_in_ms(figures->status.round_trip),
                      NULL);
  if (figures->has_reported)
    gst_structure_set(stats, "peer-loss", G_TYPE_DOUBLE, 100 * figures->peer_loss, NULL);
  sv_report_paths(figures->paths, figures->path_count, stats);
  GValue item = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), stats);
  gst_value_array_append_and_take_value(callers, &item);
}

GstStructure *sv_hub_make_stats(SvParty *party) {
  SvStation *station = party->station;
  GValue callers = G_VALUE_INIT;
  g_mutex_lock(&party->lock);
  guint count = party->callers->len, decoders = 0;
  g_autofree Figures *figures = g_new(Figures, count);
  for (guint i = 0; i < count; i++) {
    const SvCaller *caller = party->callers->pdata[i];
    figures[i] = figures_of(caller);
    decoders += caller->seat->talker.awake;
  }
  /* clang-format off */
  GstStructure *stats = gst_structure_new("application/x-securehub-stats",
      "frames", G_TYPE_UINT64, party->frames,
      "late-frames", G_TYPE_UINT64, party->late_frames,
      "decoders", G_TYPE_UINT, decoders,
      "encoders", G_TYPE_UINT, party->mixer ? party->mixer->feeds.count : 0,
      NULL);
  /* clang-format on */
  sv_station_lock(station);
  for (guint i = 0; i < count; i++) {
    const SvPeer *peer = ((const SvCaller *)party->callers->pdata[i])->peer;
    figures[i].path_count = peer ? sv_peer_list_paths(peer, figures[i].paths) : 0;
  }
  g_mutex_unlock(&party->lock);
  gst_structure_set(stats, "port", G_TYPE_UINT, sv_transports_port(&station->transports), NULL);
  sv_report_counters(station, stats);
  sv_station_unlock(station);
  gst_value_array_init(&callers, count);
  for (guint i = 0; i < count; i++)
    add_caller(&callers, &figures[i]);
  gst_structure_take_value(stats, "callers", &callers);
  return stats;
}
