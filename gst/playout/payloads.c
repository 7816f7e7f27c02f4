#include "playout/payloads.h"

#include "core/limits.h"

enum { TELEPHONE_EVENT_SIZE = 4, FOREIGN_RUN_THAT_IS_A_STREAM = 50 };
/* Comfort noise and key presses are shorter than this; a packet of plain samples is longer. */
enum { SHORTEST_SAMPLES = 24 };

void sv_payloads_name(SvPayloads *payloads, const SvAudioFormat *format, int payload_type) {
  *payloads =
      (SvPayloads){.named_type = payload_type, .current_type = payload_type, .adopted.type = -1};
  if (format)
    payloads->named = *format;
}

bool sv_is_telephone_event(const SvRtpHeader *header) {
  return header->payload_type >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE &&
         header->payload_size == TELEPHONE_EVENT_SIZE;
}

static bool is_event(const SvPayloads *payloads, const SvRtpHeader *header) {
  return header->payload_size == 0 ||
         (sv_is_telephone_event(header) && header->payload_type != payloads->current_type &&
          header->payload_type != payloads->named_type);
}

/* A payload type that is not known is never played as sound (RFC 3550, 5.1). */
static bool is_foreign(const SvPayloads *payloads, const SvRtpHeader *header) {
  int type = header->payload_type;
  if (type < SV_FIRST_DYNAMIC_PAYLOAD_TYPE || type == payloads->named_type)
    return false;
  if (payloads->named_type >= 0)
    return true;
  if (payloads->adopted.type >= 0 && payloads->adopted.ssrc == header->ssrc)
    return type != payloads->adopted.type;
  const SvDecoder *named = payloads->named.decoder;
  return named && !named->state_size && header->payload_size < SHORTEST_SAMPLES;
}

static SvAudioFormat format_of(const SvPayloads *payloads, uint8_t type) {
  SvAudioFormat format = payloads->named;
  if (type == payloads->current_type && payloads->current.clock_rate)
    return payloads->current;
  if (type == payloads->named_type && format.clock_rate)
    return format;
  if (sv_audio_format_of_payload_type(&format, type))
    return format;
  if (type < SV_FIRST_DYNAMIC_PAYLOAD_TYPE)
    return (SvAudioFormat){.clock_rate = format.clock_rate};
  if (!format.clock_rate)
    sv_audio_format_init(&format, &sv_opus_decoder, 0, 0);
  return format;
}

static bool measure(SvHeldPacket *packet, const uint8_t *payload) {
  const SvDecoder *decoder = packet->format.decoder;
  size_t length = decoder->length(&packet->format, payload, packet->size);
  if (length == 0)
    return false;
  if (decoder->describes_noise) {
    packet->kind = SV_PACKET_NOISE;
    packet->silent = true;
    return true;
  }
  packet->duration = sv_duration_of((int64_t)length, packet->format.rate);
  packet->silent = decoder->is_silence && decoder->is_silence(payload, packet->size);
  if (decoder->is_stereo && decoder->is_stereo(payload, packet->size))
    packet->format.channels = 2;
  return packet->duration <= SV_MAX_PACKET_DURATION;
}

bool sv_payloads_describe(SvPayloads *payloads, const SvRtpHeader *header, const uint8_t *payload,
                          SvHeldPacket *packet) {
  packet->payload_type = header->payload_type;
  packet->size = header->payload_size;
  bool event = is_event(payloads, header);
  packet->foreign = !event && is_foreign(payloads, header);
  if (packet->foreign) {
    payloads->foreign_type = header->payload_type;
    payloads->foreign_run += payloads->foreign_run < FOREIGN_RUN_THAT_IS_A_STREAM;
  }
  if (event || packet->foreign) {
    packet->kind = SV_PACKET_EVENT;
    packet->silent = true;
    return true;
  }
  packet->format = format_of(payloads, header->payload_type);
  if (packet->format.decoder && packet->format.decoder->missing)
    packet->format.decoder = NULL;
  if (!packet->format.clock_rate || (packet->format.decoder && !measure(packet, payload)))
    return false;
  if (packet->kind == SV_PACKET_AUDIO) {
    payloads->current = packet->format;
    payloads->current_type = header->payload_type;
    payloads->foreign_run = 0;
    if (header->payload_type >= SV_FIRST_DYNAMIC_PAYLOAD_TYPE) {
      payloads->adopted.type = header->payload_type;
      payloads->adopted.ssrc = header->ssrc;
    }
  } else if (payloads->current.clock_rate) {
    packet->format.clock_rate = payloads->current.clock_rate;
  }
  return true;
}

int sv_payloads_unknown_stream(const SvPayloads *payloads) {
  bool heard_nothing = !payloads->current.clock_rate;
  return heard_nothing && payloads->foreign_run >= FOREIGN_RUN_THAT_IS_A_STREAM
             ? payloads->foreign_type
             : -1;
}
