/* When a call is over. A hang-up at either end finishes both directions, except that a recording
 * is played out for as long as the other end stays to hear it. */
#pragma once

#include <gst/gst.h>

typedef struct {
  GstElement *call, *channel;
  GstPad *input;

  GMutex lock;
  GCond changed;
  gboolean persistent, linked, peer_gone;
  gboolean hung_up, peer_hung_up;
  gboolean plays_recording, peer_plays_recording;
  gboolean over; /* also read atomically, without the lock */
} SvHangUp;

/* Watches the channel's signals and the cipher elements' pads. `input` is the call's own sink pad.
 */
void sv_hang_up_init(SvHangUp *self, GstElement *call, GstPad *input);
void sv_hang_up_watch(SvHangUp *self, GstElement *seal, GstElement *channel, GstElement *open);
void sv_hang_up_clear(SvHangUp *self);

void sv_hang_up_start(SvHangUp *self);
/* The application's EOS. */
void sv_hang_up_now(SvHangUp *self);
gboolean sv_hang_up_is_over(SvHangUp *self);
