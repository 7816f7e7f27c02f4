#include "elements/station/reporting.h"

#include "link/keying/words.h"

static GstDebugCategory *link_category(void) {
  static GstDebugCategory *category;
  if (g_once_init_enter(&category)) {
    GstDebugCategory *made = NULL;
    GST_DEBUG_CATEGORY_INIT(made, "securevoice-link", 0,
                            "Handshakes, rounds, paths, repair and drops");
    g_once_init_leave(&category, made);
  }
  return category;
}

SvLogLevel sv_report_log_level(void) {
  GstDebugLevel level = gst_debug_category_get_threshold(link_category());
  return level < GST_LEVEL_INFO ? SV_LOG_NOTHING
                                : MIN(SV_LOG_STORY + level - GST_LEVEL_INFO, SV_LOG_PACKET);
}

void sv_report_log(SvStation *station, const SvEvent *event) {
  GstDebugLevel level = GST_LEVEL_INFO + event->level - SV_LOG_STORY;
  const SvAddress *peer = event->peer ? &sv_peer_status(event->peer)->address : NULL;
  if (peer && station->options.link.max_peers > 0)
    GST_CAT_LEVEL_LOG(link_category(), level, station->element, "%s: %s",
                      sv_address_text(peer).text, event->data);
  else
    GST_CAT_LEVEL_LOG(link_category(), level, station->element, "%s", event->data);
}

static void post(GstElement *element, void *message) {
  gst_element_post_message(element, message);
}

void sv_report_message(SvStation *station, GstMessage *message) {
  sv_station_defer(station, post, message);
}

void sv_report_warning(SvStation *station, const char *text) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, text);
  sv_report_message(station, gst_message_new_warning(GST_OBJECT(station->element), error, NULL));
}

void sv_report_error(SvStation *station, GstResourceError code, const char *text) {
  g_autoptr(GError) error = g_error_new_literal(GST_RESOURCE_ERROR, code, text);
  sv_report_message(station, gst_message_new_error(GST_OBJECT(station->element), error, NULL));
}

/* Of an info message gst-launch prints only the debug text. */
void sv_report_info(SvStation *station, const char *text) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, text);
  g_autofree char *name = gst_element_get_name(station->element);
  g_autofree char *line = g_strdup_printf("%s: %s", name, text);
  sv_report_message(station, gst_message_new_info(GST_OBJECT(station->element), error, line));
}

GstStructure *sv_report_link(SvStation *station, const char *name, const SvLinkStatus *status) {
  static const char *const states[] = {"waiting", "secured", "interrupted", "lost"};
  gboolean runs = station->endpoint != NULL, has_peer = status->address.port != 0;
  gboolean has_code = has_peer && station->options.spoken_code;
  /* clang-format off */
  return gst_structure_new(name,
      "state", G_TYPE_STRING, !runs ? "stopped" : status->ringing ? "ringing" : states[status->state],
      "peer", G_TYPE_STRING, has_peer ? sv_address_text(&status->address).text : "",
      "peer-name", G_TYPE_STRING, status->identity.name,
      "peer-is-hub", G_TYPE_BOOLEAN, status->is_hub,
      "post-quantum", G_TYPE_BOOLEAN, status->post_quantum,
      "code", G_TYPE_STRING, has_code ? sv_code_text(status->identity.code).text : "",
      "port", G_TYPE_UINT, sv_transports_port(&station->transports),
      "round-trip", G_TYPE_DOUBLE, sv_in_ms(status->round_trip),
      NULL);
  /* clang-format on */
}

void sv_report_paths(const SvPathStatus *paths, int count, GstStructure *stats) {
  static const char *const states[] = {"trying", "active", "standby", "congested", "down"};
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, count);
  for (const SvPathStatus *path = paths; path < paths + count; path++) {
    GValue item = G_VALUE_INIT;
    /* clang-format off */
    GstStructure *fields = gst_structure_new("path",
        "path", G_TYPE_STRING, (char[]){(char)('1' + (path - paths)), '\0'},
        "peer", G_TYPE_STRING, sv_address_text(&path->address).text,
        "interface", G_TYPE_STRING, path->interface,
        "relayed", G_TYPE_BOOLEAN, sv_address_is_relayed(&path->address),
        "state", G_TYPE_STRING, states[path->state],
        NULL);
    if (path->round_trip > 0)
      gst_structure_set(fields,
          "round-trip", G_TYPE_DOUBLE, sv_in_ms(path->round_trip),
          "loss", G_TYPE_DOUBLE, 100 * path->loss,
          NULL);
    /* clang-format on */
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), fields);
    gst_value_array_append_and_take_value(&array, &item);
  }
  gst_structure_take_value(stats, "paths", &array);
}

void sv_report_notice(SvStation *station, const SvEvent *event) {
  const SvNotice *notice = &event->notice;
  const char *text = (const char *)event->data;
  GstStructure *structure = sv_report_link(station, "securevoice-link", &notice->status);
  gst_structure_set(structure, "event", G_TYPE_STRING, notice->event, "reason", G_TYPE_STRING,
                    notice->reason, "text", G_TYPE_STRING, text, NULL);
  GST_CAT_INFO_OBJECT(link_category(), station->element, "%s: %s", notice->event, notice->reason);
  sv_report_message(station, gst_message_new_element(GST_OBJECT(station->element), structure));
  if (notice->kind == SV_NOTICE_LOST && station->options.error_on_loss) {
    /* Only the first sentence, the cause, is true of a call that ends. */
    g_autofree char *cause = g_strdup_printf("%.*s, and on-link-lost=error ends the call.",
                                             (int)strcspn(text, "."), text);
    sv_report_error(station, GST_RESOURCE_ERROR_READ, cause);
  } else if (notice->warning) {
    sv_report_warning(station, text);
  } else {
    sv_report_info(station, text);
  }
}

void sv_report_start(SvStation *station) {
  const SvNetSettings *net = &station->options.net;
  if (net->listen_as && !net->peer)
    sv_endpoint_notify(station->endpoint, SV_NOTICE_WAITING, sv_now(),
                       "Link waiting for a caller to %s, at the relay %s.", net->listen_as,
                       net->relay);
  else if (net->peer)
    sv_endpoint_notify(station->endpoint, SV_NOTICE_WAITING, sv_now(), "Link waiting: %s %s.",
                       net->broadcast ? "looking up" : "dialling", net->peer);
  else
    sv_endpoint_notify(station->endpoint, SV_NOTICE_WAITING, sv_now(),
                       "Link waiting for a %s on port %u.", net->broadcast ? "broadcast" : "caller",
                       sv_transports_port(&station->transports));
}

void sv_report_counters(SvStation *station, GstStructure *stats) {
  const SvLinkCounters *counters =
      station->endpoint ? sv_endpoint_counters(station->endpoint) : &station->last_counters;
  /* clang-format off */
  gst_structure_set(stats,
      "links", G_TYPE_UINT64, counters->links,
      "links-lost", G_TYPE_UINT64, counters->links_lost,
      "rounds", G_TYPE_UINT64, counters->rounds,
      "failed-rounds", G_TYPE_UINT64, counters->failed_rounds,
      "keys-made", G_TYPE_UINT64, counters->keys_made,
      "keys-held", G_TYPE_UINT64, station->endpoint ? counters->keys_made - counters->keys_wiped : 0,
      "datagrams-received", G_TYPE_UINT64, counters->datagrams_received,
      "datagrams-dropped", G_TYPE_UINT64, counters->datagrams_dropped,
      "masquerade-overflows", G_TYPE_UINT64, counters->cell_overflows,
      NULL);
  /* clang-format on */
}
