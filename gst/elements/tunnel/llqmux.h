/* The state that llqmux.c (properties, states), llqmux-input.c and llqmux-output.c share. */
#pragma once

#include "elements/tunnel/llq-caps.h"
#include "elements/tunnel/stages.h"
#include "tunnel/llq.h"

GST_DEBUG_CATEGORY_EXTERN(sv_llq_mux_debug);
#define GST_CAT_DEFAULT sv_llq_mux_debug

typedef struct {
  GstPad *pad;
  GstCaps *caps;
  GstSegment segment;
  GstClockID wait;
  gboolean flushing, ended;
} SvLlqInput;

struct _GstLlqMux {
  GstElement parent;
  GstPad *source;

  GMutex lock; /* over the rest; taken before the object lock */
  GCond changed;
  SvLlq llq; /* of GstSamples, so that each packet keeps its caps */
  SvLlqInput inputs[SV_LLQ_LANES];
  GstClock *clock; /* NULL unless PLAYING */
  GstClockID wait;
  gboolean awaits_tally; /* that wait is for a tally alone, so new input cuts it short */
  GstFlowReturn flow;    /* from downstream, for upstream */
  gboolean stopping, started, ended, warned;
  GstCaps *announced[SV_LLQ_LANES];
  SvLlqTransfer transfer; /* from the first bulk packet on */
  gboolean transfer_announced, transfer_failed;
};

gboolean sv_llq_mux_sink_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean sv_llq_mux_sink_query(GstPad *pad, GstObject *parent, GstQuery *query);
GstFlowReturn sv_llq_mux_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);

gboolean sv_llq_mux_source_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean sv_llq_mux_source_query(GstPad *pad, GstObject *parent, GstQuery *query);
gboolean sv_llq_mux_activate_source(GstPad *pad, GstObject *parent, GstPadMode mode,
                                    gboolean active);

/* These need the lock. The first lets it go until `time`, or until the second is called. */
void sv_llq_mux_sleep(GstLlqMux *self, GstClockID *wait, GstClockTime time);
void sv_llq_mux_wake_all(GstLlqMux *self);
