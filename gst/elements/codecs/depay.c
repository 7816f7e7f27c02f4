/**
 * SECTION:element-rtpwaveletdepay
 *
 * rtpwaveletdepay, rtplpc10depay and rtpdvi4depay put out each packet's payload as one buffer. A
 * malformed one goes on too, for the decoder to count and conceal.
 *
 * |[
 * gst-launch-1.0 udpsrc caps=application/x-rtp,payload=5,clock-rate=8000 ! rtpdvi4depay ! \
 *     dvi4dec ! autoaudiosink
 * ]|
 */
#include <gst/rtp/rtp.h>

#include "elements/codecs/codec.h"

typedef struct {
  GstRTPBaseDepayload parent;
  SvAudioFormat format;
} SvCodecDepay;

typedef struct {
  GstRTPBaseDepayloadClass parent;
  const SvCodec *codec;
} SvCodecDepayClass;

static gboolean set_caps(GstRTPBaseDepayload *base, GstCaps *caps) {
  SvCodecDepay *self = (SvCodecDepay *)base;
  const SvCodec *codec = ((SvCodecDepayClass *)G_OBJECT_GET_CLASS(self))->codec;
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  gint rate = 0;
  gst_structure_get_int(fields, "clock-rate", &rate);
  const char *channels = gst_structure_get_string(fields, "encoding-params");
  if (!sv_codec_check_built(codec, GST_ELEMENT(self)) ||
      (channels && !g_str_equal(channels, "1")) ||
      !sv_audio_format_init(&self->format, codec->encoder->decoder, rate, 1))
    return FALSE;
  GST_INFO_OBJECT(self, "%s at %d Hz", codec->title, rate);
  base->clock_rate = self->format.clock_rate;
  g_autoptr(GstCaps) coded = sv_codec_coded_caps(codec, self->format.rate);
  return gst_pad_set_caps(GST_RTP_BASE_DEPAYLOAD_SRCPAD(base), coded);
}

static GstBuffer *process_rtp_packet(GstRTPBaseDepayload *base, GstRTPBuffer *rtp) {
  if (gst_rtp_buffer_get_payload_len(rtp) == 0)
    return NULL;
  GstBuffer *payload = gst_rtp_buffer_get_payload_buffer(rtp);
  GST_BUFFER_DURATION(payload) = sv_codec_duration(&((SvCodecDepay *)base)->format, payload);
  if (gst_rtp_buffer_get_marker(rtp))
    GST_BUFFER_FLAG_SET(payload, GST_BUFFER_FLAG_RESYNC);
  return payload;
}

static void class_init(gpointer klass, gpointer row) {
  ((SvCodecDepayClass *)klass)->codec = row;
  sv_codec_describe(row, klass, "RTP depayloader", "Codec/Depayloader/Network/RTP", SV_CODEC_RTP,
                    SV_CODEC_CODED);
  GstRTPBaseDepayloadClass *base_class = klass;
  base_class->set_caps = set_caps;
  base_class->process_rtp_packet = process_rtp_packet;
}

GType sv_codec_depay_register_type(const char *name, const SvCodec *codec) {
  GTypeInfo info = {.class_size = sizeof(SvCodecDepayClass),
                    .class_init = class_init,
                    .class_data = codec,
                    .instance_size = sizeof(SvCodecDepay)};
  return g_type_register_static(GST_TYPE_RTP_BASE_DEPAYLOAD, name, &info, 0);
}
