/* Where a call's sound comes from and goes to: devices, files, or a user's own elements. */
#pragma once

#include "tool/call/player.h"
#include "tool/sound/device.h"
#include "tool/sound/recorder.h"

#define SV_USUAL_BUFFER_MS 35

typedef struct {
  char *play, *record, *record_both; /* files */
  char *input, *output;              /* devices */
  char *source, *sink;               /* in the syntax of gst-launch */
  gboolean no_echo_cancel, overwrite, no_default_devices;
  int buffer_ms;
} SvSoundOptions;

/* For a command's table of options. */
/* clang-format off */
#define SV_SOUND_OPTIONS(options)                                                                  \
  {"input", 0, 0, G_OPTION_ARG_FILENAME, &(options)->input,                                        \
   "The microphone: a name from 'securevoice devices', or hw:1,0", "NAME"},                        \
  {"output", 0, 0, G_OPTION_ARG_FILENAME, &(options)->output, "The loudspeaker, likewise", "NAME"},\
  {"play", 0, 0, G_OPTION_ARG_FILENAME, &(options)->play,                                          \
   "Send this sound file, and end a call with it; opens no default device", "FILE"},               \
  {"record", 0, 0, G_OPTION_ARG_FILENAME, &(options)->record,                                      \
   "Write what is heard to this WAV file; opens no default device", "FILE"},                       \
  {"record-both", 0, 0, G_OPTION_ARG_FILENAME, &(options)->record_both,                            \
   "Write the peer to the left channel of this WAV file, and this end to the right", "FILE"},      \
  {"overwrite", 0, 0, G_OPTION_ARG_NONE, &(options)->overwrite,                                    \
   "Replace an earlier recording, instead of taking the next free name", NULL},                    \
  {"source", 0, 0, G_OPTION_ARG_FILENAME, &(options)->source,                                      \
   "Elements in place of the microphone, as for gst-launch", "ELEMENTS"},                          \
  {"sink", 0, 0, G_OPTION_ARG_FILENAME, &(options)->sink, "Elements in place of the loudspeaker",  \
   "ELEMENTS"},                                                                                    \
  {"buffer", 0, 0, G_OPTION_ARG_INT, &(options)->buffer_ms,                                        \
   "The sound devices' buffers, in ms (8 to 1000; default " G_STRINGIFY(SV_USUAL_BUFFER_MS) ")",   \
   "N"},                                                                                           \
  {"no-echo-cancel", 0, 0, G_OPTION_ARG_NONE, &(options)->no_echo_cancel,                          \
   "Leave the microphone's sound as it is, for headphones", NULL}
/* clang-format on */

void sv_sound_options_clear(SvSoundOptions *options);

/* Each part is NULL unless it is in use. */
typedef struct {
  GstElement *call;
  SvDevice *microphone, *loudspeaker;
  SvPlayer *player;
  SvRecorder *recorder;
  gboolean is_heard; /* by a loudspeaker or a sink, and not only by the recorder */
  int blocks;        /* atomic: how many the call has put out */
} SvSound;

/* Adds the parts to `pipeline` and links them to `call`, which is a securecall or a securehub.
 * After a failure it has complained. */
gboolean sv_sound_attach(SvSound *sound, const SvSoundOptions *options, GstBin *pipeline,
                         GstElement *call);

/* Once the pipeline plays, and before it stops. */
void sv_sound_start(SvSound *sound);
void sv_sound_stop(SvSound *sound);

void sv_stop_pipeline(GstElement *pipeline);

/* Once it has stopped. FALSE if a recording is not whole. */
gboolean sv_sound_finish(SvSound *sound, gint64 deadline);
