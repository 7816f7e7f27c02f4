#include "tool/call/player.h"

#include <errno.h>
#include <unistd.h>

#include "tool/command.h"

struct SvPlayer {
  const char *path;
  GstElement *file, *decoder, *next;

  GMutex lock;
  GstPad *pad; /* the decoder's, once it has found sound */
  gulong block;
  gboolean held, heard, read_all;
  GstClockTime offered, unheard; /* the call has taken all but the last block that was offered */
  GstClockTime last_block, held_since;
};

static void apply_hold(SvPlayer *self) {
  if (self->pad && self->held && !self->block)
    self->block = gst_pad_add_probe(self->pad,
                                    GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER |
                                        GST_PAD_PROBE_TYPE_BUFFER_LIST,
                                    NULL, NULL, NULL);
  if (!self->held && self->block) {
    gst_pad_remove_probe(self->pad, self->block);
    self->block = 0;
  }
}

/* The file is put off by as long as it was held, or it would hurry to catch up. */
void sv_player_hold(SvPlayer *self, gboolean held) {
  GstClockTime now = gst_element_get_current_running_time(self->next);
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  now = GST_CLOCK_TIME_IS_VALID(now) ? now : 0;
  if (held && !self->held)
    self->held_since = now;
  if (!held && self->held && self->pad)
    gst_pad_set_offset(self->pad,
                       gst_pad_get_offset(self->pad) + GST_CLOCK_DIFF(self->held_since, now));
  self->held = held;
  apply_hold(self);
}

void sv_player_set_heard(SvPlayer *self, gboolean heard) {
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  self->heard = heard;
}

static GstPadProbeReturn count(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  SvPlayer *self = data;
  gboolean was_taken = gst_pad_get_last_flow_return(pad) == GST_FLOW_OK;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  gboolean is_block = info->type & GST_PAD_PROBE_TYPE_BUFFER;
  if (!is_block && GST_EVENT_TYPE(info->data) != GST_EVENT_EOS)
    return GST_PAD_PROBE_OK;
  self->unheard += self->heard && was_taken ? 0 : self->last_block;
  self->last_block =
      is_block && GST_BUFFER_DURATION_IS_VALID(info->data) ? GST_BUFFER_DURATION(info->data) : 0;
  self->offered += self->last_block;
  self->read_all |= !is_block && was_taken;
  return GST_PAD_PROBE_OK;
}

static void on_decoded_pad(GstElement *decoder G_GNUC_UNUSED, GstPad *pad, gpointer data) {
  SvPlayer *self = data;
  g_autoptr(GstPad) sink = gst_element_get_static_pad(self->next, "sink");
  g_autoptr(GstCaps) caps = gst_pad_query_caps(pad, NULL);
  g_autoptr(GstCaps) audio = gst_caps_new_empty_simple("audio/x-raw");
  if (!gst_caps_can_intersect(caps, audio) || gst_pad_link(pad, sink) != GST_PAD_LINK_OK)
    return;
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, count,
                    self, NULL);
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
  self->pad = gst_object_ref(pad);
  apply_hold(self);
}

static void on_no_more_pads(GstElement *decoder, gpointer data) {
  if (!((SvPlayer *)data)->pad)
    GST_ELEMENT_ERROR(decoder, STREAM, WRONG_TYPE, ("It has no sound."), (NULL));
}

SvPlayer *sv_player_new(const char *path, GstBin *pipeline, GstElement *next) {
  if (access(path, R_OK) != 0 || g_file_test(path, G_FILE_TEST_IS_DIR)) {
    sv_complain("cannot use %s: %s.", path,
                access(path, R_OK) == 0 ? "it is a folder"
                : errno == ENOENT       ? "there is no such file"
                                        : g_strerror(errno));
    return NULL;
  }
  GstElement *decoder = gst_element_factory_make("decodebin", NULL);
  if (!decoder) {
    sv_complain("--play needs decodebin. Install GStreamer's base and good plugins.");
    return NULL;
  }
  SvPlayer *self = g_new(SvPlayer, 1);
  *self = (SvPlayer){path, gst_element_factory_make_full("filesrc", "location", path, NULL),
                     decoder, next, .heard = TRUE};
  g_mutex_init(&self->lock);
  gst_bin_add_many(pipeline, self->file, decoder, NULL);
  gst_element_link(self->file, decoder);
  g_signal_connect(decoder, "pad-added", G_CALLBACK(on_decoded_pad), self);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(on_no_more_pads), self);
  return self;
}

void sv_player_free(SvPlayer *self) {
  gst_clear_object(&self->pad);
  g_mutex_clear(&self->lock);
  g_free(self);
}

gboolean sv_player_owns(SvPlayer *self, GstObject *element) {
  return element == GST_OBJECT(self->file) ||
         gst_object_has_as_ancestor(element, GST_OBJECT(self->decoder));
}

void sv_player_report(SvPlayer *self) {
  gint64 length = 0;
  g_mutex_lock(&self->lock);
  GstPad *pad = self->pad;
  double sent = (double)(self->offered - self->last_block - self->unheard) / GST_SECOND;
  gboolean whole = self->read_all && self->unheard == 0;
  g_mutex_unlock(&self->lock);
  if (whole || !pad)
    return;
  if (gst_pad_query_duration(pad, GST_FORMAT_TIME, &length) && length > 0)
    sv_complain("only %.1f s of the %.1f s of %s were sent.", sent, (double)length / GST_SECOND,
                self->path);
  else
    sv_complain("only %.1f s of %s were sent, and not all of it.", sent, self->path);
}
