#include "tool/call/sound.h"

#include <gst/audio/audio.h>

#include "elements/call/coder.h"
#include "elements/call/fold.h"
#include "tool/command.h"
#include "tool/sound/canceller.h"
#include "tool/sound/timing.h"

/* What the recorder takes, and what the echo canceller and its probe agree on. */
#define FORMAT                                                                                     \
  "capsfilter caps=audio/x-raw,layout=interleaved,format=" GST_AUDIO_NE(S16) ",rate=48000,"        \
                                                                             "channels="
#define CONVERT "audioconvert ! audioresample"

typedef struct {
  GstBin *pipeline;
  GstElement *first, *last;
  gboolean failed;
} Chain;

void sv_sound_options_clear(SvSoundOptions *options) {
  char *texts[] = {options->play,   options->record, options->record_both, options->input,
                   options->output, options->source, options->sink};
  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
}

static gboolean has_setting(GstElement *call, const char *name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(call), name) != NULL;
}

/* Leaves `value` as it is for a setting that a hub does not have. */
static void get_setting(GstElement *call, const char *name, void *value) {
  if (has_setting(call, name))
    g_object_get(call, name, value, NULL);
}

static void append(Chain *chain, GstElement *next) {
  if (next && !GST_OBJECT_PARENT(next))
    gst_bin_add(chain->pipeline, next);
  if (next && !chain->failed && chain->last && !gst_element_link(chain->last, next)) {
    sv_complain("--source must end in raw audio, and --sink must begin with it.");
    next = NULL;
  }
  chain->failed |= !next;
  chain->first = chain->first ? chain->first : next;
  chain->last = next;
}

static void append_line(Chain *chain, const char *line) {
  g_autoptr(GError) error = NULL;
  GstElement *bin =
      gst_parse_bin_from_description_full(line, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!bin)
    sv_complain("cannot make '%s': %s.", line, error ? error->message : "it is empty");
  append(chain, bin);
}

static void watch_blocks(GstElement *element, const char *pad_name, GstPadProbeCallback see,
                         SvSound *sound) {
  g_autoptr(GstPad) pad = element ? gst_element_get_static_pad(element, pad_name) : NULL;
  if (pad)
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, see, sound, NULL);
}

static GstPadProbeReturn count_block(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info G_GNUC_UNUSED,
                                     gpointer sound) {
  g_atomic_int_inc(&((SvSound *)sound)->blocks);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn record(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  SvSound *sound = data;
  gboolean muted = FALSE;
  GstMapInfo map;
  if (!gst_buffer_map(info->data, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  const gint16 *samples = (const gint16 *)(gconstpointer)map.data;
  get_setting(sound->call, "mute", &muted);
  if (GST_PAD_IS_SRC(pad))
    sv_recorder_hear(sound->recorder, samples, map.size / sizeof *samples / 2);
  else
    sv_recorder_say(sound->recorder, muted ? NULL : samples, map.size / sizeof *samples);
  gst_buffer_unmap(info->data, &map);
  return GST_PAD_PROBE_OK;
}

typedef struct {
  gboolean has_input, has_output, cancels_echo, is_stereo;
  guint input_channel;
  SvCanceller canceller;
} Plan;

/* Files stand in for both devices, so that recording a caller never opens the microphone. Nor does
 * a broadcast open the device that it has no use for. */
static Plan make_plan(const SvSoundOptions *options, GstElement *call) {
  Plan plan = {0};
  gboolean broadcast = FALSE,
           defaults = !options->no_default_devices && !options->play && !options->record;
  g_autofree char *peer = NULL;
  guint channels = 1;
  SvCoderProfile profile = SV_CODER_VOICE;
  get_setting(call, "broadcast", &broadcast);
  get_setting(call, "peer", &peer);
  get_setting(call, "channels", &channels);
  get_setting(call, "profile", &profile);
  get_setting(call, "input-channel", &plan.input_channel);
  plan.is_stereo = channels == 2;
  plan.has_input = options->source || options->input || (defaults && (!broadcast || peer));
  plan.has_output = options->sink || options->output || (defaults && (!broadcast || !peer));
  plan.cancels_echo = plan.has_input && plan.has_output && !options->no_echo_cancel &&
                      !plan.is_stereo && profile != SV_CODER_MUSIC;
  if (plan.cancels_echo && !sv_canceller_make(&plan.canceller)) {
    sv_complain("warning: webrtcdsp is not installed, so echo is not cancelled. Use headphones.");
    plan.cancels_echo = FALSE;
  }
  return plan;
}

static void append_mono(Chain *chain, guint input_channel) {
  append(chain, sv_call_fold_new(input_channel));
  append_line(chain, "audioresample ! " FORMAT "1");
}

/* The branch is no sink to the pipeline, which so ends without it. */
static void tap_input(SvSound *sound, const Plan *plan, Chain *chain) {
  append(chain, gst_element_factory_make("tee", NULL));
  Chain branch = *chain;
  append(chain, sound->call);
  append_mono(&branch, plan->cancels_echo ? 0 : plan->input_channel);
  GstElement *end = gst_element_factory_make_full("fakesink", "async", FALSE, NULL);
  GST_OBJECT_FLAG_UNSET(end, GST_ELEMENT_FLAG_SINK);
  append(&branch, end);
  watch_blocks(end, "sink", record, sound);
  chain->failed |= branch.failed;
}

static gboolean attach_input(SvSound *sound, const SvSoundOptions *options, const Plan *plan,
                             GstBin *pipeline) {
  Chain chain = {.pipeline = pipeline};
  if (!plan->has_input && !options->play)
    return TRUE;
  if (options->source) {
    append_line(&chain, options->source);
  } else if (plan->has_input) {
    sound->microphone = sv_device_new(&(SvDeviceSettings){SV_MICROPHONE, options->input,
                                                          options->buffer_ms, plan->input_channel});
    append(&chain, GST_ELEMENT(sound->microphone));
  }
  if (plan->cancels_echo) {
    append_mono(&chain, plan->input_channel);
    if (plan->input_channel)
      g_object_set(sound->call, "input-channel", 0, NULL);
    append(&chain, plan->canceller.filter);
  }
  if (options->record_both)
    tap_input(sound, plan, &chain);
  else
    append(&chain, sound->call);
  return !chain.failed &&
         (!options->play || (sound->player = sv_player_new(options->play, pipeline, chain.first)));
}

static gboolean attach_output(SvSound *sound, const SvSoundOptions *options, const Plan *plan,
                              GstBin *pipeline) {
  Chain chain = {pipeline, sound->call, sound->call, FALSE};
  if (!options->sink || sound->recorder || plan->cancels_echo)
    append_line(&chain, FORMAT "2");
  if (sound->recorder)
    watch_blocks(chain.last, "src", record, sound);
  if (plan->cancels_echo)
    append(&chain, plan->canceller.probe);
  if (options->sink && chain.last != sound->call)
    append_line(&chain, CONVERT);
  if (options->sink) {
    append_line(&chain, options->sink);
  } else if (plan->has_output) {
    sound->loudspeaker =
        sv_device_new(&(SvDeviceSettings){SV_LOUDSPEAKER, options->output, options->buffer_ms, 0});
    append(&chain, GST_ELEMENT(sound->loudspeaker));
  } else {
    append_line(&chain, "fakesink async=false");
  }
  watch_blocks(sound->call, "src", count_block, sound);
  return !chain.failed;
}

gboolean sv_sound_attach(SvSound *sound, const SvSoundOptions *options, GstBin *pipeline,
                         GstElement *call) {
  Plan plan = make_plan(options, call);
  guint max_delay_ms = 0;
  get_setting(call, "max-delay", &max_delay_ms);
  SvRecorderSettings recording = {.name = options->record ? options->record : options->record_both,
                                  .overwrite = options->overwrite,
                                  .layout = options->record_both ? SV_RECORD_BOTH
                                            : plan.is_stereo     ? SV_RECORD_STEREO
                                                                 : SV_RECORD_MONO,
                                  .tail = max_delay_ms * GST_MSECOND};
  *sound = (SvSound){.call = call, .is_heard = plan.has_output};
  if (recording.name && !(sound->recorder = sv_recorder_new(&recording)))
    return FALSE;
  /* A user's own sink is left to offer a clock in the usual way. */
  g_autoptr(GstClock) clock = sv_steerable_clock_new();
  if (!options->sink && (plan.has_output || !options->source))
    gst_pipeline_use_clock(GST_PIPELINE(pipeline), clock);
  return attach_input(sound, options, &plan, pipeline) &&
         attach_output(sound, options, &plan, pipeline);
}

void sv_sound_start(SvSound *sound) {
  if (sound->recorder)
    sv_recorder_start(sound->recorder);
  if (sound->microphone)
    sv_device_start(sound->microphone);
  if (sound->loudspeaker)
    sv_device_start(sound->loudspeaker);
}

void sv_sound_stop(SvSound *sound) {
  if (sound->microphone)
    sv_device_stop(sound->microphone);
  if (sound->loudspeaker)
    sv_device_stop(sound->loudspeaker);
}

gboolean sv_sound_finish(SvSound *sound, gint64 deadline) {
  g_clear_pointer(&sound->player, sv_player_free);
  return !sound->recorder || sv_recorder_finish(g_steal_pointer(&sound->recorder), deadline);
}

static void stop_alone(const GValue *item, gpointer unused G_GNUC_UNUSED) {
  gst_element_set_locked_state(g_value_get_object(item), TRUE);
  gst_element_set_state(g_value_get_object(item), GST_STATE_NULL);
}

/* A pipeline takes its children through each state on its way down, so one that failed to start
 * would fail again, and keep the rest from stopping. */
void sv_stop_pipeline(GstElement *pipeline) {
  GstIterator *children = gst_bin_iterate_sorted(GST_BIN(pipeline));
  while (gst_iterator_foreach(children, stop_alone, NULL) == GST_ITERATOR_RESYNC)
    gst_iterator_resync(children);
  gst_iterator_free(children);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}
