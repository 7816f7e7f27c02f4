/**
 * SECTION:element-adaptiveplayout
 *
 * A jitter buffer for any RTP audio that adapts its delay to the path. It stands where
 * rtpjitterbuffer does.
 *
 * |[
 * gst-launch-1.0 udpsrc port=5004 caps=application/x-rtp,encoding-name=OPUS,clock-rate=48000 \
 *   ! adaptiveplayout ! rtpopusdepay ! opusdec plc=true ! autoaudiosink
 * ]|
 */
#include "core/bytes.h"
#include "elements/playout/base.h"
#include "elements/playout/caps.h"
#include "elements/playout/playout.h"
#include "playout/scheduler.h"

/* Time for the decoder downstream. */
#define LATENCY (5 * GST_MSECOND)
/* Streams that wake together share one timer interrupt. */
#define WAKE_GRID (2 * SV_MS)
/* Depayloaders take a step back by up to this many packets for duplicates. */
enum { DEPAYLOADER_REORDER = 100, SEQUENCE_AT = 2, SSRC_AT = 8 };

G_DECLARE_FINAL_TYPE(GstAdaptivePlayout, sv_adaptive_playout, SV, ADAPTIVE_PLAYOUT, SvPlayoutBase)

struct _GstAdaptivePlayout {
  SvPlayoutBase parent;
  SvScheduler scheduler;

  /* What downstream has been told. */
  gboolean has_caps, has_segment, has_packet;
  int payload_type; /* -1 if the caps admit any */
  int refused_type;
  guint32 ssrc;
  guint16 sequence, sequence_shift;
};

G_DEFINE_TYPE(GstAdaptivePlayout, sv_adaptive_playout, SV_TYPE_PLAYOUT_BASE)
GST_ELEMENT_REGISTER_DEFINE(adaptiveplayout, "adaptiveplayout", GST_RANK_NONE,
                            sv_adaptive_playout_get_type());

static void free_buffer(gpointer buffer) {
  gst_buffer_unref(buffer);
}

static SvIntake *reset(SvPlayoutBase *base) {
  GstAdaptivePlayout *self = (GstAdaptivePlayout *)base;
  sv_scheduler_clear(&self->scheduler);
  sv_scheduler_init(&self->scheduler, free_buffer);
  self->has_caps = self->has_caps && GST_PAD_IS_ACTIVE(base->srcpad);
  self->has_segment = self->has_packet = FALSE;
  self->sequence_shift = 0;
  self->refused_type = -1;
  return &self->scheduler.intake;
}

static void take(SvPlayoutBase *base, GstBuffer *buffer, SvArrival arrival) {
  GstMapInfo map;
  if (gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    sv_scheduler_push(&((GstAdaptivePlayout *)base)->scheduler, map.data, map.size, arrival,
                      gst_buffer_ref(buffer));
    gst_buffer_unmap(buffer, &map);
  }
  gst_buffer_unref(buffer);
}

static SvTime deadline(SvPlayoutBase *base) {
  SvTime due = sv_scheduler_deadline(&((GstAdaptivePlayout *)base)->scheduler);
  return due == SV_NEVER ? due : (due + WAKE_GRID - 1) / WAKE_GRID * WAKE_GRID;
}

static gboolean is_empty(SvPlayoutBase *base) {
  return !sv_queue_head(&base->intake->queue);
}

static void passing(SvPlayoutBase *base, GstEvent *event) {
  GstAdaptivePlayout *self = (GstAdaptivePlayout *)base;
  GstCaps *caps;
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
    self->has_segment = FALSE;
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
    return;
  gst_event_parse_caps(event, &caps);
  self->has_caps = TRUE;
  self->refused_type = -1;
  if (!gst_structure_get_int(gst_caps_get_structure(caps, 0), "payload", &self->payload_type))
    self->payload_type = -1;
}

/* The payload type has changed, or there never were caps. False if downstream cannot follow. */
static gboolean announce(GstAdaptivePlayout *self, const SvRelease *release) {
  SvPlayoutBase *base = &self->parent;
  if (!release->format.decoder || release->payload_type == self->refused_type)
    return FALSE;
  g_autoptr(GstCaps) caps = sv_caps_of_format(&release->format, release->payload_type);
  g_mutex_unlock(&base->lock);
  gboolean accepted = gst_pad_peer_query_accept_caps(base->srcpad, caps);
  if (!accepted)
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("The sender uses %s, which the next element cannot take. Its packets are "
                         "dropped. voiceplayout follows a change of codec.",
                         release->format.decoder->name),
                        (NULL));
  g_mutex_lock(&base->lock);
  if (!accepted) {
    self->refused_type = release->payload_type;
    return FALSE;
  }
  GstEvent *event = gst_event_new_caps(caps);
  passing(base, event);
  sv_playout_base_push_event(base, event);
  return TRUE;
}

/* Caps that name a payload type are a promise, so comfort noise and key presses stop here. */
static gboolean fits_caps(GstAdaptivePlayout *self, const SvRelease *release) {
  if (release->foreign)
    return FALSE;
  if (self->has_caps && (self->payload_type < 0 || self->payload_type == release->payload_type))
    return TRUE;
  if (!release->is_audio)
    return FALSE;
  if (announce(self, release))
    return TRUE;
  self->scheduler.intake.stats.dropped++;
  return FALSE;
}

static guint16 sequence_of(GstBuffer *buffer, guint32 *ssrc) {
  guint8 header[SV_RTP_FIXED_HEADER];
  gst_buffer_extract(buffer, 0, header, sizeof header);
  *ssrc = sv_get32(header + SSRC_AT);
  return sv_get16(header + SEQUENCE_AT);
}

/* A sender that starts over just behind its old numbers would not be heard until it passed them. */
static void keep_sequence_rising(GstAdaptivePlayout *self, GstBuffer *buffer) {
  guint32 ssrc;
  guint16 sequence = sequence_of(buffer, &ssrc);
  guint16 step_back = self->sequence - sequence - self->sequence_shift;
  if (!self->has_packet || ssrc != self->ssrc)
    self->sequence_shift = 0;
  else if (step_back <= DEPAYLOADER_REORDER)
    self->sequence_shift += step_back + 1;
  self->has_packet = TRUE;
  self->ssrc = ssrc;
  self->sequence = sequence + self->sequence_shift;
  if (self->sequence_shift) {
    guint8 field[2];
    sv_put16(field, self->sequence);
    gst_buffer_fill(buffer, SEQUENCE_AT, field, sizeof field);
  }
}

static void push_packet(GstAdaptivePlayout *self, const SvRelease *release) {
  sv_playout_base_push_events_before(&self->parent, release->sequence);
  if (!fits_caps(self, release)) {
    gst_buffer_unref(release->handle);
    return;
  }
  if (!self->has_segment) {
    self->has_segment = TRUE;
    sv_playout_base_push_event(&self->parent, sv_running_time_segment_new());
  }
  GstBuffer *buffer = gst_buffer_make_writable(release->handle);
  keep_sequence_rising(self, buffer);
  GST_BUFFER_PTS(buffer) = release->start;
  GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_DURATION(buffer) =
      release->format.decoder ? (GstClockTime)release->duration : GST_CLOCK_TIME_NONE;
  if (release->jumps)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  else
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
  sv_playout_base_push(&self->parent, buffer);
}

/* rtpjitterbuffer's event. A depayloader turns it into a gap, unless it "might have been FEC". */
static GstEvent *loss_event_new(GstAdaptivePlayout *self, const SvRelease *release) {
  guint32 ssrc;
  guint16 first = sequence_of(release->handle, &ssrc) + self->sequence_shift - release->distance;
  return gst_event_new_custom(
      GST_EVENT_CUSTOM_DOWNSTREAM,
      gst_structure_new("GstRTPPacketLost", "seqnum", G_TYPE_UINT, (guint)first, "timestamp",
                        G_TYPE_UINT64, (guint64)release->start, "duration", G_TYPE_UINT64,
                        (guint64)release->duration, "retry", G_TYPE_UINT, 0, "might-have-been-fec",
                        G_TYPE_BOOLEAN, release->concealed, NULL));
}

static GstEvent *gap_event_new(const SvRelease *release) {
  GstEvent *event = gst_event_new_gap(release->start, release->duration);
  gst_event_set_gap_flags(event, GST_GAP_FLAG_MISSING_DATA);
  return event;
}

static void step(SvPlayoutBase *base, SvTime now) {
  GstAdaptivePlayout *self = (GstAdaptivePlayout *)base;
  SvRelease release;
  while (!base->flushing && sv_scheduler_poll(&self->scheduler, now, &release)) {
    if (release.kind == SV_RELEASE_PACKET)
      push_packet(self, &release);
    else if (self->has_segment)
      sv_playout_base_push_event(base, release.kind == SV_RELEASE_LOSS
                                           ? loss_event_new(self, &release)
                                           : gap_event_new(&release));
  }
}

static void finalize(GObject *object) {
  sv_scheduler_clear(&SV_ADAPTIVE_PLAYOUT(object)->scheduler);
  G_OBJECT_CLASS(sv_adaptive_playout_parent_class)->finalize(object);
}

static void sv_adaptive_playout_init(GstAdaptivePlayout *self G_GNUC_UNUSED) {
}

static void sv_adaptive_playout_class_init(GstAdaptivePlayoutClass *class) {
  static GstStaticPadTemplate source = GST_STATIC_PAD_TEMPLATE(
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("application/x-rtp"));
  SvPlayoutBaseClass *base = &class->parent_class;
  G_OBJECT_CLASS(class)->finalize = finalize;
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(class), &source);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(class), "Adaptive playout buffer", "Filter/Network/RTP",
      "Reorders RTP audio and holds it for as long as the path needs",
      "The gst-securevoice authors");
  base->latency = LATENCY;
  GST_DEBUG_CATEGORY_INIT(base->category, "adaptiveplayout", 0, "Adaptive playout buffer");
  base->reset = reset;
  base->take = take;
  base->deadline = deadline;
  base->step = step;
  base->is_empty = is_empty;
  base->passing = passing;
}
