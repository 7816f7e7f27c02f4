#include "elements/call/input.h"

#include <math.h>

#include "elements/call/fold.h"
#include "elements/call/pads.h"
#include "elements/playout/base.h"
#include "playout/level.h"

#define DEAD_AFTER (2 * SV_SECOND)
/* A piece is also as long as the ramp of mute. */
enum { PIECES_PER_SECOND = 100, REMEMBERED_PIECES = 32 };

struct _SvCallInput {
  GstBin parent;
  GstElement *fold;
  GstPad *source;
  SvInputTiming timing;
  const gboolean *over;
  gboolean mute; /* atomic */

  /* The pushing thread's. */
  GstAudioInfo info;
  GstSegment segment;
  gboolean has_segment, has_sent;
  double gain;
  struct {
    GstClockTime end;
    double power;
  } pieces[REMEMBERED_PIECES];
  guint count;

  /* Under the object lock. */
  SvLevel level;
  SvTime fed_at, zeros;
  gboolean pushing, ended;
};

G_DEFINE_FINAL_TYPE(SvCallInput, sv_call_input, GST_TYPE_BIN)

static void ramp(SvCallInput *self, int16_t *samples, gsize length) {
  double wanted = g_atomic_int_get(&self->mute) ? 0 : 1;
  double step = (double)PIECES_PER_SECOND / self->info.rate;
  gsize channels = self->info.channels;
  self->gain = self->has_sent ? self->gain : wanted;
  for (gsize i = 0; i < length && !(self->gain == 1 && wanted == 1); i++) {
    self->gain += CLAMP(wanted - self->gain, -step, step);
    for (gsize at = i * channels; at < (i + 1) * channels; at++)
      samples[at] = (int16_t)lrint(samples[at] * self->gain * self->gain * (3 - 2 * self->gain));
  }
}

static void note_sound(SvCallInput *self, double before, double after, SvTime duration) {
  GST_OBJECT_LOCK(self);
  sv_level_add(&self->level, after, duration);
  self->zeros = before > 0 ? 0 : self->zeros + duration;
  GST_OBJECT_UNLOCK(self);
}

static GstFlowReturn push_piece(SvCallInput *self, const int16_t *samples, gsize length,
                                SvInputPiece *piece) {
  GstClockTime time = sv_input_timing_place(&self->timing, piece);
  if (!GST_CLOCK_TIME_IS_VALID(time))
    return GST_FLOW_OK;
  gsize size = length * self->info.bpf, count = length * self->info.channels;
  int16_t *out = g_memdup2(samples, size);
  ramp(self, out, length);
  double power = sv_power_of(out, count);
  note_sound(self, self->gain == 1 ? power : sv_power_of(samples, count), power, piece->duration);
  self->pieces[self->count % REMEMBERED_PIECES].end = time + piece->duration;
  self->pieces[self->count++ % REMEMBERED_PIECES].power = power;

  GstBuffer *buffer = gst_buffer_new_wrapped(out, size);
  GST_BUFFER_PTS(buffer) = time;
  GST_BUFFER_DURATION(buffer) = piece->duration;
  if (piece->jumps || !self->has_sent)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  self->has_sent = TRUE;
  GstFlowReturn flow = gst_pad_push(self->source, buffer);
  sv_input_timing_pushed(&self->timing, piece);
  return flow;
}

static void set_pushing(SvCallInput *self, gboolean pushing) {
  GST_OBJECT_LOCK(self);
  self->pushing = pushing;
  self->fed_at = g_get_monotonic_time() * SV_US;
  GST_OBJECT_UNLOCK(self);
}

static GstFlowReturn push_pieces(SvCallInput *self, const int16_t *samples, gsize length,
                                 GstClockTime stamp) {
  GstFlowReturn flow = GST_FLOW_OK;
  guint rate = self->info.rate;
  sv_input_timing_note_block(&self->timing, stamp, sv_duration_of((int64_t)length, rate));
  for (gsize at = 0, end; at < length && flow == GST_FLOW_OK; at = end) {
    end = MIN(at + MAX(rate / PIECES_PER_SECOND, 1), length);
    SvTime start = sv_duration_of((int64_t)at, rate);
    SvInputPiece piece = {.stamp = GST_CLOCK_TIME_IS_VALID(stamp) ? stamp + start : stamp,
                          .duration = sv_duration_of((int64_t)end, rate) - start,
                          .rest = sv_duration_of((int64_t)(length - end), rate)};
    flow = self->over && g_atomic_int_get(self->over)
               ? GST_FLOW_EOS
               : push_piece(self, samples + at * self->info.channels, end - at, &piece);
  }
  return flow;
}

/* `ghost` is the bin's source pad. */
static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *ghost, GstBuffer *buffer) {
  SvCallInput *self = SV_CALL_INPUT(GST_OBJECT_PARENT(ghost));
  gboolean timed = self->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID(buffer);
  g_autoptr(GstBuffer) sound =
      timed ? gst_audio_buffer_clip(buffer, &self->segment, self->info.rate, self->info.bpf)
            : buffer;
  GstMapInfo map;
  if (!sound || !gst_buffer_map(sound, &map, GST_MAP_READ))
    return GST_FLOW_OK;
  if (!self->has_segment)
    gst_pad_push_event(self->source, sv_running_time_segment_new());
  self->has_segment = TRUE;
  set_pushing(self, TRUE);
  GstFlowReturn flow = push_pieces(
      self, (const int16_t *)(gconstpointer)map.data, map.size / self->info.bpf,
      timed ? gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(sound))
            : GST_CLOCK_TIME_NONE);
  set_pushing(self, FALSE);
  gst_buffer_unmap(sound, &map);
  return flow;
}

static void restart(SvCallInput *self) {
  sv_input_timing_reset(&self->timing);
  gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
  memset(self->pieces, 0, sizeof self->pieces);
  self->has_segment = self->has_sent = FALSE;
  set_pushing(self, FALSE);
  GST_OBJECT_LOCK(self);
  self->level = (SvLevel){0};
  self->zeros = 0;
  self->ended = FALSE;
  GST_OBJECT_UNLOCK(self);
}

static gboolean on_event(GstPad *pad, GstObject *ghost, GstEvent *event) {
  SvCallInput *self = SV_CALL_INPUT(GST_OBJECT_PARENT(ghost));
  GstEventType type = GST_EVENT_TYPE(event);
  GstCaps *caps;
  if (type == GST_EVENT_CAPS) {
    gst_event_parse_caps(event, &caps);
    gst_audio_info_from_caps(&self->info, caps);
  } else if (type == GST_EVENT_SEGMENT) {
    gst_event_copy_segment(event, &self->segment);
  } else if (type == GST_EVENT_FLUSH_STOP) {
    restart(self);
  } else if (type == GST_EVENT_EOS) {
    GST_OBJECT_LOCK(self);
    self->ended = TRUE;
    GST_OBJECT_UNLOCK(self);
  }
  if (type != GST_EVENT_SEGMENT && type != GST_EVENT_GAP)
    return gst_pad_event_default(pad, ghost, event);
  gst_event_unref(event);
  return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    restart(SV_CALL_INPUT(element));
  return GST_ELEMENT_CLASS(sv_call_input_parent_class)->change_state(element, transition);
}

static void finalize(GObject *object) {
  sv_input_timing_clear(&SV_CALL_INPUT(object)->timing);
  G_OBJECT_CLASS(sv_call_input_parent_class)->finalize(object);
}

static void sv_call_input_init(SvCallInput *self G_GNUC_UNUSED) {
}

static void sv_call_input_class_init(SvCallInputClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
}

GstElement *sv_call_input_new(const char *name) {
  GstElement *queue = gst_element_factory_make("queue", "call-backlog");
  if (!queue)
    return NULL;
  SvCallInput *self = g_object_new(sv_call_input_get_type(), "name", name, NULL);
  self->fold = sv_call_fold_new(0);
  gst_bin_add_many(GST_BIN(self), self->fold, queue, NULL);
  gst_element_link_pads_full(self->fold, "src", queue, "sink", GST_PAD_LINK_CHECK_NOTHING);
  sv_add_ghost_pad(GST_ELEMENT(self), self->fold, "sink");
  self->source = sv_add_ghost_pad(GST_ELEMENT(self), queue, "src");
  g_autoptr(GstPad) inner = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(self->source)));
  gst_pad_set_chain_function(inner, chain);
  gst_pad_set_event_function(inner, on_event);
  sv_input_timing_init(&self->timing, queue);
  return GST_ELEMENT(self);
}

void sv_call_input_configure(SvCallInput *self, guint input_channel, guint channels,
                             const gboolean *over) {
  sv_call_fold_configure(self->fold, input_channel, channels);
  self->over = over;
}

void sv_call_input_set_mute(SvCallInput *self, gboolean mute) {
  g_atomic_int_set(&self->mute, mute);
}

void sv_call_input_add_stats(SvCallInput *self, gboolean linked, GstStructure *stats) {
  GST_OBJECT_LOCK(self);
  SvTime idle = self->pushing ? 0 : g_get_monotonic_time() * SV_US - self->fed_at;
  gboolean flows = linked && !self->ended && idle < DEAD_AFTER;
  const char *state = !linked || self->ended      ? "none"
                      : !flows                    ? "stalled"
                      : self->zeros >= DEAD_AFTER ? "silent"
                                                  : "ok";
  double level_db = sv_level_read_db(&self->level);
  GST_OBJECT_UNLOCK(self);
  gst_structure_set(stats, "input", G_TYPE_STRING, state, NULL);
  if (flows)
    gst_structure_set(stats, "level-in-db", G_TYPE_DOUBLE,
                      idle < DEAD_AFTER / 4 ? level_db : SV_LEVEL_FLOOR_DB, NULL);
}

const SvInputTiming *sv_call_input_timing(SvCallInput *self) {
  return &self->timing;
}

gboolean sv_call_input_is_muted(SvCallInput *self) {
  return self->gain == 0;
}

double sv_call_input_level_db(SvCallInput *self, GstClockTime time) {
  double most = 0;
  for (int i = 0; i < REMEMBERED_PIECES; i++)
    most = self->pieces[i].end > time ? fmax(most, self->pieces[i].power) : most;
  return sv_power_in_db(most);
}
