/* Records calls to WAV files, on a thread of its own, and leaves out the time between them. A name
 * with a date pattern, such as %F-%H%M%S.wav, gives a file for each call. */
#pragma once

#include <gst/gst.h>

#define SV_RECORDING_RATE 48000
#define SV_MAX_RECORDING_BACKLOG (16 << 20) /* bytes that wait for a stalled disk or pipe */

typedef struct SvRecorder SvRecorder;

typedef enum {
  SV_RECORD_MONO,
  SV_RECORD_STEREO,
  SV_RECORD_BOTH, /* the peer on the left, and this end on the right */
} SvRecorderLayout;

typedef struct {
  char *name;
  gboolean overwrite;
  SvRecorderLayout layout;
  GstClockTime tail; /* for how long playout may still hold speech after the peer has left */
} SvRecorderSettings;

/* NULL, after a complaint, if the file may not be written. It touches no file yet. */
SvRecorder *sv_recorder_new(const SvRecorderSettings *settings);

/* Once nothing else can keep the program from running. Makes the file, unless it is one for each
 * call or would replace another. */
void sv_recorder_start(SvRecorder *recorder);

/* These may be called from any thread. Samples are S16 at SV_RECORDING_RATE. */
void sv_recorder_follow_call(SvRecorder *recorder, gboolean in_call, gboolean is_new);
void sv_recorder_hear(SvRecorder *recorder, const gint16 *stereo, gsize frames);
/* In one channel. NULL samples are silence. */
void sv_recorder_say(SvRecorder *recorder, const gint16 *samples, gsize count);

/* Whether sound has been lost, of which it has complained. */
gboolean sv_recorder_has_failed(SvRecorder *recorder);

/* Finishes the file, waiting until `deadline` at most, and frees the recorder. FALSE as above. */
gboolean sv_recorder_finish(SvRecorder *recorder, gint64 deadline);
