#include "tool/replay/doubts.h"

#include "tool/replay/listing.h"

#define CAPTURE_AGAIN "Capture again with a snapshot length of 0."
/* Most bytes pass for Opus, so this many that do not mean another codec. */
enum { MANY_ONE_IN = 10 };

static uint64_t count_clipped(const GPtrArray *streams) {
  uint64_t clipped = 0;
  for (guint i = 0; i < streams->len; i++)
    clipped += ((const SvStream *)streams->pdata[i])->clipped;
  return clipped;
}

static gboolean are_many(uint64_t count, const SvReplaySurvey *survey) {
  return count * MANY_ONE_IN > survey->packets;
}

void sv_explain_no_stream(const SvReplayOptions *options, const SvCaptureNotes *notes) {
  const char *name = options->capture;
  if (notes->damage)
    sv_complain("%s holds no RTP stream as far as it can be read (%s).", name, notes->damage);
  else if (notes->has_own_call && !options->key_log_file)
    sv_complain("%s holds a call of this program's, which is encrypted. Give --key-log-file to one "
                "end of the call, and then name that file here with the same option.",
                name);
  else if (notes->clipped)
    sv_complain("%s holds no RTP stream. Its packets are clipped. " CAPTURE_AGAIN, name);
  else if (options->key_log_file)
    sv_complain("no key in %s opens a packet of %s. The two must be of the same call, made without "
                "--masquerade.",
                options->key_log_file, name);
  else if (notes->skipped[0])
    sv_complain("%s holds no RTP stream, unless one is inside %s, which replay does not open.",
                name, notes->skipped);
  else
    sv_complain("%s holds no RTP stream.", name);
}

gboolean sv_guess_is_wrong(const SvReplaySurvey *survey) {
  return are_many(survey->undecodable + survey->overlong, survey) ||
         !are_many(survey->fitting, survey);
}

void sv_explain_no_audio(const SvReplayOptions *options, const GPtrArray *streams) {
  int type = sv_streams_payload_type(streams, 0);
  SvAudioFormat format;
  if (count_clipped(streams) > 0)
    sv_complain("%s keeps only the start of each packet. " CAPTURE_AGAIN, options->capture);
  else if (type < 0)
    sv_complain("the stream holds only telephone events (key presses), and no audio.");
  else if (type >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE)
    sv_complain("payload type %d is not %s, or is encrypted. Name its codec with --codec.", type,
                options->codec.decoder->name);
  else if (sv_audio_format_of_payload_type(&format, type) && format.decoder->missing)
    sv_complain("this build cannot decode %s. Install %s and build again.", format.decoder->name,
                format.decoder->missing);
  else if (!sv_audio_format_of_payload_type(&format, type) && sv_foreign_codec_name(type))
    sv_complain("the stream is %s (payload type %d), which replay cannot decode.",
                sv_foreign_codec_name(type), type);
  else
    sv_complain("the stream's audio, of payload type %d, cannot be decoded.", type);
}

void sv_warn_of_doubts(const SvReplayOptions *options, const GPtrArray *streams,
                       const SvReplaySurvey *survey) {
  const SvStream *first = streams->pdata[0];
  gboolean dynamic = sv_streams_payload_type(streams, 0) >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE;
  g_autofree char *source = sv_udp_address_text(&first->key.source);
  g_autofree char *destination = sv_udp_address_text(&first->key.destination);
  if (count_clipped(streams) > 0)
    sv_complain("warning: %s keeps only the start of %" G_GUINT64_FORMAT
                " packets, which count as lost. " CAPTURE_AGAIN,
                options->capture, count_clipped(streams));
  if (are_many(survey->undecodable, survey))
    sv_complain("warning: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                " packets cannot be decoded.%s",
                survey->undecodable, survey->packets,
                dynamic ? " The rest may be noise: name the codec with --codec." : "");
  else if (!are_many(survey->packets - survey->overlong, survey))
    sv_complain("warning: the packets hold more audio than their timestamps allow. They may be "
                "encrypted, or of another codec.");
  if (first->has_twin)
    sv_complain("warning: other addresses use SSRC 0x%08x too. Only %s > %s was played.",
                first->key.ssrc, source, destination);
}
