#include "tool/replay/options.h"

#include "core/limits.h"
#include "elements/playout/caps.h"

enum { UNSET = G_MININT, BOAT_ROUND_TRIP_MS = 100 };

static gboolean parse_ssrc(const char *text, SvReplayOptions *options) {
  gboolean hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
  guint64 ssrc = 0;
  options->has_ssrc =
      g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, G_MAXUINT32, &ssrc, NULL);
  options->ssrc = (uint32_t)ssrc;
  if (!options->has_ssrc)
    sv_complain("--ssrc takes a 32-bit number, such as 0x1234abcd, and not '%s'.", text);
  return options->has_ssrc;
}

static gboolean parse_algorithm(const char *name, SvPlayoutSettings *settings) {
  settings->estimator = sv_estimator_find(name);
  if (settings->estimator)
    return TRUE;
  g_autoptr(GString) names = g_string_new(NULL);
  for (const SvEstimator *const *estimator = sv_estimators; *estimator; estimator++)
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*estimator)->name);
  sv_complain("there is no algorithm '%s'. Choose from %s.", name, names->str);
  return FALSE;
}

/* NAME[/RATE[/CHANNELS]], as in SDP. */
static gboolean parse_codec(const char *text, SvAudioFormat *format) {
  g_auto(GStrv) parts = g_strsplit(text, "/", 3);
  const SvDecoder *decoder = parts[0] ? sv_decoder_find(parts[0]) : NULL;
  if (!decoder || decoder->missing) {
    g_autofree char *names = sv_decoder_names();
    sv_complain("this build has no codec '%s'. Choose from %s.", text, names);
    return FALSE;
  }
  guint64 numbers[2] = {0};
  gboolean valid = TRUE;
  for (int i = 0; valid && parts[i + 1]; i++)
    valid = g_ascii_string_to_unsigned(parts[i + 1], 10, 1, SV_MAX_CLOCK_RATE, &numbers[i], NULL);
  if (valid &&
      sv_audio_format_init(format, decoder, numbers[0], decoder->is_stereo ? 0 : numbers[1]))
    return TRUE;
  sv_complain("%s cannot have the clock rate or channels in '%s'.", decoder->name, text);
  return FALSE;
}

static gboolean parse_ms(const char *option, int ms, int least, SvTime *time) {
  const int most = SV_MAX_PLAYOUT_DELAY / SV_MS;
  if (ms == UNSET)
    return TRUE;
  *time = ms * SV_MS;
  if (ms < least || ms > most)
    sv_complain("--%s must be from %d to %d ms.", option, least, most);
  return ms >= least && ms <= most;
}

static gboolean check_settings(const SvPlayoutSettings *settings) {
  if (settings->min_delay > settings->max_delay)
    sv_complain("--min-delay is more than --max-delay (%d ms).",
                (int)(settings->max_delay / SV_MS));
  else if (!(settings->smoothness >= 0 && settings->smoothness <= 1))
    sv_complain("--smoothness must be from 0 to 1.");
  else
    return TRUE;
  return FALSE;
}

gboolean sv_replay_options_parse(const SvCommand *command, int argc, char **argv,
                                 SvReplayOptions *options) {
  g_autofree char *ssrc = NULL, *algorithm = NULL, *codec = NULL;
  int least = UNSET, most = UNSET, round_trip = UNSET;
  *options = (SvReplayOptions){.settings = SV_PLAYOUT_DEFAULTS, .round_trip = -1};
  SvPlayoutSettings *settings = &options->settings;
  const GOptionEntry entries[] = {
      {"ssrc", 0, 0, G_OPTION_ARG_STRING, &ssrc, "The stream to play, if there are several",
       "0xHEX"},
      {"codec", 0, 0, G_OPTION_ARG_STRING, &codec, "The codec of a dynamic payload type (opus)",
       "NAME[/RATE[/CHANNELS]]"},
      {"key-log-file", 0, 0, G_OPTION_ARG_FILENAME, &options->key_log_file,
       "Open a call of our own, with the keys that one end logged", "FILE"},
      {"algorithm", 0, 0, G_OPTION_ARG_STRING, &algorithm,
       "auto (the default), boat, fixed, ramjee, spike or moon", "NAME"},
      {"min-delay", 0, 0, G_OPTION_ARG_INT, &least, "The least delay (0)", "MS"},
      {"max-delay", 0, 0, G_OPTION_ARG_INT, &most, "The most audio to hold (2000)", "MS"},
      {"smoothness", 0, 0, G_OPTION_ARG_DOUBLE, &settings->smoothness,
       "0 favours low delay, 1 few interruptions (0.5)", "NUMBER"},
      {"round-trip", 0, 0, G_OPTION_ARG_INT, &round_trip,
       "The path's round trip, which a capture does not show (100 for boat)", "MS"},
      {"plot", 0, 0, G_OPTION_ARG_FILENAME, &options->plot,
       "Draw network and playout delay, and repairs", "FILE.svg"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON", NULL},
      {0}};
  if (!sv_command_parse(command, entries, &argc, &argv, 2, 2) ||
      (ssrc && !parse_ssrc(ssrc, options)) || (algorithm && !parse_algorithm(algorithm, settings)))
    return FALSE;
  options->capture = argv[1];
  options->wav = argv[2];
  options->names_codec = codec != NULL;
  if (settings->estimator == &sv_boat_estimator && round_trip == UNSET)
    round_trip = BOAT_ROUND_TRIP_MS;
  return parse_codec(codec ? codec : sv_opus_decoder.name, &options->codec) &&
         parse_ms("min-delay", least, 0, &settings->min_delay) &&
         parse_ms("max-delay", most, 1, &settings->max_delay) &&
         parse_ms("round-trip", round_trip, 0, &options->round_trip) && check_settings(settings);
}
