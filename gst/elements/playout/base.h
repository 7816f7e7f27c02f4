/* What adaptiveplayout and voiceplayout share: the pads, the properties, one thread that sleeps on
 * the pipeline's clock, and events kept in order with the packets. All times are running times. */
#pragma once

#include <gst/gst.h>

#include "playout/intake.h"

#define SV_TYPE_PLAYOUT_BASE (sv_playout_base_get_type())
GType sv_playout_base_get_type(void);

typedef struct {
  GstElement parent;
  GstPad *sinkpad, *srcpad;

  GMutex lock; /* guards what follows, and the subclass's player */
  GCond changed;
  SvIntake *intake;
  SvPlayoutSettings settings;
  GstSegment segment;
  GQueue events;
  gboolean flushing, playing, eos_pending, finished;
  GstFlowReturn flow;
  GstClockID alarm; /* the thread's, while it sleeps */
  SvTime alarm_time;
  SvPlayoutStats told; /* as of the last line in the debug log */
  gboolean warned_of_type;
} SvPlayoutBase;

/* The functions are called with the lock held. */
typedef struct {
  GstElementClass parent;
  GstClockTime latency;
  GstDebugCategory *category;
  /* Whether the output is a stream of its own, with its own stream-start and caps. */
  gboolean makes_stream;
  /* Drops all that is held and returns the intake of a fresh player. The thread is at rest. */
  SvIntake *(*reset)(SvPlayoutBase *base);
  void (*take)(SvPlayoutBase *base, GstBuffer *buffer, SvArrival arrival);
  /* When `step` is next due, or SV_NEVER. */
  SvTime (*deadline)(SvPlayoutBase *base);
  void (*step)(SvPlayoutBase *base, SvTime now);
  gboolean (*is_empty)(SvPlayoutBase *base);
  /* Optional: sees each event from upstream just before it goes on. */
  void (*passing)(SvPlayoutBase *base, GstEvent *event);
  /* Optional: adds fields of its own to `stats`. */
  void (*add_stats)(SvPlayoutBase *base, GstStructure *stats);
} SvPlayoutBaseClass;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvPlayoutBase, gst_object_unref)

/* For `step`. They let go of the lock while they push. */
void sv_playout_base_push(SvPlayoutBase *base, GstBuffer *buffer);
void sv_playout_base_push_event(SvPlayoutBase *base, GstEvent *event);
/* Pushes the events that came before the packet with this sequence. */
void sv_playout_base_push_events_before(SvPlayoutBase *base, int64_t sequence);

/* The segment of both elements' output, in which a timestamp is a running time. */
GstEvent *sv_running_time_segment_new(void);
