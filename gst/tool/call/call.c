/* securevoice call: its options. */
#include "tool/call/mistakes.h"
#include "tool/call/phone.h"
#include "tool/options/element.h"

extern const SvCommand sv_call_command;

static SvExit place_call(SvPhone *phone, const SvElementOptions *options) {
  g_autoptr(GstElement) pipeline = phone->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
  phone->call = gst_element_factory_make("securecall", "call");
  gst_bin_add(GST_BIN(pipeline), phone->call);
  if (!sv_element_options_apply(options, phone->call) ||
      sv_complain_of_mistakes(&phone->sound_options, phone->call))
    return SV_EXIT_USAGE;
  if (phone->timeout < 0) {
    sv_complain("--timeout cannot be negative.");
    return SV_EXIT_USAGE;
  }
  if (phone->push_to_talk)
    g_object_set(phone->call, "mute", TRUE, NULL);
  SvExit exit =
      sv_sound_attach(&phone->sound, &phone->sound_options, GST_BIN(pipeline), phone->call)
          ? sv_phone_run(phone)
          : SV_EXIT_FAILED;
  sv_sound_finish(&phone->sound, G_MAXINT64);
  return exit;
}

static SvExit run(int argc, char **argv) {
  SvPhone phone = {.sound_options.buffer_ms = SV_USUAL_BUFFER_MS};
  SvSoundOptions *sound = &phone.sound_options;
  const GOptionEntry own[] = {
      {"input", 0, 0, G_OPTION_ARG_FILENAME, &sound->input,
       "The microphone: a name from 'securevoice devices', or hw:1,0", "NAME"},
      {"output", 0, 0, G_OPTION_ARG_FILENAME, &sound->output, "The loudspeaker, likewise", "NAME"},
      {"push-to-talk", 0, 0, G_OPTION_ARG_NONE, &phone.push_to_talk,
       "Start muted; the space bar opens the microphone", NULL},
      {"play", 0, 0, G_OPTION_ARG_FILENAME, &sound->play,
       "Send this sound file and hang up; no default device is opened", "FILE"},
      {"record", 0, 0, G_OPTION_ARG_FILENAME, &sound->record,
       "Write what the peer says to this WAV file; no default device is opened", "FILE"},
      {"record-both", 0, 0, G_OPTION_ARG_FILENAME, &sound->record_both,
       "Write the peer to the left channel of this WAV file, and this end to the right", "FILE"},
      {"overwrite", 0, 0, G_OPTION_ARG_NONE, &sound->overwrite,
       "Replace an earlier recording, instead of taking the next free name", NULL},
      {"source", 0, 0, G_OPTION_ARG_FILENAME, &sound->source,
       "Elements in place of the microphone, as for gst-launch", "ELEMENTS"},
      {"sink", 0, 0, G_OPTION_ARG_FILENAME, &sound->sink, "Elements in place of the loudspeaker",
       "ELEMENTS"},
      {"buffer", 0, 0, G_OPTION_ARG_INT, &sound->buffer_ms,
       "The sound devices' buffers, in ms (8 to 1000; default " G_STRINGIFY(SV_USUAL_BUFFER_MS) ")",
       "N"},
      {"no-echo-cancel", 0, 0, G_OPTION_ARG_NONE, &sound->no_echo_cancel,
       "Leave the microphone's sound as it is, for headphones", NULL},
      {"timeout", 0, 0, G_OPTION_ARG_INT, &phone.timeout,
       "Exit with code 3 after this long without a peer (default: never)", "SECONDS"},
      SV_SERVICE_OPTIONS(&phone.service_options),
      {0}};
  g_autoptr(SvElementOptions) options = sv_element_options_new("securecall", NULL, own);
  SvExit exit = SV_EXIT_USAGE;
  if (sv_command_parse(&sv_call_command, sv_element_options_entries(options), &argc, &argv, 0, 1) &&
      sv_element_options_take_peer(options, argv[1]))
    exit = place_call(&phone, options);
  for (const GOptionEntry *option = own; option->long_name; option++)
    if (option->arg == G_OPTION_ARG_FILENAME)
      g_free(*(char **)option->arg_data);
  return exit;
}

const SvCommand sv_call_command = {
    .name = "call",
    .arguments = "[HOST:PORT]",
    .summary = "Make or take a call, on the sound devices or on files",
    .example = "securevoice keygen call.key      (once; copy the file to the other machine)\n"
               "  securevoice call --port 5004 --key-file call.key\n"
               "  securevoice call studio:5004 --key-file call.key",
    .common = "port peer key-file spoken-code input output push-to-talk profile play record "
              "persistent json",
    .takes_config = TRUE,
    .run = run,
};
