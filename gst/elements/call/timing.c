#include "elements/call/timing.h"

#include "elements/call/debug.h"
#include "playout/packet.h"

/* More than a pipe holds, so that a source in real time is soon seen at its own pace. */
#define READ_AHEAD_SECONDS 12
#define SHORTEST_PAUSE (60 * SV_MS)
#define BEHIND_AFTER_A_PAUSE (200 * SV_MS)
/* A backlog up to this is sent early, for the peer's playout to absorb. More is dropped. */
#define MOST_BACKLOG (150 * SV_MS)
#define BACKLOG_WINDOW SV_SECOND
enum { FASTEST_CLOCK_ONE_IN = 500 };

static SvTime monotonic_now(void) {
  return g_get_monotonic_time() * SV_US;
}

static gboolean is_fed_live(GstPad *pad) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  gboolean live = FALSE;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_latency(query, &live, NULL, NULL);
  return live;
}

gboolean sv_is_fed_a_recording(GstPad *pad) {
  gint64 length;
  return !is_fed_live(pad) &&
         ((gst_pad_peer_query_duration(pad, GST_FORMAT_TIME, &length) && length > 0) ||
          (gst_pad_peer_query_duration(pad, GST_FORMAT_BYTES, &length) && length > 0));
}

/* A recorder's WAV header claims a length too, but its pipe cannot seek. */
static SvInputKind kind_of(GstPad *pad, const GstBuffer *first) {
  g_autoptr(GstQuery) query = gst_query_new_seeking(GST_FORMAT_TIME);
  gboolean seeks = FALSE;
  if (!GST_BUFFER_PTS_IS_VALID(first))
    return SV_INPUT_STREAM;
  if (is_fed_live(pad))
    return SV_INPUT_LIVE;
  if (sv_is_fed_a_recording(pad) && gst_pad_peer_query(pad, query))
    gst_query_parse_seeking(query, NULL, &seeks, NULL, NULL);
  return seeks ? SV_INPUT_FILE : SV_INPUT_STREAM;
}

static SvTime duration_of(const GstAudioInfo *info, gsize bytes) {
  return info->bpf ? sv_duration_of((int64_t)(bytes / info->bpf), info->rate) : 0;
}

static guint queued_bytes(const SvInputTiming *self) {
  guint bytes;
  g_object_get(self->queue, "current-level-bytes", &bytes, NULL);
  return bytes;
}

static void start_stream(SvInputTiming *self, SvInputKind kind) {
  guint64 bytes = (guint64)READ_AHEAD_SECONDS * self->arriving.rate * self->arriving.bpf;
  GST_INFO_OBJECT(self->queue, "the input is %s",
                  kind == SV_INPUT_LIVE   ? "live"
                  : kind == SV_INPUT_FILE ? "a file"
                                          : "a stream, whose pace is yet to be seen");
  g_object_set(self->queue, "max-size-buffers", kind == SV_INPUT_STREAM ? 0 : 1, "max-size-bytes",
               (guint)MIN(bytes, G_MAXINT), "max-size-time", (guint64)0, "leaky", 0, NULL);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->kind = kind;
  self->flow = (SvFlow){0};
  self->leaks = FALSE;
}

static void note_arrival(SvInputTiming *self, gsize size) {
  enum { LEAK_NOTHING = 0, LEAK_OLDEST = 2 };
  SvTime queued = duration_of(&self->arriving, queued_bytes(self));
  g_mutex_lock(&self->lock);
  sv_flow_note(&self->flow, monotonic_now(), duration_of(&self->arriving, size),
               !self->leaks && queued > READ_AHEAD_SECONDS * SV_SECOND * 3 / 4);
  gboolean real_time = self->flow.real_time, changes = real_time != self->leaks;
  self->leaks = real_time;
  g_mutex_unlock(&self->lock);
  if (!changes)
    return;
  GST_INFO_OBJECT(self->queue, "the input comes %s real time", real_time ? "in" : "faster than");
  g_object_set(self->queue, "leaky", real_time ? LEAK_OLDEST : LEAK_NOTHING, NULL);
}

static GstPadProbeReturn on_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  SvInputTiming *self = data;
  GstCaps *caps;
  if (GST_IS_BUFFER(info->data)) {
    if (self->kind == SV_INPUT_UNKNOWN)
      start_stream(self, kind_of(pad, info->data));
    if (self->kind == SV_INPUT_STREAM)
      note_arrival(self, gst_buffer_get_size(info->data));
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps(info->data, &caps);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gst_audio_info_from_caps(&self->arriving, caps);
  }
  return GST_PAD_PROBE_OK;
}

void sv_input_timing_init(SvInputTiming *self, GstElement *queue) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(queue, "sink");
  self->queue = queue;
  g_mutex_init(&self->lock);
  g_object_set(queue, "silent", TRUE, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    on_arrival, self, NULL);
  sv_input_timing_reset(self);
}

void sv_input_timing_clear(SvInputTiming *self) {
  if (self->queue)
    g_mutex_clear(&self->lock);
}

void sv_input_timing_reset(SvInputTiming *self) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  self->kind = SV_INPUT_UNKNOWN;
  self->next = self->next_stamp = GST_CLOCK_TIME_NONE;
  self->resumed_at = self->advance = 0;
  self->behind = self->window_start = self->standing = 0;
  self->dropping = FALSE;
}

/* FALSE if the piece is too old to be worth sending. */
static gboolean keep_up(SvInputTiming *self, SvTime backlog, SvTime chunk, SvTime now) {
  if (!self->dropping && backlog > chunk + MOST_BACKLOG) {
    GST_DEBUG_OBJECT(self->queue, "dropping %.0f ms of old input", sv_in_ms(backlog));
    self->dropping = TRUE;
  }
  self->dropping &= backlog > 0;
  self->standing = self->dropping ? 0 : MIN(self->standing, backlog);
  if (now - self->window_start >= BACKLOG_WINDOW + chunk) {
    self->advance = MIN(self->advance + self->standing, self->next);
    self->window_start = now;
    self->standing = backlog;
  }
  return !self->dropping;
}

static GstClockTime first_time(const SvInputTiming *self) {
  GstClockTime now = gst_element_get_current_running_time(self->queue);
  GST_OBJECT_LOCK(self->queue);
  gboolean playing = GST_STATE(self->queue) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(self->queue);
  return playing && GST_CLOCK_TIME_IS_VALID(now) ? now : 0;
}

static GstClockTime place_in_stream(SvInputTiming *self, SvInputPiece *piece, SvTime gap) {
  SvTime now = monotonic_now();
  guint bytes = queued_bytes(self);
  g_mutex_lock(&self->lock);
  SvFlow flow = self->flow;
  SvTime backlog = duration_of(&self->arriving, bytes) + piece->rest;
  g_mutex_unlock(&self->lock);
  if (!GST_CLOCK_TIME_IS_VALID(self->next)) {
    self->next = first_time(self);
    self->pushed_at = now;
  }
  self->behind += now - self->pushed_at;
  self->pushed_at = now;
  if (flow.real_time && !keep_up(self, backlog, flow.chunk, now))
    return GST_CLOCK_TIME_NONE;
  gboolean was_idle = self->behind > BEHIND_AFTER_A_PAUSE;
  SvTime pause =
      MAX(was_idle ? self->behind : 0, !flow.real_time && gap > SHORTEST_PAUSE ? gap : 0);
  piece->jumps = pause > 0;
  if (was_idle) {
    self->resumed_at = self->next + pause;
    self->behind = 0;
  }
  return self->next + pause;
}

/* A source whose clock is fast stamps its sound ever further ahead, and would be waited for. */
void sv_input_timing_note_block(SvInputTiming *self, GstClockTime stamp, SvTime duration) {
  GstClockTime now = gst_element_get_current_running_time(self->queue);
  if (self->kind == SV_INPUT_LIVE && GST_CLOCK_TIME_IS_VALID(stamp) &&
      GST_CLOCK_TIME_IS_VALID(now) && stamp > now + self->advance)
    self->advance += duration / FASTEST_CLOCK_ONE_IN;
}

GstClockTime sv_input_timing_place(SvInputTiming *self, SvInputPiece *piece) {
  gboolean stamped = GST_CLOCK_TIME_IS_VALID(piece->stamp);
  SvTime gap = stamped && GST_CLOCK_TIME_IS_VALID(self->next_stamp)
                   ? GST_CLOCK_DIFF(self->next_stamp, piece->stamp)
                   : 0;
  self->next_stamp = stamped ? piece->stamp + piece->duration : GST_CLOCK_TIME_NONE;
  GstClockTime time = stamped ? piece->stamp : self->next;
  if (self->kind == SV_INPUT_STREAM)
    time = place_in_stream(self, piece, gap);
  else
    piece->jumps = gap > SHORTEST_PAUSE;
  if (self->kind == SV_INPUT_LIVE && piece->jumps)
    self->resumed_at = time;
  if (GST_CLOCK_TIME_IS_VALID(time))
    self->next = time + piece->duration;
  return time;
}

/* A push that was quicker than its sound is long has caught up by the difference. */
void sv_input_timing_pushed(SvInputTiming *self, const SvInputPiece *piece) {
  SvTime now = monotonic_now();
  self->behind = MAX(self->behind - MAX(piece->duration - (now - self->pushed_at), 0), 0);
  self->pushed_at = now;
}
