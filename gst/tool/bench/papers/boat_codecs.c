/* The BoAT paper's Tables 4 and 6 to 9, for every codec of securecall. */
#include <gst/rtp/rtp.h>

#include "elements/call/coder.h"
#include "tool/bench/speech.h"
#include "tool/bench/stage.h"
#include "tool/bench/table.h"
#include "tool/command.h"
#include "tool/probe/summary.h"

enum { ROUNDS = 9, FRAME_MS = 20 };

typedef struct {
  const char *name;
  int bitrate; /* 0 for the default */
  double paper_bytes, paper_relative, paper_encode_ms, paper_decode_ms;
} Codec;

/* ADPCM comes first, as the unit of Table 4. Its times and GSM's are Speak Freely's. */
static const Codec papers_codecs[] = {
    {"dvi4", 0, 4000, 1, 3.58, 3.67},           {"gsm", 0, 1650, 39, 114.1, 32.2},
    {"lpc10", 0, 346, 53, 172, 80.8},           {"wavelet", 5600, 700, 9, 105.5, 143.7},
    {"wavelet", 64000, 8000, NAN, 31.03, 36.1},
};

/* For a second of speech. */
typedef struct {
  double bytes, encode_ms, decode_ms;
} Cost;

static GstElementFactory *best_factory(GstElementFactoryListType type, const GstCaps *input) {
  GList *all = gst_element_factory_list_get_elements(type, GST_RANK_MARGINAL);
  GList *fit = g_list_sort(gst_element_factory_list_filter(all, input, GST_PAD_SINK, FALSE),
                           gst_plugin_feature_rank_compare_func);
  GstElementFactory *best = fit ? gst_object_ref(fit->data) : NULL;
  gst_plugin_feature_list_free(fit);
  gst_plugin_feature_list_free(all);
  return best;
}

/* Through the element that decodebin would choose, if one is installed. */
static SvStream through_best(const SvStream *input, GstElementFactoryListType type) {
  g_autoptr(GstElementFactory) factory = input->caps ? best_factory(type, input->caps) : NULL;
  return sv_stream_through(input, factory ? gst_element_factory_create(factory, NULL) : NULL);
}

static double payload_bytes(const SvStream *packets) {
  double bytes = 0;
  for (guint i = 0; i < packets->buffers->len; i++)
    bytes += gst_rtp_buffer_calc_payload_len(gst_buffer_get_size(packets->buffers->pdata[i]), 0, 0);
  return packets->caps ? bytes : NAN;
}

/* At the rate nearest to the speech's that the coder takes. */
static SvStream input_for(GstElement *coder, const SvStream *speech) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(coder, "sink");
  g_autoptr(GstCaps) caps = gst_caps_make_writable(gst_pad_query_caps(pad, NULL));
  int rate = SV_SPEECH_RATE;
  if (!gst_caps_is_empty(caps)) {
    gst_structure_fixate_field_nearest_int(gst_caps_get_structure(caps, 0), "rate", rate);
    gst_structure_get_int(gst_caps_get_structure(caps, 0), "rate", &rate);
  }
  g_autofree char *line =
      g_strdup_printf("audioresample ! capsfilter caps=audio/x-raw,rate=%d", rate);
  return sv_stream_through(speech, sv_stage_new(line));
}

static Cost measure(const SvBench *bench, const SvCoderSettings *settings) {
  g_auto(SvStream) speech = sv_stream_of_speech(bench->speech, FRAME_MS);
  double seconds = speech.buffers->len * FRAME_MS / 1000.0, bytes = NAN;
  double encode_ms[ROUNDS], decode_ms[ROUNDS];
  int rounds = 0;
  for (GstElement *coder;
       rounds < (bench->quick ? 1 : ROUNDS) && (coder = sv_coder_new(settings, NULL)); rounds++) {
    g_auto(SvStream) input = input_for(coder, &speech);
    g_auto(SvStream) packets = sv_stream_through(&input, coder);
    g_auto(SvStream) frames = through_best(&packets, GST_ELEMENT_FACTORY_TYPE_DEPAYLOADER);
    g_auto(SvStream) audio = through_best(&frames, GST_ELEMENT_FACTORY_TYPE_DECODER);
    bytes = payload_bytes(&packets) / seconds;
    encode_ms[rounds] = packets.ns / 1e6 / seconds;
    decode_ms[rounds] = (frames.ns + audio.ns) / 1e6 / seconds;
  }
  return (Cost){bytes, sv_median(encode_ms, rounds), sv_median(decode_ms, rounds)};
}

static void add_row(const SvBench *bench, SvTable *table, const Codec *codec, int id,
                    double *unit_ms) {
  SvCoderSettings settings = sv_coder_settings_complete(SV_CODER_DEFAULTS);
  settings.codec = id;
  settings.rate = SV_CODER_FIXED;
  settings.bitrate = codec->bitrate ? codec->bitrate : settings.bitrate;
  Cost cost = measure(bench, &settings);
  if (isnan(cost.decode_ms))
    sv_complain("%s has no %s here.", codec->name, isnan(cost.encode_ms) ? "encoder" : "decoder");
  if (codec == papers_codecs)
    *unit_ms = cost.encode_ms;
  sv_table_row(table, "%s|%g|%.0f|%g|%.2f|%g|%.2f|%g|%.1f", codec->name, codec->paper_bytes,
               cost.bytes, codec->paper_encode_ms, cost.encode_ms, codec->paper_decode_ms,
               cost.decode_ms, codec->paper_relative, cost.encode_ms / *unit_ms);
}

static gboolean is_in_paper(const char *name) {
  for (gsize i = 0; i < G_N_ELEMENTS(papers_codecs); i++)
    if (g_str_equal(name, papers_codecs[i].name))
      return TRUE;
  return FALSE;
}

void sv_boat_codecs(SvBench *bench) {
  g_autoptr(GEnumClass) codecs = g_type_class_ref(sv_coder_codec_type());
  double unit_ms = NAN;
  SvTable *table =
      sv_table_new("boat-codecs", "BoAT, Tables 4 and 6 to 9: a second of speech, to RTP and back",
                   "Codec|Paper: bytes|Bytes|Paper: encode, ms|Encode, ms|Paper: decode, ms|"
                   "Decode, ms|Paper: against ADPCM|Against ADPCM");
  for (gsize i = 0; i < G_N_ELEMENTS(papers_codecs); i++)
    add_row(bench, table, &papers_codecs[i],
            g_enum_get_value_by_nick(codecs, papers_codecs[i].name)->value, &unit_ms);
  for (const GEnumValue *codec = codecs->values; codec->value_nick; codec++)
    if (!is_in_paper(codec->value_nick))
      add_row(bench, table, &(Codec){codec->value_nick, 0, NAN, NAN, NAN, NAN}, codec->value,
              &unit_ms);
  sv_table_finish(table, bench);
}
