/* When a call's input is to be sent. A live source and a file keep their timestamps. Anything else
 * is read ahead into a queue and given new ones, and if it turns out to come in real time, what has
 * piled up there is dropped. */
#pragma once

#include <gst/audio/audio.h>

#include "codecs/input/flow.h"

typedef enum { SV_INPUT_UNKNOWN, SV_INPUT_LIVE, SV_INPUT_FILE, SV_INPUT_STREAM } SvInputKind;

typedef struct {
  GstElement *queue;

  GMutex lock; /* between the two sides of the queue */
  SvInputKind kind;
  SvFlow flow;
  GstAudioInfo arriving;
  gboolean leaks;

  /* The thread after the queue's. */
  GstClockTime next, next_stamp; /* where the output and the input's timestamps have got to */
  SvTime pushed_at, behind;      /* how much later than its time the next piece would leave */
  SvTime window_start, standing; /* the least backlog since then */
  gboolean dropping;
  GstClockTime resumed_at; /* the time of the first sound after the last pause */
  GstClockTime advance;    /* how much earlier than its time a packet is to leave */
} SvInputTiming;

void sv_input_timing_init(SvInputTiming *timing, GstElement *queue);
void sv_input_timing_clear(SvInputTiming *timing);
/* While nothing flows. */
void sv_input_timing_reset(SvInputTiming *timing);

typedef struct {
  GstClockTime stamp;    /* the running time that the source gave it, if any */
  SvTime duration, rest; /* `rest` follows it in the same buffer */
  gboolean jumps;        /* set if a pause lies before it */
} SvInputPiece;

/* Before the pieces of each buffer that has left the queue. */
void sv_input_timing_note_block(SvInputTiming *timing, GstClockTime stamp, SvTime duration);
/* The running time at which to send a piece that has left the queue, or none to drop it. */
GstClockTime sv_input_timing_place(SvInputTiming *timing, SvInputPiece *piece);
/* After that piece has been pushed. */
void sv_input_timing_pushed(SvInputTiming *timing, const SvInputPiece *piece);

/* Whether what feeds `pad` is not live, and has a known length. */
gboolean sv_is_fed_a_recording(GstPad *pad);
