#include "core/rtp.h"

#include <string.h>

enum { VERSION_BITS = 0xc0, VERSION_2 = 0x80, PADDING = 0x20, EXTENSION = 0x10, CSRC_COUNT = 0x0f };
/* RFC 8285's one-byte form: one word follows, and in it one byte under the id 1. */
static const uint8_t level_prefix[] = {0xbe, 0xde, 0, 1, 0x10};

size_t sv_rtp_header_size(const uint8_t *packet, size_t size) {
  if (size < SV_RTP_FIXED_HEADER || (packet[0] & VERSION_BITS) != VERSION_2)
    return 0;
  size_t header_size = SV_RTP_FIXED_HEADER + 4 * (packet[0] & CSRC_COUNT);
  if (packet[0] & EXTENSION) {
    if (header_size + 4 > size)
      return 0;
    header_size += 4 + 4 * sv_get16(packet + header_size + 2);
  }
  return header_size <= size ? header_size : 0;
}

bool sv_rtp_parse(const uint8_t *packet, size_t size, SvRtpHeader *header) {
  size_t header_size = sv_rtp_header_size(packet, size);
  if (header_size == 0)
    return false;
  bool padded = packet[0] & PADDING;
  size_t padding_size = padded ? packet[size - 1] : 0;
  if (padded && (padding_size == 0 || padding_size > size - header_size))
    return false;
  *header = (SvRtpHeader){
      .marker = packet[1] >> 7,
      .payload_type = packet[1] & 0x7f,
      .sequence = sv_get16(packet + 2),
      .timestamp = sv_get32(packet + 4),
      .ssrc = sv_get32(packet + 8),
      .header_size = header_size,
      .payload_size = size - header_size - padding_size,
      .padding_size = padding_size,
  };
  return true;
}

void sv_rtp_write_header(SvWriter *out, uint8_t payload_type, uint16_t sequence, uint32_t timestamp,
                         uint32_t ssrc) {
  sv_write8(out, VERSION_2);
  sv_write8(out, payload_type);
  sv_write16(out, sequence);
  sv_write32(out, timestamp);
  sv_write32(out, ssrc);
}

bool sv_is_rtcp(const uint8_t *packet, size_t size) {
  return size >= 8 && (packet[0] & VERSION_BITS) == VERSION_2 && packet[1] >= 192 &&
         packet[1] <= 223;
}

void sv_rtp_write_level(uint8_t packet[SV_RTP_FIXED_HEADER + SV_RTP_LEVEL_SIZE], uint8_t level) {
  uint8_t *extension = packet + SV_RTP_FIXED_HEADER;
  packet[0] |= EXTENSION;
  memset(extension, 0, SV_RTP_LEVEL_SIZE);
  memcpy(extension, level_prefix, sizeof level_prefix);
  extension[sizeof level_prefix] = level & SV_RTP_SILENT_LEVEL;
}

int sv_rtp_read_level(const uint8_t *packet, const SvRtpHeader *header) {
  const uint8_t *extension = packet + SV_RTP_FIXED_HEADER;
  if ((packet[0] & CSRC_COUNT) || header->header_size != SV_RTP_FIXED_HEADER + SV_RTP_LEVEL_SIZE ||
      memcmp(extension, level_prefix, sizeof level_prefix) != 0)
    return -1;
  return extension[sizeof level_prefix] & SV_RTP_SILENT_LEVEL;
}
