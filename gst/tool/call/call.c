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
  const GOptionEntry own[] = {SV_SOUND_OPTIONS(&phone.sound_options),
                              {"push-to-talk", 0, 0, G_OPTION_ARG_NONE, &phone.push_to_talk,
                               "Start muted; the space bar opens the microphone", NULL},
                              {"timeout", 0, 0, G_OPTION_ARG_INT, &phone.timeout,
                               "Exit with code 3 after this long without a peer (default: never)",
                               "SECONDS"},
                              SV_SERVICE_OPTIONS(&phone.service_options),
                              {0}};
  g_autoptr(SvElementOptions) options = sv_element_options_new("securecall", NULL, own);
  SvExit exit = SV_EXIT_USAGE;
  if (sv_command_parse(&sv_call_command, sv_element_options_entries(options), &argc, &argv, 0, 1) &&
      sv_element_options_take_peer(options, argv[1]))
    exit = place_call(&phone, options);
  sv_sound_options_clear(&phone.sound_options);
  sv_service_options_clear(&phone.service_options);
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
