#include "elements/channel/metas.h"

static const GstMetaInfo *sealed_info(void);
static const GstMetaInfo *opened_info(void);

/* Both speak of these very bytes, so only a whole copy keeps them. */
static gboolean is_whole_copy(GQuark type, const GstMetaTransformCopy *copy) {
  return GST_META_TRANSFORM_IS_COPY(type) && !copy->region;
}

static gboolean init_sealed(GstMeta *meta G_GNUC_UNUSED, gpointer params G_GNUC_UNUSED,
                            GstBuffer *buffer G_GNUC_UNUSED) {
  return TRUE;
}

static gboolean copy_sealed(GstBuffer *to, GstMeta *meta, GstBuffer *from G_GNUC_UNUSED,
                            GQuark type, gpointer data) {
  const SvSealedMeta *sealed = (SvSealedMeta *)meta;
  if (is_whole_copy(type, data))
    sv_buffer_add_sealed_meta(to, sealed->seats, sealed->stream, sealed->size);
  return TRUE;
}

/* `params` is an SvOpenedMeta to copy. */
static gboolean init_opened(GstMeta *meta, gpointer params, GstBuffer *buffer G_GNUC_UNUSED) {
  SvOpenedMeta *self = (SvOpenedMeta *)meta;
  const SvOpenedMeta *model = params;
  *self = (SvOpenedMeta){*meta, model->seats, model->stream, model->opened,
                         gst_memory_ref(model->plain)};
  g_atomic_rc_box_acquire(self->opened.format);
  return TRUE;
}

static void free_opened(GstMeta *meta, GstBuffer *buffer G_GNUC_UNUSED) {
  sv_format_set(&((SvOpenedMeta *)meta)->opened.format, NULL);
  gst_memory_unref(((SvOpenedMeta *)meta)->plain);
}

static gboolean copy_opened(GstBuffer *to, GstMeta *meta, GstBuffer *from G_GNUC_UNUSED,
                            GQuark type, gpointer data) {
  return !is_whole_copy(type, data) || gst_buffer_add_meta(to, opened_info(), meta);
}

static GType register_api(const char *name) {
  return gst_meta_api_type_register(name, (const char *[]){NULL});
}

static const GstMetaInfo *sealed_info(void) {
  static const GstMetaInfo *info;
  if (g_once_init_enter(&info))
    g_once_init_leave(&info,
                      gst_meta_register(register_api("SvSealedMetaAPI"), "SvSealedMeta",
                                        sizeof(SvSealedMeta), init_sealed, NULL, copy_sealed));
  return info;
}

static const GstMetaInfo *opened_info(void) {
  static const GstMetaInfo *info;
  if (g_once_init_enter(&info))
    g_once_init_leave(&info, gst_meta_register(register_api("SvOpenedMetaAPI"), "SvOpenedMeta",
                                               sizeof(SvOpenedMeta), init_opened, free_opened,
                                               copy_opened));
  return info;
}

void sv_buffer_add_sealed_meta(GstBuffer *buffer, const SvSeats *seats, int stream, gsize size) {
  SvSealedMeta *meta = sv_buffer_get_sealed_meta(buffer);
  if (!meta)
    meta = (SvSealedMeta *)gst_buffer_add_meta(buffer, sealed_info(), NULL);
  *meta = (SvSealedMeta){meta->parent, seats, stream, size};
}

SvSealedMeta *sv_buffer_get_sealed_meta(GstBuffer *buffer) {
  return (SvSealedMeta *)gst_buffer_get_meta(buffer, sealed_info()->api);
}

GstBuffer *sv_opened_buffer_new(const SvSeats *seats, const SvEvent *event) {
  const SvPacket *plain = &event->packet.plain;
  void *bytes = g_memdup2(plain->data, MAX(plain->size, 1));
  g_autoptr(GstMemory) memory =
      gst_memory_new_wrapped(0, bytes, MAX(plain->size, 1), 0, plain->size, bytes, g_free);
  GstBuffer *buffer = gst_buffer_new_memdup(event->data, event->size);
  gst_buffer_add_meta(buffer, opened_info(),
                      &(SvOpenedMeta){.seats = seats,
                                      .stream = event->stream,
                                      .opened = event->packet.opened,
                                      .plain = memory});
  return buffer;
}

SvOpenedMeta *sv_buffer_get_opened_meta(GstBuffer *buffer) {
  return (SvOpenedMeta *)gst_buffer_get_meta(buffer, opened_info()->api);
}
