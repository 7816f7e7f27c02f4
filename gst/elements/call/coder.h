/* A bin that turns raw audio into RTP: an encoder, its payloader and, where the codec has a choice
 * of rates, ratecontrol. */
#pragma once

#include <gst/gst.h>

typedef enum { SV_CODER_ADAPTIVE, SV_CODER_BOAT, SV_CODER_FIXED } SvCoderRate;
typedef enum { SV_CODER_VOICE, SV_CODER_MUSIC } SvCoderProfile;

typedef struct {
  int codec;                 /* a value of sv_coder_codec_type() */
  int frame_size;            /* in ms, with 2 for 2.5 as on opusenc */
  gboolean keeps_frame_size; /* the user has chosen it */
  SvCoderRate rate;
  SvCoderProfile profile;
  int bitrate;    /* 0 for the profile's */
  guint channels; /* likewise */
  guint input_channel;
} SvCoderSettings;

#define SV_CODER_DEFAULTS ((SvCoderSettings){.frame_size = 20})

/* Fills in what is left to the profile. The functions below need that done. */
SvCoderSettings sv_coder_settings_complete(SvCoderSettings settings);

GType sv_coder_codec_type(void);

/* Returns a floating reference, or NULL with a sentence for the user. */
GstElement *sv_coder_new(const SvCoderSettings *settings, GError **error);

/* Follows a change of `bitrate` or `rate` in mid-call. */
void sv_coder_set_rate(GstElement *coder, const SvCoderSettings *settings);

/* What the codec makes now, in bit/s. */
guint sv_coder_bitrate(GstElement *coder);

/* A sentence that says what to install. */
void sv_set_missing_element(GError **error, const char *factory);
