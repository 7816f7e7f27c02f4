#include "elements/call/framer.h"

#include "elements/common/events.h"
#include "link/rate/law.h"

struct SvFramer {
  GstElement *encoder, *payloader;
  SvTime frame;
  int frames;
  gint bitrate, adapts; /* atomic */
};

static void set_frames(SvFramer *self, int frames) {
  gint64 duration = frames * self->frame;
  self->frames = frames;
  if (self->encoder)
    g_object_set(self->encoder, "frame-size", (int)(duration / SV_MS), NULL);
  g_object_set(self->payloader, "min-ptime", duration, "max-ptime", duration, NULL);
}

static GstPadProbeReturn on_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer data) {
  SvFramer *self = data;
  SvReport report;
  if (!sv_report_event_parse(GST_PAD_PROBE_INFO_EVENT(info), &report))
    return GST_PAD_PROBE_OK;
  SvFraming framing = {self->frame, sv_rate_defaults.overhead, g_atomic_int_get(&self->bitrate),
                       g_atomic_int_get(&self->adapts)};
  int frames = sv_frames_per_packet(framing, self->frames, report.room);
  if (frames != self->frames)
    set_frames(self, frames);
  /* The rate is to be chosen for the packets that are to come. */
  report.packet_rate = SV_SECOND / (double)(frames * self->frame);
  gst_event_unref(GST_PAD_PROBE_INFO_EVENT(info));
  GST_PAD_PROBE_INFO_DATA(info) = sv_report_event_new(&report);
  return GST_PAD_PROBE_OK;
}

SvFramer *sv_framer_attach(GstPad *source_pad, GstElement *encoder, GstElement *payloader,
                           SvTime frame) {
  SvFramer *self = g_new(SvFramer, 1);
  *self = (SvFramer){.encoder = encoder, .payloader = payloader, .frame = frame, .frames = 1};
  gst_pad_add_probe(source_pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, on_event, self, g_free);
  return self;
}

void sv_framer_set_rate(SvFramer *self, unsigned bitrate, gboolean adapts) {
  g_atomic_int_set(&self->bitrate, (gint)bitrate);
  g_atomic_int_set(&self->adapts, adapts);
}
