/**
 * SECTION:element-rtpwaveletpay
 *
 * rtpwaveletpay sends one frame in each packet, cut to `max-bitrate`. rtplpc10pay and rtpdvi4pay
 * join frames until a packet lasts `min-ptime`, or the `ptime` of the caps.
 *
 * |[
 * gst-launch-1.0 audiotestsrc ! lpc10enc ! rtplpc10pay min-ptime=90000000 ! udpsink
 * ]|
 */
#include <gst/rtp/rtp.h>

#include "elements/codecs/codec.h"

enum { PROP_MAX_BITRATE = 1 };

typedef struct {
  GstRTPBasePayload parent;
  const SvEncoder *encoder;
  guint max_bitrate; /* atomic */
  SvAudioFormat format;
  GstBuffer *held; /* frames that wait for more, as one payload */
} SvCodecPay;

typedef struct {
  GstRTPBasePayloadClass parent;
  const SvCodec *codec;
} SvCodecPayClass;

static GstRTPBasePayloadClass *parent_class;

static const SvCodec *codec_of(gpointer self) {
  return ((SvCodecPayClass *)G_OBJECT_GET_CLASS(self))->codec;
}

/* The base class steps the RTP timestamp by this. Its own figure is rounded down, and so would
 * waver by a tick at 11,025 Hz. */
static guint64 ticks_of(SvCodecPay *self, GstBuffer *packet) {
  const GstSegment *segment = &self->parent.segment;
  GstClockTime time =
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(packet))
          : GST_CLOCK_TIME_NONE;
  if (!GST_CLOCK_TIME_IS_VALID(time))
    return GST_BUFFER_OFFSET_NONE;
  return gst_util_uint64_scale_round(time, self->format.clock_rate, GST_SECOND);
}

static GstFlowReturn send_held(SvCodecPay *self) {
  GstBuffer *payload = g_steal_pointer(&self->held);
  if (!payload)
    return GST_FLOW_OK;
  GstBuffer *packet = gst_rtp_base_payload_allocate_output_buffer(&self->parent, 0, 0, 0);
  gst_buffer_copy_into(packet, payload, GST_BUFFER_COPY_METADATA, 0, -1);
  GST_BUFFER_OFFSET(packet) = ticks_of(self, packet);
  GST_BUFFER_OFFSET_END(packet) = GST_BUFFER_OFFSET_NONE;
  if (GST_BUFFER_IS_DISCONT(payload)) {
    GstRTPBuffer rtp = GST_RTP_BUFFER_INIT;
    gst_rtp_buffer_map(packet, GST_MAP_WRITE, &rtp);
    gst_rtp_buffer_set_marker(&rtp, TRUE);
    gst_rtp_buffer_unmap(&rtp);
  }
  return gst_rtp_base_payload_push(&self->parent, gst_buffer_append(packet, payload));
}

static gboolean fits(SvCodecPay *self, gsize size, GstClockTime duration) {
  GstRTPBasePayload *base = &self->parent;
  return gst_rtp_buffer_calc_packet_len(size, 0, 0) <= GST_RTP_BASE_PAYLOAD_MTU(base) &&
         (base->max_ptime < 0 || duration <= (GstClockTime)base->max_ptime);
}

static gboolean continues_held(SvCodecPay *self, GstBuffer *frame) {
  GstBuffer *held = self->held;
  GstClockTime duration = GST_BUFFER_DURATION(frame);
  GstClockTimeDiff hole =
      GST_CLOCK_DIFF(GST_BUFFER_PTS(held) + GST_BUFFER_DURATION(held), GST_BUFFER_PTS(frame));
  gboolean timed = GST_BUFFER_PTS_IS_VALID(held) && GST_BUFFER_PTS_IS_VALID(frame);
  return !GST_BUFFER_IS_DISCONT(frame) && (!timed || ABS(hole) < (GstClockTimeDiff)duration / 2) &&
         fits(self,
              gst_buffer_get_size(held) + gst_buffer_get_size(frame) - self->encoder->header_size,
              GST_BUFFER_DURATION(held) + duration);
}

static void cut_to_rate(SvCodecPay *self, GstBuffer *frame) {
  gsize most =
      sv_encoder_frame_size(self->encoder, self->format.rate, g_atomic_int_get(&self->max_bitrate));
  most = MIN(most, gst_rtp_buffer_calc_payload_len(GST_RTP_BASE_PAYLOAD_MTU(self), 0, 0));
  if (gst_buffer_get_size(frame) > most)
    gst_buffer_set_size(frame, (gssize)most);
}

static GstFlowReturn handle_buffer(GstRTPBasePayload *base, GstBuffer *frame) {
  SvCodecPay *self = (SvCodecPay *)base;
  GstClockTime duration = sv_codec_duration(&self->format, frame);
  if (!GST_CLOCK_TIME_IS_VALID(duration)) {
    GST_DEBUG_OBJECT(self, "dropping %zu malformed bytes", gst_buffer_get_size(frame));
    gst_buffer_unref(frame);
    return GST_FLOW_OK;
  }
  frame = gst_buffer_make_writable(frame);
  GST_BUFFER_DURATION(frame) = duration;
  if (sv_encoder_is_embedded(self->encoder)) {
    cut_to_rate(self, frame);
    self->held = frame;
    return send_held(self);
  }

  GstFlowReturn flow = self->held && !continues_held(self, frame) ? send_held(self) : GST_FLOW_OK;
  if (self->held) {
    self->held =
        gst_buffer_append_region(self->held, frame, (gssize)self->encoder->header_size, -1);
    GST_BUFFER_DURATION(self->held) += duration;
  } else {
    self->held = frame;
  }
  GstClockTime held = GST_BUFFER_DURATION(self->held);
  gboolean enough = held >= MAX((GstClockTime)base->min_ptime, base->ptime) ||
                    !fits(self, gst_buffer_get_size(self->held), held + duration);
  return flow == GST_FLOW_OK && enough ? send_held(self) : flow;
}

static guint8 default_payload_type(const SvAudioFormat *format) {
  guint8 type = 0;
  SvAudioFormat other;
  while (type < SV_FIRST_DYNAMIC_PAYLOAD_TYPE &&
         !(sv_audio_format_of_payload_type(&other, type) && sv_audio_format_equal(format, &other)))
    type++;
  return type;
}

static gboolean set_caps(GstRTPBasePayload *base, GstCaps *caps) {
  SvCodecPay *self = (SvCodecPay *)base;
  if (!sv_codec_check_built(codec_of(self), GST_ELEMENT(self)) ||
      !sv_codec_format_of_coded_caps(codec_of(self), caps, &self->format))
    return FALSE;
  /* A static type names its rate, so it follows the caps. A dynamic one is the user's choice. */
  if (base->pt < SV_FIRST_DYNAMIC_PAYLOAD_TYPE && codec_of(self)->static_payload_types)
    base->pt = default_payload_type(&self->format);
  gst_rtp_base_payload_set_options(base, "audio", base->pt >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE,
                                   self->format.decoder->name, self->format.clock_rate);
  return gst_rtp_base_payload_set_outcaps(base, NULL);
}

static gboolean sink_event(GstRTPBasePayload *base, GstEvent *event) {
  SvCodecPay *self = (SvCodecPay *)base;
  GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_STOP)
    gst_clear_buffer(&self->held);
  else if (type == GST_EVENT_EOS || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT ||
           type == GST_EVENT_GAP)
    send_held(self);
  return parent_class->sink_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstStateChangeReturn result = GST_ELEMENT_CLASS(parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_clear_buffer(&((SvCodecPay *)element)->held);
  return result;
}

static void set_property(GObject *object, guint id G_GNUC_UNUSED, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  g_atomic_int_set(&((SvCodecPay *)object)->max_bitrate, g_value_get_int(value));
}

static void get_property(GObject *object, guint id G_GNUC_UNUSED, GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  g_value_set_int(value, (gint)g_atomic_int_get(&((SvCodecPay *)object)->max_bitrate));
}

static void instance_init(GTypeInstance *instance, gpointer klass) {
  SvCodecPay *self = (SvCodecPay *)instance;
  self->encoder = ((SvCodecPayClass *)klass)->codec->encoder;
  self->max_bitrate = self->encoder->max_bitrate;
  SvAudioFormat usual;
  sv_audio_format_init(&usual, self->encoder->decoder, 0, 1);
  self->parent.pt = default_payload_type(&usual);
}

static void class_init(gpointer klass, gpointer row) {
  const SvCodec *codec = ((SvCodecPayClass *)klass)->codec = row;
  parent_class = g_type_class_peek_parent(klass);
  sv_codec_describe(codec, klass, "RTP payloader", "Codec/Payloader/Network/RTP", SV_CODEC_CODED,
                    SV_CODEC_RTP);
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GstRTPBasePayloadClass *base_class = klass;
  base_class->set_caps = set_caps;
  base_class->handle_buffer = handle_buffer;
  base_class->sink_event = sink_event;
  if (!sv_encoder_is_embedded(codec->encoder))
    return;
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  gint most = (gint)codec->encoder->max_bitrate;
  g_object_class_install_property(
      klass, PROP_MAX_BITRATE,
      g_param_spec_int("max-bitrate", "Maximum bitrate",
                       "Cut frames to this many bit/s, so that a relay needs no decoder",
                       (gint)codec->encoder->min_bitrate, most, most,
                       G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

GType sv_codec_pay_register_type(const char *name, const SvCodec *codec) {
  GTypeInfo info = {.class_size = sizeof(SvCodecPayClass),
                    .class_init = class_init,
                    .class_data = codec,
                    .instance_size = sizeof(SvCodecPay),
                    .instance_init = instance_init};
  return g_type_register_static(GST_TYPE_RTP_BASE_PAYLOAD, name, &info, 0);
}
