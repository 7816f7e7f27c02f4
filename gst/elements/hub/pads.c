#include "elements/hub/pads.h"

#include <math.h>

#include "elements/common/events.h"
#include "elements/playout/base.h"
#include "elements/playout/caps.h"

#define FORMAT                                                                                     \
  "audio/x-raw, format=" GST_AUDIO_NE(S16) ", channels=1, rate=" G_STRINGIFY(SV_MIX_RATE)

#define LONGEST_HICCUP (100 * SV_MS)

/* An application's search by name looks inside bins, so the names keep clear of likely ones. */
static const struct {
  const char *factory, *name;
} parts[SV_HUB_PARTS] = {
    {"queue", "hub-in"},
    {"audioresample", "hub-in-resample"},
    {"capsfilter", "hub-in-format"},
    {"clocksync", "hub-in-pace"},
    {"fakesink", "hub-tap"},
    {"voiceplayout", "hub-playout"},
    {"audioresample", "hub-out-resample"},
    {"audioconvert", "hub-out-convert"},
};

static SvWriter start_packet(uint8_t *bytes, size_t size, guint16 sequence, guint32 timestamp) {
  SvWriter out = sv_writer(bytes, size);
  sv_rtp_write_header(&out, SV_LOCAL_PAYLOAD_TYPE, sequence, timestamp, 1);
  return out;
}

static guint32 ticks_of(SvTime time) {
  return (guint32)sv_length_of(time, SV_MIX_RATE);
}

static void on_handoff(GstElement *tap G_GNUC_UNUSED, GstBuffer *buffer, GstPad *pad G_GNUC_UNUSED,
                       gpointer data) {
  SvHubPads *self = data;
  uint8_t bytes[SV_RTP_FIXED_HEADER + 2 * SV_MIX_LENGTH];
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return;
  if (GST_BUFFER_IS_DISCONT(buffer) && GST_BUFFER_PTS_IS_VALID(buffer))
    self->in_timestamp = ticks_of((SvTime)GST_BUFFER_PTS(buffer));
  const int16_t *samples = (gconstpointer)map.data;
  for (gsize at = 0, length = map.size / sizeof *samples; at < length;) {
    SvWriter out = start_packet(bytes, sizeof bytes, self->in_sequence++, self->in_timestamp);
    for (gsize end = MIN(at + SV_MIX_LENGTH, length); at < end; at++, self->in_timestamp++)
      sv_write16(&out, (uint16_t)samples[at]);
    sv_party_take_local(self->party, bytes, out.size);
  }
  gst_buffer_unmap(buffer, &map);
}

/* A file goes on from where it was held up, or all that is overdue would come in one burst. */
static gint64 pace_offset(SvHubPads *self, const GstBuffer *buffer) {
  const SvInputTiming *timing = sv_call_input_timing(SV_CALL_INPUT(self->parts[SV_HUB_IN]));
  GstClockTime now = gst_element_get_current_running_time(self->parts[SV_HUB_IN_PACE]);
  if (timing->kind != SV_INPUT_FILE)
    return -(gint64)timing->advance;
  g_mutex_lock(&self->lock);
  gboolean playing = self->playing;
  g_mutex_unlock(&self->lock);
  gint64 late = GST_CLOCK_DIFF(GST_BUFFER_PTS(buffer), now);
  if (playing && GST_CLOCK_TIME_IS_VALID(now) && ABS(late - self->held_up) > LONGEST_HICCUP)
    self->held_up = MAX(late, 0);
  return self->held_up;
}

static GstPadProbeReturn before_pacing(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                       gpointer data) {
  SvHubPads *self = data;
  if (GST_IS_BUFFER(info->data)) {
    g_object_set(self->parts[SV_HUB_IN_PACE], "ts-offset", pace_offset(self, info->data), NULL);
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
    sv_party_take_local(self->party, NULL, 0);
    return GST_PAD_PROBE_DROP;
  }
  return GST_PAD_PROBE_OK;
}

static void introduce(SvHubPads *self) {
  SvAudioFormat format;
  sv_audio_format_init(&format, &sv_l16_decoder, SV_MIX_RATE, 1);
  g_autoptr(GstCaps) caps = sv_caps_of_format(&format, SV_LOCAL_PAYLOAD_TYPE);
  gst_pad_push_event(self->feeder, sv_stream_start_event_new("mix"));
  gst_pad_push_event(self->feeder, gst_event_new_caps(caps));
  gst_pad_push_event(self->feeder, sv_running_time_segment_new());
  self->introduced = TRUE;
}

void sv_hub_pads_give_mix(SvHubPads *self, const float *frame, SvTime start) {
  uint8_t bytes[SV_RTP_FIXED_HEADER + 2 * SV_MIX_LENGTH];
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  if (!self->playing || !gst_pad_is_linked(self->source) || g_atomic_int_get(&self->over))
    return;
  if (!self->introduced)
    introduce(self);
  SvWriter out = start_packet(bytes, sizeof bytes, self->out_sequence++, ticks_of(start));
  for (int i = 0; i < SV_MIX_LENGTH; i++)
    sv_write16(&out, (uint16_t)lrintf(frame[i] * INT16_MAX));
  gst_pad_push(self->feeder, gst_buffer_new_memdup(bytes, out.size));
}

/* `parent` is the ghost pad. Nobody need listen at the hub itself. */
static GstFlowReturn give_output(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstFlowReturn flow = gst_proxy_pad_chain_default(pad, parent, buffer);
  return flow == GST_FLOW_NOT_LINKED ? GST_FLOW_OK : flow;
}

static GstPad *add_ghost(GstBin *hub, const char *name, GstElement *part) {
  GstPad *pad = gst_ghost_pad_new_no_target_from_template(
      name, gst_element_get_pad_template(GST_ELEMENT(hub), name));
  g_autoptr(GstPad) target = part ? gst_element_get_static_pad(part, name) : NULL;
  gst_ghost_pad_set_target(GST_GHOST_PAD(pad), target);
  gst_element_add_pad(GST_ELEMENT(hub), pad);
  return pad;
}

static void connect_parts(SvHubPads *self) {
  GstElement **part = self->parts;
  for (int i = 1; i < SV_HUB_PARTS; i++)
    if (i != SV_HUB_PLAYOUT)
      gst_element_link_pads_full(part[i - 1], "src", part[i], "sink", GST_PAD_LINK_CHECK_NOTHING);
  g_autoptr(GstCaps) format = gst_caps_from_string(FORMAT);
  g_autoptr(GstPad) paced = gst_element_get_static_pad(part[SV_HUB_IN_PACE], "sink");
  g_autoptr(GstPad) played = gst_element_get_static_pad(part[SV_HUB_PLAYOUT], "sink");
  g_autoptr(GstPad) output = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(self->source)));
  g_object_set(part[SV_HUB_IN_FORMAT], "caps", format, NULL);
  /* A sink that kept to the clock would add the whole pipeline's latency. */
  g_object_set(part[SV_HUB_TAP], "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE,
               "signal-handoffs", TRUE, NULL);
  g_signal_connect(part[SV_HUB_TAP], "handoff", G_CALLBACK(on_handoff), self);
  gst_pad_add_probe(paced, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, before_pacing, self, NULL);
  gst_pad_link_full(self->feeder, played, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_chain_function(output, give_output);
}

void sv_hub_pads_init(SvHubPads *self, GstBin *hub, SvParty *party) {
  *self =
      (SvHubPads){.party = party, .feeder = gst_object_ref_sink(gst_pad_new("mix", GST_PAD_SRC))};
  g_mutex_init(&self->lock);
  for (int i = 0; i < SV_HUB_PARTS; i++) {
    self->parts[i] = i == SV_HUB_IN ? sv_call_input_new(parts[i].name)
                                    : gst_element_factory_make(parts[i].factory, parts[i].name);
    if (self->parts[i])
      gst_bin_add(hub, self->parts[i]);
    else
      self->missing = parts[i].factory;
  }
  self->sink = add_ghost(hub, "sink", self->parts[0]);
  self->source = add_ghost(hub, "src", self->parts[SV_HUB_PARTS - 1]);
  if (!self->missing)
    connect_parts(self);
}

void sv_hub_pads_clear(SvHubPads *self) {
  gst_object_unref(self->feeder);
  g_mutex_clear(&self->lock);
}

void sv_hub_pads_start(SvHubPads *self, guint input_channel, SvTime min_delay) {
  g_object_set(self->parts[SV_HUB_PLAYOUT], "min-delay", (guint)(min_delay / SV_MS), "max-delay",
               (guint)(SV_MAX_PLAYOUT_DELAY / SV_MS), NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  g_atomic_int_set(&self->over, FALSE);
  sv_call_input_configure(SV_CALL_INPUT(self->parts[SV_HUB_IN]), input_channel, 1, &self->over);
  gst_pad_set_active(self->feeder, FALSE);
  gst_pad_set_active(self->feeder, TRUE);
  self->introduced = FALSE;
  self->held_up = 0;
}

void sv_hub_pads_set_playing(SvHubPads *self, gboolean playing) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->playing = playing;
}

static void end_both(GstElement *hub G_GNUC_UNUSED, gpointer data) {
  SvHubPads *self = data;
  g_autoptr(GstPad) tapped = gst_element_get_static_pad(self->parts[SV_HUB_TAP], "sink");
  g_mutex_lock(&self->lock);
  if (g_atomic_int_get(&self->over))
    gst_pad_push_event(self->feeder, gst_event_new_eos());
  g_mutex_unlock(&self->lock);
  if (g_atomic_int_get(&self->over))
    gst_pad_send_event(tapped, gst_event_new_eos());
}

void sv_hub_pads_end(SvHubPads *self) {
  g_atomic_int_set(&self->over, TRUE);
  if (!self->missing)
    gst_element_call_async(GST_ELEMENT(GST_OBJECT_PARENT(self->sink)), end_both, self, NULL);
}
