#include "tool/sound/canceller.h"

#include "tool/sound/echo_path.h"
#include "tool/sound/pace.h"

/* Its filter is about 48 ms long, and works best with the direct sound this far into it. */
#define BEST_DELAY (12 * SV_MS)

typedef struct {
  GMutex lock;
  SvEchoPath *path;
  SvCaptureTime capture;
  GstClockTime latency; /* from a stamp to the loudspeaker */
  SvTime shift;         /* of the microphone's stamps */
} Alignment;

static void clear(gpointer data) {
  sv_echo_path_free(((Alignment *)data)->path);
  g_mutex_clear(&((Alignment *)data)->lock);
}

static void release(gpointer data) {
  g_atomic_rc_box_release_full(data, clear);
}

static GstPadProbeReturn on_played(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                   gpointer data) {
  Alignment *self = data;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  GstMapInfo map;
  if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_LATENCY) {
    gst_event_parse_latency(info->data, &self->latency);
  } else if (GST_IS_BUFFER(info->data) && gst_buffer_map(info->data, &map, GST_MAP_READ)) {
    sv_echo_path_play(self->path, (SvTime)(GST_BUFFER_PTS(info->data) + self->latency),
                      (gconstpointer)map.data, map.size / 2 / sizeof(int16_t), 2);
    gst_buffer_unmap(info->data, &map);
  }
  return GST_PAD_PROBE_OK;
}

/* webrtcdsp pairs the two sides by their stamps. The microphone's are a count of samples, which
 * drifts, and which knows nothing of the room. So they are put right, for it alone. */
static GstPadProbeReturn on_heard(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Alignment *self = data;
  GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(pad));
  GstBuffer *block = info->data = gst_buffer_make_writable(info->data);
  GstMapInfo map;
  /* After this flag, webrtcdsp would discard every block that is shorter than 10 ms. */
  GST_BUFFER_FLAG_UNSET(block, GST_BUFFER_FLAG_DISCONT);
  if (!GST_BUFFER_PTS_IS_VALID(block) || !GST_CLOCK_TIME_IS_VALID(now) ||
      !gst_buffer_map(block, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  SvTime time = (SvTime)GST_BUFFER_PTS(block), before = self->capture.correction, delay;
  size_t frames = map.size / sizeof(int16_t);
  sv_capture_time_note(&self->capture,
                       (SvTime)now - time - (SvTime)frames * SV_SECOND / SV_ECHO_RATE, (SvTime)now);
  if (self->capture.correction != before)
    sv_echo_path_restamp(self->path, self->capture.correction - before);
  sv_echo_path_hear(self->path, time + self->capture.correction, (gconstpointer)map.data, frames);
  gst_buffer_unmap(block, &map);
  SvTime shift =
      self->capture.correction + (sv_echo_path_delay(self->path, &delay) ? BEST_DELAY - delay : 0);
  if (shift != self->shift)
    GST_INFO_OBJECT(pad, "the echo comes after %.1f ms, and the microphone is %.1f ms behind",
                    sv_in_ms(delay), sv_in_ms(self->capture.correction));
  self->shift = MAX(shift, -time);
  GST_BUFFER_PTS(block) = time + self->shift;
  return GST_PAD_PROBE_OK;
}

/* On the thread of on_heard(). */
static GstPadProbeReturn on_cleaned(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info,
                                    gpointer data) {
  GstBuffer *block = info->data = gst_buffer_make_writable(info->data);
  if (GST_BUFFER_PTS_IS_VALID(block))
    GST_BUFFER_PTS(block) = MAX((SvTime)GST_BUFFER_PTS(block) - ((Alignment *)data)->shift, 0);
  return GST_PAD_PROBE_OK;
}

static void watch(GstElement *element, const char *name, GstPadProbeType what,
                  GstPadProbeCallback see, Alignment *alignment) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, name);
  gst_pad_add_probe(pad, what, see, g_atomic_rc_box_acquire(alignment), release);
}

gboolean sv_canceller_make(SvCanceller *canceller) {
  if (!(canceller->probe = gst_element_factory_make("webrtcechoprobe", "echo")))
    return FALSE;
  /* Gain control would raise what is left of the echo in every pause. */
  canceller->filter =
      gst_element_factory_make_full("webrtcdsp", "probe", "echo", "gain-control", FALSE, NULL);
  gst_util_set_object_arg(G_OBJECT(canceller->filter), "echo-suppression-level", "high");
  Alignment *alignment = g_atomic_rc_box_new0(Alignment);
  alignment->path = sv_echo_path_new();
  g_mutex_init(&alignment->lock);
  watch(canceller->probe, "src", GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
        on_played, alignment);
  watch(canceller->filter, "sink", GST_PAD_PROBE_TYPE_BUFFER, on_heard, alignment);
  watch(canceller->filter, "src", GST_PAD_PROBE_TYPE_BUFFER, on_cleaned, alignment);
  release(alignment);
  return TRUE;
}
