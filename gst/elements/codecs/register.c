#include "elements/codecs/codec.h"
#include "elements/codecs/ratecontrol.h"
#include "elements/elements.h"

GST_DEBUG_CATEGORY(sv_codec_debug);

static const SvCodec codecs[] = {
    {&sv_wavelet_encoder, "Wavelet", "wavelet", "audio/x-boat-wavelet", "8000", NULL},
    {&sv_lpc10_encoder, "Lpc10", "LPC-10", "audio/x-lpc10", "8000", NULL},
    {&sv_dvi4_encoder, "Dvi4", "DVI4", "audio/x-dvi4", "{8000,16000,11025,22050}", "{5,6,16,17}"},
};

static const struct {
  const char *name, *type_name; /* formats that take the codec's */
  GType (*register_type)(const char *name, const SvCodec *codec);
} roles[] = {
    {"%senc", "Gst%sEnc", sv_codec_enc_register_type},
    {"%sdec", "Gst%sDec", sv_codec_dec_register_type},
    {"rtp%spay", "GstRtp%sPay", sv_codec_pay_register_type},
    {"rtp%sdepay", "GstRtp%sDepay", sv_codec_depay_register_type},
};

static gboolean register_codec(GstPlugin *plugin, const SvCodec *codec) {
  guint rank = codec->encoder->decoder->missing ? GST_RANK_NONE : GST_RANK_SECONDARY;
  for (gsize i = 0; i < G_N_ELEMENTS(roles); i++) {
    g_autofree gchar *name = g_strdup_printf(roles[i].name, codec->encoder->name);
    g_autofree gchar *type_name = g_strdup_printf(roles[i].type_name, codec->type_name);
    GType type = g_type_from_name(type_name);
    if (!gst_element_register(plugin, name, rank,
                              type ? type : roles[i].register_type(type_name, codec)))
      return FALSE;
  }
  return TRUE;
}

gboolean sv_register_codec_elements(GstPlugin *plugin) {
  GST_DEBUG_CATEGORY_INIT(sv_codec_debug, "securevoice-codecs", 0,
                          "The wavelet, LPC-10 and DVI4 elements");
  for (gsize i = 0; i < G_N_ELEMENTS(codecs); i++)
    if (!register_codec(plugin, &codecs[i]))
      return FALSE;
  return gst_element_register(plugin, "ratecontrol", GST_RANK_NONE, sv_rate_control_get_type());
}
