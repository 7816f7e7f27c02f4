/* What every sealer and opener shares: two pads, the cipher's properties, and a seat at a channel
 * from PAUSED on. */
#pragma once

#include "elements/channel/channel.h"

#define SV_TYPE_CIPHER_ELEMENT (sv_cipher_element_get_type())
#define SV_CIPHER_ELEMENT_GET_CLASS(object) ((SvCipherElementClass *)G_OBJECT_GET_CLASS(object))

typedef struct {
  GstElement parent;
  GstPad *sink_pad, *source_pad;

  /* The properties, under the object lock. */
  char *channel_name;
  guint stream_setting;
  SvSuite suite_setting;
  gboolean pads, warned;

  /* From READY to PAUSED until the way back. `channel` changes under the object lock. */
  GstBoatChannel *channel;
  SvSeats *seats;
  SvStation *station;
  int stream;
  SvSuite suite;
} SvCipherElement;

typedef struct {
  GstElementClass parent;
  const SvCipher *cipher;
  /* With the station locked. Taking a seat fails if the stream has one of this kind. */
  gboolean (*take_seat)(SvCipherElement *element);
  void (*leave_seat)(SvCipherElement *element);
  const char *role;
  GstDebugCategory *debug; /* named as the element is */
  /* With the station locked, or else `seats` is NULL. */
  GstStructure *(*stats)(SvCipherElement *element, SvSeats *seats);
} SvCipherElementClass;

#define SV_CIPHER_LOG(element, level, ...)                                                         \
  GST_CAT_LEVEL_LOG(SV_CIPHER_ELEMENT_GET_CLASS(element)->debug, GST_LEVEL_##level,                \
                    (GObject *)(element), __VA_ARGS__)

GType sv_cipher_element_get_type(void);
GType sv_sealer_get_type(void);
GType sv_opener_get_type(void);

/* For the class of one row of the table. */
void sv_cipher_element_class_set_cipher(SvCipherElementClass *klass, const SvCipher *cipher,
                                        gboolean seals);

/* A reference to the channel, or NULL. For threads other than the streaming one. */
GstBoatChannel *sv_cipher_element_ref_channel(SvCipherElement *element);
