#include "tool/sound/timing.h"

#include <gst/audio/audio.h>

#include "tool/sound/pace.h"

/* A microphone's buffer adds no delay, since each period is read as soon as it is there. */
enum { LEAST_PERIODS = 4, MOST_PERIODS = 16, PERIOD_US = 5000, LEAST_CAPTURE_BUFFER_US = 200000 };
enum { ALIGNMENT_NS = 2 * GST_MSECOND, SPEED_UNIT = 1000000000 };

typedef struct {
  SvSteering steering;
  SvHeadroom headroom;
  SvTime allowance; /* how late a block may come with no extra headroom */
} Loudspeaker;

GstClock *sv_steerable_clock_new(void) {
  return gst_object_ref_sink(g_object_new(GST_TYPE_SYSTEM_CLOCK, NULL));
}

static void set_if_known(GstElement *element, const char *name, gint64 number) {
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
  gst_util_set_object_arg(G_OBJECT(element), name, text);
}

static void set_buffer(GstElement *device, int buffer_ms, gint64 least_us) {
  gint64 buffer_us = (gint64)buffer_ms * 1000,
         period_us = MIN(buffer_us / LEAST_PERIODS, MAX(PERIOD_US, buffer_us / MOST_PERIODS));
  set_if_known(device, "buffer-time", MAX(buffer_us, least_us));
  set_if_known(device, "latency-time", period_us);
  set_if_known(device, "provide-clock", FALSE);
}

static void set_speed(GstElement *sink, double speed) {
  g_autoptr(GstClock) clock = gst_element_get_clock(sink);
  GstClockTime inner, outer, times, over;
  if (!clock)
    return;
  gst_clock_get_calibration(clock, &inner, &outer, &times, &over);
  GstClockTime now = gst_clock_get_internal_time(clock);
  gst_clock_set_calibration(
      clock, now, gst_clock_adjust_with_calibration(clock, now, inner, outer, times, over),
      (GstClockTime)(SPEED_UNIT * (1 + speed)), SPEED_UNIT);
}

static void steer(GstAudioBaseSink *sink, GstClockTime clock_time, GstClockTime own_time,
                  GstClockTimeDiff *jump, GstAudioBaseSinkDiscontReason reason, gpointer data) {
  SvSteering *steering = &((Loudspeaker *)data)->steering;
  if (reason != GST_AUDIO_BASE_SINK_DISCONT_REASON_NO_DISCONT)
    return;
  double before = steering->speed;
  *jump = sv_steering_note(steering, GST_CLOCK_DIFF(clock_time, own_time),
                           g_get_monotonic_time() * SV_US);
  if (*jump)
    GST_INFO_OBJECT(sink, "jumping by %.1f ms to keep step", sv_in_ms(*jump));
  if (steering->speed != before)
    set_speed(GST_ELEMENT(sink), steering->speed);
}

static GstPadProbeReturn watch_lateness(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Loudspeaker *self = data;
  GstElement *sink = GST_PAD_PARENT(pad);
  GstClockTime now = gst_element_get_current_running_time(sink);
  if (GST_CLOCK_TIME_IS_VALID(now) &&
      sv_headroom_note(&self->headroom,
                       GST_CLOCK_DIFF(GST_BUFFER_PTS(info->data), now) - self->allowance,
                       (SvTime)now)) {
    GST_INFO_OBJECT(sink, "%.0f ms of extra headroom", sv_in_ms(self->headroom.extra));
    set_if_known(sink, "processing-deadline", self->headroom.extra);
  }
  return GST_PAD_PROBE_OK;
}

void sv_time_loudspeaker(GstElement *sink, int buffer_ms) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(sink, "sink");
  Loudspeaker *self = g_new0(Loudspeaker, 1);
  self->allowance = buffer_ms * SV_MS / 3;
  set_buffer(sink, buffer_ms, 0);
  set_if_known(sink, "async", FALSE);
  set_if_known(sink, "processing-deadline", 0);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, watch_lateness, self, g_free);
  if (!GST_IS_AUDIO_BASE_SINK(sink))
    return;
  g_object_set(sink, "slave-method", GST_AUDIO_BASE_SINK_SLAVE_CUSTOM, "alignment-threshold",
               (guint64)ALIGNMENT_NS, "discont-wait", (guint64)0, NULL);
  gst_audio_base_sink_set_custom_slaving_callback(GST_AUDIO_BASE_SINK(sink), steer, self, NULL);
}

static GstPadProbeReturn stamp(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(pad));
  GstBuffer *block = info->data = gst_buffer_make_writable(info->data);
  SvTime time = (SvTime)GST_BUFFER_PTS(block);
  if (!GST_CLOCK_TIME_IS_VALID(now) ||
      !sv_sample_count_place(count, &time, (SvTime)GST_BUFFER_DURATION(block), (SvTime)now))
    return GST_PAD_PROBE_DROP;
  GST_BUFFER_PTS(block) = time;
  return GST_PAD_PROBE_OK;
}

/* GStreamer's own ways of following a clock cut the sound, or make its stamps jump. */
void sv_time_microphone(GstElement *source, int buffer_ms) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(source, "src");
  set_buffer(source, buffer_ms, LEAST_CAPTURE_BUFFER_US);
  if (!GST_IS_AUDIO_BASE_SRC(source))
    return;
  g_object_set(source, "slave-method", GST_AUDIO_BASE_SRC_SLAVE_NONE, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, stamp, g_new0(SvSampleCount, 1), g_free);
}
