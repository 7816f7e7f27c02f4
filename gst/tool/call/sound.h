/* Where a call's sound comes from and goes to: devices, files, or a user's own elements. */
#pragma once

#include "tool/call/player.h"
#include "tool/sound/device.h"
#include "tool/sound/recorder.h"

#define SV_USUAL_BUFFER_MS 40

typedef struct {
  char *play, *record, *record_both; /* files */
  char *input, *output;              /* devices */
  char *source, *sink;               /* in the syntax of gst-launch */
  gboolean no_echo_cancel, overwrite;
  int buffer_ms;
} SvSoundOptions;

/* Each part is NULL unless it is in use. */
typedef struct {
  GstElement *call;
  SvDevice *microphone, *loudspeaker;
  SvPlayer *player;
  SvRecorder *recorder;
  gboolean is_heard; /* by a loudspeaker or a sink, and not only by the recorder */
  int blocks;        /* atomic: how many the call has put out */
} SvSound;

/* Adds the parts to `pipeline` and links them to `call`. After a failure it has complained. */
gboolean sv_sound_attach(SvSound *sound, const SvSoundOptions *options, GstBin *pipeline,
                         GstElement *call);

/* Once the pipeline plays, and before it stops. */
void sv_sound_start(SvSound *sound);
void sv_sound_stop(SvSound *sound);

/* Once it has stopped. FALSE if a recording is not whole. */
gboolean sv_sound_finish(SvSound *sound, gint64 deadline);
