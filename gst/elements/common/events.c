#include "elements/common/events.h"

#define SYNC "securevoice-sync"
#define REPORT "securevoice-report"
#define NEW_LINK "securevoice-new-link"
#define HANG_UP "securevoice-hang-up"
#define FEEDBACK "securevoice-feedback"

GstEvent *sv_sync_event_new(const SvSync *sync, SvTime now) {
  return gst_event_new_custom(
      GST_EVENT_CUSTOM_DOWNSTREAM,
      gst_structure_new(SYNC, "ssrc", G_TYPE_UINT, sync->ssrc, "rtp-timestamp", G_TYPE_UINT,
                        sync->rtp_timestamp, "age", G_TYPE_INT64, now - sync->arrival, "round-trip",
                        G_TYPE_INT64, sync->round_trip, NULL));
}

gboolean sv_sync_event_parse(GstEvent *event, SvTime now, SvSync *sync) {
  SvTime age;
  if (!gst_event_has_name(event, SYNC) ||
      !gst_structure_get(gst_event_get_structure(event), "ssrc", G_TYPE_UINT, &sync->ssrc,
                         "rtp-timestamp", G_TYPE_UINT, &sync->rtp_timestamp, "age", G_TYPE_INT64,
                         &age, "round-trip", G_TYPE_INT64, &sync->round_trip, NULL))
    return FALSE;
  sync->arrival = now - age;
  return TRUE;
}

/* clang-format off */
GstEvent *sv_report_event_new(const SvReport *report) {
  return gst_event_new_custom(GST_EVENT_CUSTOM_UPSTREAM, gst_structure_new(REPORT,
      "expected", G_TYPE_UINT, report->expected,
      "lost", G_TYPE_UINT, report->lost,
      "repaired", G_TYPE_UINT, report->repaired,
      "jitter", G_TYPE_INT64, report->jitter,
      "transit", G_TYPE_INT64, report->transit,
      "round-trip", G_TYPE_INT64, report->round_trip,
      "excess", G_TYPE_DOUBLE, report->excess,
      "queue", G_TYPE_INT64, report->queue,
      "room", G_TYPE_DOUBLE, report->room,
      "packet-rate", G_TYPE_DOUBLE, report->packet_rate,
      NULL));
}

gboolean sv_report_event_parse(GstEvent *event, SvReport *report) {
  return gst_event_has_name(event, REPORT) && gst_structure_get(gst_event_get_structure(event),
      "expected", G_TYPE_UINT, &report->expected,
      "lost", G_TYPE_UINT, &report->lost,
      "repaired", G_TYPE_UINT, &report->repaired,
      "jitter", G_TYPE_INT64, &report->jitter,
      "transit", G_TYPE_INT64, &report->transit,
      "round-trip", G_TYPE_INT64, &report->round_trip,
      "excess", G_TYPE_DOUBLE, &report->excess,
      "queue", G_TYPE_INT64, &report->queue,
      "room", G_TYPE_DOUBLE, &report->room,
      "packet-rate", G_TYPE_DOUBLE, &report->packet_rate,
      NULL);
}
/* clang-format on */

GstEvent *sv_new_link_event_new(GstEventType upstream_or_downstream) {
  return gst_event_new_custom(upstream_or_downstream, gst_structure_new_empty(NEW_LINK));
}

gboolean sv_is_new_link_event(GstEvent *event) {
  return gst_event_has_name(event, NEW_LINK);
}

GstEvent *sv_hang_up_event_new(void) {
  return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(HANG_UP));
}

gboolean sv_is_hang_up_event(GstEvent *event) {
  return gst_event_has_name(event, HANG_UP);
}

GstEvent *sv_feedback_event_new(const guint8 *bytes, gsize size) {
  g_autoptr(GBytes) content = g_bytes_new(bytes, size);
  return gst_event_new_custom(GST_EVENT_CUSTOM_UPSTREAM,
                              gst_structure_new(FEEDBACK, "content", G_TYPE_BYTES, content, NULL));
}

gboolean sv_feedback_event_parse(GstEvent *event, guint8 bytes[SV_MAX_FEEDBACK], gsize *size) {
  g_autoptr(GBytes) content = NULL;
  if (!gst_event_has_name(event, FEEDBACK) ||
      !gst_structure_get(gst_event_get_structure(event), "content", G_TYPE_BYTES, &content, NULL))
    return FALSE;
  const guint8 *data = g_bytes_get_data(content, size);
  if (*size == 0 || *size > SV_MAX_FEEDBACK)
    return FALSE;
  memcpy(bytes, data, *size);
  return TRUE;
}

GstEvent *sv_stream_start_event_new(const char *name) {
  g_autofree char *id = g_strdup_printf("%s-%08x", name, g_random_int());
  GstEvent *start = gst_event_new_stream_start(id);
  gst_event_set_group_id(start, gst_util_group_id_next());
  return start;
}

void sv_post_final_stats(GstElement *element) {
  GstStructure *stats;
  g_object_get(element, "stats", &stats, NULL);
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), stats));
}
