#include "elements/station/reporting.h"

#include "link/keying/words.h"

static void queue(SvStation *station, GstMessage *message) {
  g_queue_push_tail(&station->messages, message);
}

void sv_report_warning(SvStation *station, const char *text) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, text);
  queue(station, gst_message_new_warning(GST_OBJECT(station->element), error, NULL));
}

void sv_report_error(SvStation *station, GstResourceError code, const char *text) {
  g_autoptr(GError) error = g_error_new_literal(GST_RESOURCE_ERROR, code, text);
  queue(station, gst_message_new_error(GST_OBJECT(station->element), error, NULL));
}

/* Of an info message gst-launch prints only the debug text. */
static void report_info(SvStation *station, const char *text) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, text);
  g_autofree char *name = gst_element_get_name(station->element);
  g_autofree char *line = g_strdup_printf("%s: %s", name, text);
  queue(station, gst_message_new_info(GST_OBJECT(station->element), error, line));
}

static GstStructure *describe(SvStation *station, const char *name) {
  static const char *const states[] = {"waiting", "secured", "interrupted", "lost"};
  static const SvLinkStatus stopped;
  const SvLinkStatus *status = station->link ? sv_link_status(station->link) : &stopped;
  gboolean has_peer = status->address.port != 0;
  gboolean has_code = has_peer && station->keyring.credentials.keying == &sv_spoken_code_keying;
  /* clang-format off */
  return gst_structure_new(name,
      "state", G_TYPE_STRING, station->link ? states[status->state] : "stopped",
      "peer", G_TYPE_STRING, has_peer ? sv_address_text(&status->address).text : "",
      "peer-name", G_TYPE_STRING, status->peer.name,
      "code", G_TYPE_STRING, has_code ? sv_code_text(status->peer.code).text : "",
      "port", G_TYPE_UINT, station->link ? station->udp.bound.port : 0,
      "round-trip", G_TYPE_DOUBLE, sv_in_ms(status->round_trip),
      NULL);
  /* clang-format on */
}

void sv_report_notice(SvStation *station, const SvNotice *notice) {
  GstStructure *structure = describe(station, "securevoice-link");
  gst_structure_set(structure, "event", G_TYPE_STRING, notice->event, "reason", G_TYPE_STRING,
                    notice->reason, "text", G_TYPE_STRING, notice->text, NULL);
  queue(station, gst_message_new_element(GST_OBJECT(station->element), structure));
  if (notice->kind == SV_NOTICE_LOST && station->options.error_on_loss) {
    /* Only the first sentence, the cause, is true of a call that ends. */
    g_autofree char *text = g_strdup_printf("%.*s, and on-link-lost=error ends the call.",
                                            (int)strcspn(notice->text, "."), notice->text);
    sv_report_error(station, GST_RESOURCE_ERROR_READ, text);
  } else if (notice->warning) {
    sv_report_warning(station, notice->text);
  } else {
    report_info(station, notice->text);
  }
}

void sv_report_start(SvStation *station) {
  SvNotifier *notifier = &station->context->notifier;
  const SvChannelOptions *options = &station->options;
  if (options->peer)
    sv_notify(notifier, SV_NOTICE_WAITING, station->now, "Link waiting: %s %s.",
              options->broadcast ? "looking up" : "dialling", options->peer);
  else
    sv_notify(notifier, SV_NOTICE_WAITING, station->now, "Link waiting for a %s on port %u.",
              options->broadcast ? "broadcast" : "caller", station->udp.bound.port);
}

GstStructure *sv_report_stats(SvStation *station) {
  const SvLinkCounters *counters =
      station->link ? &station->context->counters : &station->last_counters;
  GstStructure *stats = describe(station, "application/x-boatchannel-stats");
  /* clang-format off */
  gst_structure_set(stats,
      "links", G_TYPE_UINT64, counters->links,
      "links-lost", G_TYPE_UINT64, counters->links_lost,
      "rounds", G_TYPE_UINT64, counters->rounds,
      "failed-rounds", G_TYPE_UINT64, counters->failed_rounds,
      "keys-made", G_TYPE_UINT64, counters->keys_made,
      "keys-held", G_TYPE_UINT64, station->link ? counters->keys_made - counters->keys_wiped : 0,
      "datagrams-received", G_TYPE_UINT64, counters->datagrams_received,
      "datagrams-dropped", G_TYPE_UINT64, counters->datagrams_dropped,
      "masquerade-overflows", G_TYPE_UINT64, counters->cell_overflows,
      NULL);
  /* clang-format on */
  return stats;
}
