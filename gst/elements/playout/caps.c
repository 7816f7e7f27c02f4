#include "elements/playout/caps.h"

#include "core/limits.h"

enum { LONGEST_NAME_SHOWN = 32 };

/* SDP's fields come as strings or as numbers. 0 if it is absent. */
static guint number_of(const GstStructure *structure, const char *field) {
  const char *text = gst_structure_get_string(structure, field);
  guint64 parsed;
  int number;
  if (text)
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &parsed, NULL) ? parsed : 0;
  return gst_structure_get_int(structure, field, &number) ? MAX(number, 0) : 0;
}

char *sv_decoder_names(void) {
  GString *names = g_string_new(NULL);
  for (const SvDecoder *const *decoder = sv_decoders; *decoder; decoder++)
    if (!(*decoder)->missing)
      g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*decoder)->name);
  return g_string_free(names, FALSE);
}

static char *describe_unknown_codec(const char *name) {
  /* The peer chose the name. */
  g_autofree char *shown = g_strcanon(g_strndup(name, LONGEST_NAME_SHOWN),
                                      G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._", '?');
  g_autofree char *names = sv_decoder_names();
  return g_strdup_printf("voiceplayout cannot decode %s. It knows %s. For other codecs use "
                         "adaptiveplayout, a depayloader and a decoder.",
                         shown, names);
}

static guint channels_of(const GstStructure *structure, const SvDecoder *decoder) {
  /* Opus always announces two channels, and its packets tell the truth. */
  if (decoder->is_stereo)
    return number_of(structure, "sprop-stereo") ? 2 : 1;
  guint channels = number_of(structure, "encoding-params");
  return channels ? channels : number_of(structure, "channels");
}

char *sv_caps_parse(const GstCaps *caps, gboolean needs_decoder, SvAudioFormat *format,
                    int *payload_type) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  const char *name = gst_structure_get_string(structure, "encoding-name");
  guint clock_rate = number_of(structure, "clock-rate");
  if (!gst_structure_get_int(structure, "payload", payload_type))
    *payload_type = -1;
  if (clock_rate > SV_MAX_CLOCK_RATE)
    return g_strdup_printf("The stream's clock-rate is %u Hz, and playout takes at most %d.",
                           clock_rate, SV_MAX_CLOCK_RATE);

  *format = (SvAudioFormat){.clock_rate = clock_rate};
  const SvDecoder *decoder = name ? sv_decoder_find(name) : NULL;
  if (!name && *payload_type >= 0 && *payload_type < SV_FIRST_DYNAMIC_PAYLOAD_TYPE)
    sv_audio_format_of_payload_type(format, *payload_type);
  else if (decoder)
    sv_audio_format_init(format, decoder, clock_rate, channels_of(structure, decoder));

  if (name && !decoder && !needs_decoder && clock_rate == 0)
    return g_strdup("The stream's caps have no clock-rate. Add it to them.");
  if (!needs_decoder)
    return NULL;
  if (name && !decoder)
    return describe_unknown_codec(name);
  if (decoder && !format->decoder)
    return g_strdup_printf("voiceplayout cannot decode %s with %u channels at %u Hz.",
                           decoder->name, MAX(channels_of(structure, decoder), 1), clock_rate);
  if (format->decoder && format->decoder->missing)
    return g_strdup_printf("This build cannot decode %s. Install %s and build again.",
                           format->decoder->name, format->decoder->missing);
  /* With no name and no static type, the payload types will have to speak for themselves. */
  if (!format->decoder)
    format->clock_rate = 0;
  return NULL;
}

gboolean sv_caps_ask_for_music(const GstCaps *caps) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  return g_strcmp0(gst_structure_get_string(structure, SV_PROFILE_FIELD), "music") == 0;
}

GstCaps *sv_caps_of_format(const SvAudioFormat *format, int payload_type) {
  GstCaps *caps =
      gst_caps_new_simple("application/x-rtp", "media", G_TYPE_STRING, "audio", "encoding-name",
                          G_TYPE_STRING, format->decoder->name, "clock-rate", G_TYPE_INT,
                          (int)format->clock_rate, "payload", G_TYPE_INT, payload_type, NULL);
  if (format->decoder->stereo && !format->decoder->is_stereo)
    gst_caps_set_simple(caps, "channels", G_TYPE_INT, (int)format->channels, NULL);
  return caps;
}
