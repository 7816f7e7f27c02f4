#include "tool/replay/listing.h"

#include <gst/rtp/rtp.h>

#include "tool/json.h"

const char *sv_foreign_codec_name(int payload_type) {
  const GstRTPPayloadInfo *info = gst_rtp_payload_info_for_pt(payload_type);
  return info ? info->encoding_name : NULL;
}

static const char *codec_of(int type) {
  SvAudioFormat format;
  return type < 0                                         ? "events"
         : sv_audio_format_of_payload_type(&format, type) ? format.decoder->name
         : type >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE          ? "dynamic"
         : sv_foreign_codec_name(type)                    ? sv_foreign_codec_name(type)
                                                          : "unknown";
}

static void list(const SvStream *stream, GstStructure *json) {
  int type = sv_stream_payload_type(stream);
  double seconds = (double)(stream->last - stream->first) / SV_SECOND;
  g_autofree char *ssrc = g_strdup_printf("0x%08x", stream->key.ssrc);
  g_autofree char *source = sv_udp_address_text(&stream->key.source);
  g_autofree char *destination = sv_udp_address_text(&stream->key.destination);
  if (!json) {
    g_print("%s %4d  %-8s %8" G_GUINT64_FORMAT " %8.1f  %s > %s\n", ssrc, type, codec_of(type),
            stream->packets, seconds, source, destination);
    return;
  }
  /* clang-format off */
  sv_json_append(json, "streams", gst_structure_new("stream",
      "ssrc", G_TYPE_STRING, ssrc,
      "payload-type", G_TYPE_INT, type,
      "codec", G_TYPE_STRING, codec_of(type),
      "packets", G_TYPE_UINT64, stream->packets,
      "seconds", G_TYPE_DOUBLE, seconds,
      "from", G_TYPE_STRING, source,
      "to", G_TYPE_STRING, destination,
      NULL));
  /* clang-format on */
}

void sv_streams_print(const GPtrArray *streams, bool json) {
  g_autoptr(GstStructure) all = json ? gst_structure_new_empty("streams") : NULL;
  if (!json)
    g_print("SSRC       Type  Codec     Packets  Seconds  From > To\n");
  for (guint i = 0; i < streams->len; i++)
    list(streams->pdata[i], all);
  if (json)
    sv_json_print(all);
}
