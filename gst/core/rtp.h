/* The RTP header (RFC 3550, 5.1). */
#pragma once

#include "core/bytes.h"

#define SV_RTP_FIXED_HEADER 12

typedef struct {
  bool marker;
  uint8_t payload_type;
  uint16_t sequence;
  uint32_t timestamp, ssrc;
  size_t header_size; /* with CSRCs and the extension */
  size_t payload_size, padding_size;
} SvRtpHeader;

/* The size of the header with its CSRCs and extension, or 0 if this is no RTP packet. It reads
 * nothing after the header, so it also serves a packet whose payload is encrypted. */
size_t sv_rtp_header_size(const uint8_t *packet, size_t size);

bool sv_rtp_parse(const uint8_t *packet, size_t size, SvRtpHeader *header);

/* A fixed header, with no marker. */
void sv_rtp_write_header(SvWriter *out, uint8_t payload_type, uint16_t sequence, uint32_t timestamp,
                         uint32_t ssrc);

/* Tells RTCP from RTP by the packet type, as RFC 5761 does. */
bool sv_is_rtcp(const uint8_t *packet, size_t size);

/* The audio level of RFC 6464, as the only element of a header extension, under the id 1. It counts
 * dB below full scale, so 127 is silence. */
#define SV_RTP_LEVEL_SIZE 8
#define SV_RTP_SILENT_LEVEL 127

/* `packet` has a fixed header and no more. The extension goes in the bytes after it. */
void sv_rtp_write_level(uint8_t packet[SV_RTP_FIXED_HEADER + SV_RTP_LEVEL_SIZE], uint8_t level);
/* -1 if the packet, which has been parsed, has none. */
int sv_rtp_read_level(const uint8_t *packet, const SvRtpHeader *header);
