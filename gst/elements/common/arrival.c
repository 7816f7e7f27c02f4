#include "elements/common/arrival.h"

typedef struct {
  GstMeta parent;
  SvArrival arrival;
} ArrivalMeta;

static gboolean init(GstMeta *meta, gpointer params G_GNUC_UNUSED,
                     GstBuffer *buffer G_GNUC_UNUSED) {
  ((ArrivalMeta *)meta)->arrival = (SvArrival){0};
  return TRUE;
}

static gboolean copy(GstBuffer *to, GstMeta *meta, GstBuffer *from G_GNUC_UNUSED, GQuark type,
                     gpointer data) {
  if (GST_META_TRANSFORM_IS_COPY(type) && !((GstMetaTransformCopy *)data)->region)
    sv_buffer_set_arrival(to, ((ArrivalMeta *)meta)->arrival);
  return TRUE;
}

static const GstMetaInfo *info(void) {
  static const GstMetaInfo *registered;
  /* Its tag keeps depayloaders and decoders from passing it on. */
  static const char *tags[] = {"packet", NULL};
  if (g_once_init_enter(&registered))
    g_once_init_leave(&registered,
                      gst_meta_register(gst_meta_api_type_register("SvArrivalMetaAPI", tags),
                                        "SvArrivalMeta", sizeof(ArrivalMeta), init, NULL, copy));
  return registered;
}

void sv_buffer_set_arrival(GstBuffer *buffer, SvArrival arrival) {
  GstMeta *meta = gst_buffer_get_meta(buffer, info()->api);
  ((ArrivalMeta *)(meta ? meta : gst_buffer_add_meta(buffer, info(), NULL)))->arrival = arrival;
}

SvArrival sv_buffer_get_arrival(GstBuffer *buffer) {
  const ArrivalMeta *meta = (ArrivalMeta *)gst_buffer_get_meta(buffer, info()->api);
  return meta ? meta->arrival : (SvArrival){0};
}
