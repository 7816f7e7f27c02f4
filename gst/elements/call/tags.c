#include "elements/call/tags.h"

#include <math.h>

#include "core/bytes.h"
#include "core/rtp.h"
#include "elements/call/debug.h"
#include "elements/call/pads.h"
#include "elements/common/events.h"
#include "elements/playout/caps.h"
#include "playout/level.h"

/* The most by which an encoder's packet may begin before the sound that is in it. */
#define LOOK_AHEAD (30 * GST_MSECOND)
enum { MARKER = 0x80, MARKER_AT = 1, SEQUENCE_AT = 2 };

static guint8 level_of(const SvCallTags *self, GstClockTime time) {
  double db = sv_call_input_level_db(self->input, time - MIN(time, LOOK_AHEAD));
  return db <= SV_LEVEL_FLOOR_DB ? SV_RTP_SILENT_LEVEL : (guint8)lround(-db);
}

static GstBuffer *tag(const SvCallTags *self, GstBuffer *packet) {
  guint8 header[SV_RTP_FIXED_HEADER + SV_RTP_LEVEL_SIZE];
  gst_buffer_extract(packet, 0, header, SV_RTP_FIXED_HEADER);
  header[MARKER_AT] |= sv_call_input_is_muted(self->input) ? MARKER : 0;
  sv_put16(header + SEQUENCE_AT, sv_get16(header + SEQUENCE_AT) - self->dropped);
  if (self->to_hub)
    sv_rtp_write_level(header, level_of(self, GST_BUFFER_PTS(packet)));
  GstBuffer *tagged =
      gst_buffer_new_memdup(header, self->to_hub ? sizeof header : SV_RTP_FIXED_HEADER);
  gst_buffer_copy_into(tagged, packet, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return gst_buffer_append_region(tagged, packet, SV_RTP_FIXED_HEADER, -1);
}

static GstPadProbeReturn on_packet(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                   gpointer data) {
  SvCallTags *self = data;
  const SvInputTiming *timing = sv_call_input_timing(self->input);
  GstClockTime time = GST_BUFFER_PTS(info->data);
  if (GST_CLOCK_TIME_IS_VALID(time) && time + LOOK_AHEAD < timing->resumed_at) {
    GST_DEBUG_OBJECT(self->input, "dropping a packet from before the input's pause");
    self->dropped++;
    return GST_PAD_PROBE_DROP;
  }
  GstBuffer *packet = info->data = tag(self, info->data);
  if (GST_CLOCK_TIME_IS_VALID(time))
    GST_BUFFER_PTS(packet) = GST_BUFFER_DTS(packet) = time - MIN(time, timing->advance);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer data) {
  SvCallTags *self = data;
  SvReport report;
  if (sv_is_new_link_event(info->data) || sv_report_event_parse(info->data, &report)) {
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(self->channel, "stats", &stats, NULL);
    self->to_hub = FALSE;
    gst_structure_get_boolean(stats, "peer-is-hub", &self->to_hub);
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS && self->music) {
    sv_add_to_caps_event((GstEvent **)&info->data, SV_PROFILE_FIELD, G_TYPE_STRING, "music", NULL);
  }
  return GST_PAD_PROBE_OK;
}

void sv_call_tags_watch(SvCallTags *self, SvCallInput *input, GstElement *seal,
                        GstElement *channel) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(seal, "sink");
  *self = (SvCallTags){.input = input, .channel = channel};
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_packet, self, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_BOTH, on_event, self, NULL);
}
