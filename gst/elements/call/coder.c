#include "elements/call/coder.h"

#include <gst/audio/audio.h>

#include "core/limits.h"
#include "core/text.h"
#include "elements/call/encoders.h"
#include "elements/call/framer.h"
#include "elements/call/pads.h"
#include "elements/common/upstream.h"

#define ENCODER "call-encoder"
#define RATE_CONTROL "call-ratecontrol"
#define CODEC "securevoice-codec"
#define FRAMER "securevoice-framer"
#define USUAL_FRAME (20 * GST_MSECOND)

typedef struct {
  const char *name, *description;
  const char *encoder, *payloader;
  GType (*encoder_type)(void); /* for an encoder that has no factory */
  int least, most;             /* bit/s */
  void (*set_up)(GstElement *encoder, const SvCoderSettings *settings);
  GstClockTime frame; /* of a usual packet; 0 if its payloader cannot make longer ones */
} Codec;

/* A constant rate and no silence suppression, so that packet sizes do not follow speech. */
static void set_up_opus(GstElement *encoder, const SvCoderSettings *settings) {
  /* FEC is part of the speech layer, so under loss it would turn music into speech. */
  gboolean music = settings->profile == SV_CODER_MUSIC;
  g_object_set(encoder, "frame-size", settings->frame_size, "inband-fec", !music, "dtx", FALSE,
               NULL);
  gst_util_set_object_arg(G_OBJECT(encoder), "bitrate-type", "cbr");
  gst_util_set_object_arg(G_OBJECT(encoder), "bandwidth", "auto");
  /* Opus's speech layer needs 10 ms. Without it the encoder can look 4 ms less ahead. */
  gst_util_set_object_arg(G_OBJECT(encoder), "audio-type",
                          settings->frame_size < 10 ? "restricted-lowdelay"
                          : music                   ? "generic"
                                                    : "voice");
}

static const Codec codecs[] = {
    {"opus", "Opus, 4 to 510 kbit/s", "opusenc", "rtpopuspay", NULL, SV_MIN_CALL_BITRATE,
     SV_MAX_CALL_BITRATE, set_up_opus, USUAL_FRAME},
    {"wavelet", "BoAT's embedded wavelet codec, 5.6 to 64 kbit/s in frames of 40 ms", "waveletenc",
     "rtpwaveletpay", NULL, 5600, 64000, NULL, 0},
    {"lpc10", "LPC-10, 2.5 kbit/s in frames of 22.5 ms", "lpc10enc", "rtplpc10pay", NULL, 2489,
     2489, NULL, 22500 * GST_USECOND},
    {"dvi4", "DVI4 ADPCM, 32 kbit/s in frames of 20 ms", "dvi4enc", "rtpdvi4pay", NULL, 32000,
     32000, NULL, USUAL_FRAME},
    {"pcmu", "G.711 mu-law, 64 kbit/s", "mulawenc", "rtppcmupay", NULL, 64000, 64000, NULL,
     USUAL_FRAME},
    {"pcma", "G.711 A-law, 64 kbit/s", "alawenc", "rtppcmapay", NULL, 64000, 64000, NULL,
     USUAL_FRAME},
    {"g722", "G.722, 64 kbit/s", NULL, "rtpg722pay", sv_call_g722_encoder_type, 64000, 64000, NULL,
     USUAL_FRAME},
    {"gsm", "GSM full rate, 13.2 kbit/s in packets of 20 ms", NULL, "rtpgsmpay",
     sv_call_gsm_encoder_type, 13200, 13200, NULL, 0},
};

GType sv_coder_codec_type(void) {
  static GEnumValue values[G_N_ELEMENTS(codecs) + 1];
  static gsize type;
  if (g_once_init_enter(&type)) {
    for (gsize i = 0; i < G_N_ELEMENTS(codecs); i++)
      values[i] = (GEnumValue){(int)i, codecs[i].description, codecs[i].name};
    g_once_init_leave(&type, g_enum_register_static("SvCallCodec", values));
  }
  return type;
}

SvCoderSettings sv_coder_settings_complete(SvCoderSettings settings) {
  gboolean music = settings.profile == SV_CODER_MUSIC;
  if (!settings.bitrate)
    settings.bitrate = music ? 128000 : 32000;
  if (!settings.channels)
    settings.channels = music ? 2 : 1;
  return settings;
}

void sv_set_missing_element(GError **error, const char *factory) {
  g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
              "The element %s is missing. Install GStreamer's base and good plugins.", factory);
}

static GstElement *make(const char *factory, const char *name, GError **error) {
  GstElement *element = gst_element_factory_make(factory, name);
  if (!element)
    sv_set_missing_element(error, factory);
  return element;
}

static gboolean has_rates(const Codec *codec) {
  return codec->least < codec->most;
}

static GstClockTime frame_duration(const SvCoderSettings *settings) {
  return settings->frame_size == 2 ? 2500 * GST_USECOND : settings->frame_size * GST_MSECOND;
}

static gboolean is_opus(const Codec *codec) {
  return codec->set_up == set_up_opus;
}

static int least_bitrate(const Codec *codec, const SvCoderSettings *settings) {
  int audible = (int)(SV_LEAST_OPUS_FRAME_BITS * GST_SECOND / frame_duration(settings));
  return is_opus(codec) ? MAX(codec->least, audible) : codec->least;
}

static int most_bitrate(const Codec *codec, const SvCoderSettings *settings) {
  return (int)MIN((guint64)codec->most,
                  SV_MAX_CALL_FRAME * 8 * GST_SECOND / frame_duration(settings));
}

static gboolean check(const Codec *codec, const SvCoderSettings *settings, GError **error) {
  int least = least_bitrate(codec, settings), most = most_bitrate(codec, settings);
  if (!is_opus(codec) && (settings->channels > 1 || settings->profile == SV_CODER_MUSIC))
    return sv_fail(
        error,
        "codec=%s carries speech in one channel. channels=2 and profile=music need codec=opus.",
        codec->name);
  if (has_rates(codec) && (settings->bitrate < least || settings->bitrate > most))
    return sv_fail(error, "bitrate is %d, and codec=%s takes from %d to %d at this frame-size.",
                   settings->bitrate, codec->name, least, most);
  return TRUE;
}

/* Appends `next`, which may be NULL after a failure. */
static gboolean append(GstElement *bin, GstElement **last, GstElement *next) {
  if (!next)
    return FALSE;
  gst_bin_add(GST_BIN(bin), next);
  if (*last)
    gst_element_link_pads_full(*last, "src", next, "sink", GST_PAD_LINK_CHECK_NOTHING);
  else
    sv_add_ghost_pad(bin, next, "sink");
  *last = next;
  return TRUE;
}

/* G.711 and DVI4 would take other rates too, and then have other bitrates. */
static void restrict_input(GstElement *filter, const Codec *codec, guint channels) {
  g_autoptr(GstCaps) caps =
      gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE(S16), "channels",
                          G_TYPE_INT, (int)channels, NULL);
  if (codec->encoder && !has_rates(codec))
    gst_caps_set_simple(caps, "rate", G_TYPE_INT, 8000, NULL);
  g_object_set(filter, "caps", caps, NULL);
}

static gboolean fill(GstElement *bin, const Codec *codec, const SvCoderSettings *settings,
                     GError **error) {
  GstElement *last = NULL;
  if (!append(bin, &last, make("capsfilter", "call-format", error)))
    return FALSE;
  restrict_input(last, codec, settings->channels);
  if (!append(bin, &last,
              codec->encoder ? make(codec->encoder, ENCODER, error)
                             : g_object_new(codec->encoder_type(), "name", ENCODER, NULL)))
    return FALSE;
  GstElement *encoder = last;
  if (codec->set_up)
    codec->set_up(encoder, settings);
  if (!append(bin, &last, make(codec->payloader, "call-payloader", error)))
    return FALSE;
  gint64 duration = (gint64)frame_duration(settings);
  GstElement *payloader = last;
  g_object_set(payloader, "min-ptime", duration, "max-ptime", duration, NULL);
  if (has_rates(codec) && !append(bin, &last, make("ratecontrol", RATE_CONTROL, error)))
    return FALSE;
  sv_add_ghost_pad(bin, last, "src");
  g_autoptr(GstPad) source = gst_element_get_static_pad(last, "src");
  if (!settings->keeps_frame_size && codec->frame)
    g_object_set_data(
        G_OBJECT(bin), FRAMER,
        sv_framer_attach(source, is_opus(codec) ? encoder : NULL, payloader, (SvTime)codec->frame));
  return TRUE;
}

GstElement *sv_coder_new(const SvCoderSettings *settings, GError **error) {
  const Codec *codec = &codecs[settings->codec];
  if (!check(codec, settings, error))
    return NULL;
  GstElement *bin = gst_bin_new("call-coder");
  g_object_set_data(G_OBJECT(bin), CODEC, (gpointer)codec);
  if (!fill(bin, codec, settings, error)) {
    gst_object_unref(gst_object_ref_sink(bin));
    return NULL;
  }
  sv_coder_set_rate(bin, settings);
  return bin;
}

void sv_coder_set_rate(GstElement *coder, const SvCoderSettings *settings) {
  const Codec *codec = g_object_get_data(G_OBJECT(coder), CODEC);
  SvFramer *framer = g_object_get_data(G_OBJECT(coder), FRAMER);
  if (framer)
    sv_framer_set_rate(framer, has_rates(codec) ? settings->bitrate : codec->most,
                       has_rates(codec) && settings->rate != SV_CODER_FIXED);
  if (!has_rates(codec))
    return;
  g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(coder), ENCODER);
  g_autoptr(GstElement) control = gst_bin_get_by_name(GST_BIN(coder), RATE_CONTROL);
  int floor = least_bitrate(codec, settings);
  int most = CLAMP(settings->bitrate, floor, most_bitrate(codec, settings));
  int least = settings->rate == SV_CODER_FIXED ? most : MIN(MAX(floor, 6000), most);
  /* Even a fixed rate needs ratecontrol, for the loss that sizes Opus's FEC. */
  g_object_set(control, "min-bitrate", least, "max-bitrate", most, "set-loss-percentage", TRUE,
               NULL);
  gst_util_set_object_arg(G_OBJECT(control), "mode",
                          settings->rate == SV_CODER_BOAT ? "boat" : "adaptive");
  g_object_set(encoder, "bitrate", most, NULL);
}

guint sv_coder_bitrate(GstElement *coder) {
  const Codec *codec = g_object_get_data(G_OBJECT(coder), CODEC);
  g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(coder), ENCODER);
  int bitrate = codec->most;
  if (has_rates(codec))
    g_object_get(encoder, "bitrate", &bitrate, NULL);
  return bitrate;
}
