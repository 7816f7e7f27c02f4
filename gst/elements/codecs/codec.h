/* The four elements of each codec in codecs/encoder.h are made from one of these rows. */
#pragma once

#include <gst/gst.h>

#include "codecs/encoder.h"

GST_DEBUG_CATEGORY_EXTERN(sv_codec_debug);
#define GST_CAT_DEFAULT sv_codec_debug

typedef struct {
  const SvEncoder *encoder;
  const char *type_name; /* the stem of the four GTypes' names */
  const char *title;
  const char *media_type;
  const char *rates;                /* in the syntax of caps */
  const char *static_payload_types; /* the same; NULL if RFC 3551 has none */
} SvCodec;

/* Each makes a new type for the row, which its class then has as `class_data`. */
GType sv_codec_enc_register_type(const char *name, const SvCodec *codec);
GType sv_codec_dec_register_type(const char *name, const SvCodec *codec);
GType sv_codec_pay_register_type(const char *name, const SvCodec *codec);
GType sv_codec_depay_register_type(const char *name, const SvCodec *codec);

typedef enum { SV_CODEC_RAW, SV_CODEC_CODED, SV_CODEC_RTP } SvCodecPad;

/* Sets the pad templates and the metadata. `role` follows the codec's title. */
void sv_codec_describe(const SvCodec *codec, GstElementClass *element_class, const char *role,
                       const char *classification, SvCodecPad sink, SvCodecPad source);

GstCaps *sv_codec_coded_caps(const SvCodec *codec, guint rate);
gboolean sv_codec_format_of_coded_caps(const SvCodec *codec, const GstCaps *caps,
                                       SvAudioFormat *format);

/* Posts an error if the build lacks the codec's library. */
gboolean sv_codec_check_built(const SvCodec *codec, GstElement *element);

/* GST_CLOCK_TIME_NONE if the payload is malformed. */
GstClockTime sv_codec_duration(const SvAudioFormat *format, GstBuffer *payload);
