#include "tool/replay/replay.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/output.h"
#include "elements/playout/caps.h"
#include "elements/playout/stats.h"
#include "tool/json.h"
#include "tool/replay/doubts.h"
#include "tool/replay/listing.h"

static SvCapture *open_capture(const SvReplayOptions *options) {
  const char *path = options->capture;
  g_autoptr(GError) error = NULL;
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    sv_complain("%s is not a plain file. Save the capture to one first.", path);
    return NULL;
  }
  FILE *file = fopen(path, "rbe");
  SvCapture *capture = file ? sv_capture_open(file, options->keys, &error) : NULL;
  if (!capture)
    sv_complain("cannot read %s: %s.", path, error ? error->message : g_strerror(errno));
  return capture;
}

static SvExit choose_streams(const SvReplayOptions *options, GPtrArray *streams, SvCapture *capture,
                             bool too_many) {
  if (streams->len == 0) {
    sv_explain_no_stream(options, sv_capture_notes(capture));
    return SV_EXIT_FAILED;
  }
  if (!options->has_ssrc)
    sv_streams_prefer_heard(streams);
  if (sv_streams_select(streams, options->has_ssrc ? &options->ssrc : NULL))
    return SV_EXIT_OK;
  sv_streams_print(streams, options->json);
  if (too_many)
    sv_complain("%s holds more than %d streams, the most that replay tells apart. Filter it first, "
                "with tshark or tcpdump.",
                options->capture, SV_MAX_CAPTURE_STREAMS);
  else if (options->has_ssrc)
    sv_complain("%s has no stream with SSRC 0x%08x.", options->capture, options->ssrc);
  else
    sv_complain("%s holds %u streams. Choose one with --ssrc.", options->capture, streams->len);
  return options->has_ssrc ? SV_EXIT_FAILED : SV_EXIT_USAGE;
}

static void print_stats(const SvPlayoutStats *stats, guint64 repaired, gboolean json) {
  static const char *const in_ms[] = {"delay",     "mean-delay", "target",    "jitter", "played",
                                      "concealed", "stretched",  "shortened", NULL};
  g_autoptr(GstStructure) fields = sv_playout_stats_to_structure(stats);
  gst_structure_set(fields, "repaired", G_TYPE_UINT64, repaired, NULL);
  if (json)
    sv_json_print(fields);
  for (int i = 0; !json && i < gst_structure_n_fields(fields); i++) {
    const char *name = gst_structure_nth_field_name(fields, i);
    const GValue *value = gst_structure_get_value(fields, name);
    g_autofree char *number =
        G_VALUE_HOLDS_DOUBLE(value)
            ? g_strdup_printf("%.2f", g_value_get_double(value))
            : g_strdup_printf("%" G_GUINT64_FORMAT, g_value_get_uint64(value));
    g_print("%-14s %10s%s\n", name, number,
            g_strv_contains(in_ms, name) ? " ms"
            : g_str_equal(name, "mos")   ? " (an estimate)"
                                         : "");
  }
}

static SvPlot *new_plot(const SvReplayOptions *options) {
  g_autofree char *name = g_filename_display_basename(options->capture);
  g_autofree char *title =
      g_strdup_printf("%s, algorithm=%s", name, options->settings.estimator->name);
  return sv_plot_new(title, "seconds", "ms above the path's least delay");
}

static SvExit write_outputs(const SvReplayOptions *options, const SvReplay *replay,
                            const SvReplaySurvey *survey) {
  g_autoptr(SvCapture) capture = open_capture(options);
  g_autoptr(SvPlot) plot = options->plot ? new_plot(options) : NULL;
  g_autoptr(GError) error = NULL;
  SvWav wav;
  if (!capture)
    return SV_EXIT_FAILED;
  int file = sv_output_open(options->wav, &sv_sound_output, SV_OUTPUT_REPLACE, &error);
  if (file < 0) {
    sv_complain("cannot write %s: %s.", options->wav, error->message);
    return SV_EXIT_FAILED;
  }
  sv_wav_start(&wav, file, survey->rate, survey->channels);
  SvPlayoutStats stats = sv_replay_play(replay, capture, &wav, plot);
  if (!sv_wav_close(&wav)) {
    sv_complain("cannot write %s: %s.", options->wav, g_strerror(wav.fault));
    return SV_EXIT_FAILED;
  }
  if (plot && !sv_plot_save(plot, options->plot, &error)) {
    sv_complain("%s.", error->message);
    return SV_EXIT_FAILED;
  }
  if (sv_capture_notes(capture)->damage)
    sv_complain("warning: %s is cut short or damaged (%s). It was played up to there.",
                options->capture, sv_capture_notes(capture)->damage);
  sv_warn_of_doubts(options, replay->streams, survey);
  print_stats(&stats, survey->repaired, options->json);
  return SV_EXIT_OK;
}

static bool find_logged_codec(const SvStream *stream, SvAudioFormat *codec) {
  g_autoptr(GstCaps) caps =
      stream->caps && stream->caps[0] ? gst_caps_from_string(stream->caps) : NULL;
  SvAudioFormat format = {0};
  int payload_type;
  g_autofree char *fault =
      caps && gst_caps_is_fixed(caps) ? sv_caps_parse(caps, TRUE, &format, &payload_type) : NULL;
  if (!fault && format.decoder)
    *codec = format;
  return !fault && format.decoder;
}

static SvExit play_streams(const SvReplayOptions *options, const GPtrArray *streams) {
  SvReplay replay = {
      .streams = streams, .settings = options->settings, .round_trip = options->round_trip};
  SvAudioFormat codec = options->codec;
  bool is_known = options->names_codec || find_logged_codec(streams->pdata[0], &codec) ||
                  sv_streams_payload_type(streams, 0) < SV_FIRST_DYNAMIC_PAYLOAD_TYPE;
  sv_payloads_name(&replay.payloads, &codec,
                   sv_streams_payload_type(streams, SV_FIRST_DYNAMIC_PAYLOAD_TYPE));
  g_autoptr(SvCapture) capture = open_capture(options);
  if (!capture)
    return SV_EXIT_FAILED;
  SvReplaySurvey survey = sv_replay_survey(&replay, capture);
  if (survey.rate > 0 && (is_known || !sv_guess_is_wrong(&survey)))
    return write_outputs(options, &replay, &survey);
  sv_explain_no_audio(options, streams);
  return SV_EXIT_FAILED;
}

static gboolean is_standard_output(const char *path) {
  struct stat named, output;
  return path && stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         !S_ISCHR(named.st_mode) && named.st_dev == output.st_dev && named.st_ino == output.st_ino;
}

static gboolean may_write(const char *path, const SvOutputKind *kind) {
  g_autoptr(GError) error = NULL;
  if (is_standard_output(path))
    sv_complain("%s is the standard output, which takes the statistics. Name a file.", path);
  else if (path && !sv_output_check(path, kind, &error))
    sv_complain("cannot write %s: %s.", path, error->message);
  else
    return TRUE;
  return FALSE;
}

static SvExit replay_capture(const SvReplayOptions *options) {
  if (!may_write(options->wav, &sv_sound_output) || !may_write(options->plot, &sv_plot_output))
    return SV_EXIT_USAGE;
  if (sv_is_same_file(options->wav, options->plot)) {
    sv_complain("--plot would overwrite the sound, %s.", options->wav);
    return SV_EXIT_USAGE;
  }
  g_autoptr(SvCapture) capture = open_capture(options);
  if (!capture)
    return SV_EXIT_FAILED;
  sv_start_gstreamer_bare();
  bool too_many = false;
  g_autoptr(GPtrArray) streams = sv_streams_find(capture, &too_many);
  SvExit status = choose_streams(options, streams, capture, too_many);
  if (status != SV_EXIT_OK)
    return status;
  return play_streams(options, streams);
}

static SvExit replay_with_keys(SvReplayOptions *options) {
  g_autoptr(GError) error = NULL;
  g_autoptr(SvKeyLog) keys =
      options->key_log_file ? sv_key_log_read(options->key_log_file, &error) : NULL;
  options->keys = keys;
  if (!error)
    return replay_capture(options);
  sv_complain("cannot use %s: %s.", options->key_log_file, error->message);
  return SV_EXIT_FAILED;
}

static SvExit run(int argc, char **argv) {
  SvReplayOptions options;
  SvExit status = sv_replay_options_parse(&sv_replay_command, argc, argv, &options)
                      ? replay_with_keys(&options)
                      : SV_EXIT_USAGE;
  g_free(options.plot);
  g_free(options.key_log_file);
  return status;
}

const SvCommand sv_replay_command = {
    .name = "replay",
    .arguments = "CAPTURE OUT.wav",
    .summary = "Play an RTP stream from a pcap or pcapng file as voiceplayout would",
    .example = "securevoice replay --ssrc=0x1234abcd --plot delay.svg call.pcap heard.wav\n"
               "  securevoice replay --key-log-file keys.log call.pcap heard.wav",
    .run = run,
};
