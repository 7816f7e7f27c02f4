/* Between the files of the base class. */
#pragma once

#include "elements/playout/base.h"

#define SV_PLAYOUT_CLASS(self) ((SvPlayoutBaseClass *)G_OBJECT_GET_CLASS(self))

typedef struct {
  GstEvent *event;
  int64_t after; /* the sequence of the newest packet when it came */
} SvHeldEvent;

/* input.c */
GstFlowReturn sv_playout_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);
gboolean sv_playout_take_caps(SvPlayoutBase *self, GstEvent *event);
void sv_held_event_free(gpointer data);
/* These two need the lock. */
void sv_playout_take_event(SvPlayoutBase *self, GstEvent *event);
void sv_playout_flush_events(SvPlayoutBase *self);

/* output.c */
void sv_playout_run(gpointer data);
SvTime sv_playout_running_time(SvPlayoutBase *self); /* negative without a clock */
void sv_playout_wake(SvPlayoutBase *self);           /* needs the lock */

/* story.c. Logs what the player has decided since the last call. It needs the lock. */
void sv_playout_tell_story(SvPlayoutBase *self);

/* properties.c */
void sv_playout_install_properties(GObjectClass *class);
/* Posts an error if they contradict each other. */
gboolean sv_playout_check_settings(SvPlayoutBase *self);
