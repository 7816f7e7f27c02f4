#include "link/probe/stamps.h"

#include "core/bytes.h"
#include "core/limits.h"

enum { STAMPS_VERSION = 1, PLAIN_RTP_PCMU = 0x8000 };

void sv_stamps_write(const SvStamps *stamps, uint16_t rtp_sequence, SvTime now, uint8_t *packet) {
  SvWriter out = sv_writer(packet, SV_RTP_FIXED_HEADER + SV_STAMPS_SIZE);
  sv_write16(&out, PLAIN_RTP_PCMU);
  sv_write16(&out, rtp_sequence);
  sv_write32(&out, (uint32_t)(now / (SV_SECOND / SV_PROBE_CLOCK_RATE)));
  sv_write32(&out, stamps->run);
  sv_write8(&out, STAMPS_VERSION);
  sv_write8(&out, stamps->kind);
  sv_write32(&out, stamps->seq1);
  sv_write32(&out, stamps->ts1);
  sv_write32(&out, stamps->seq2);
  sv_write32(&out, stamps->ts2);
}

bool sv_stamps_read(const uint8_t *packet, size_t size, SvStamps *stamps) {
  SvRtpHeader header;
  if (!sv_rtp_parse(packet, size, &header))
    return false;
  SvReader in = sv_reader(packet + header.header_size, header.payload_size);
  uint8_t version = sv_read8(&in), kind = sv_read8(&in);
  stamps->kind = kind;
  stamps->run = header.ssrc;
  stamps->seq1 = sv_read32(&in);
  stamps->ts1 = sv_read32(&in);
  stamps->seq2 = sv_read32(&in);
  stamps->ts2 = sv_read32(&in);
  return !in.failed && version == STAMPS_VERSION && kind <= SV_TALLY;
}

bool sv_echo_answer(SvEcho *echo, SvStamps *stamps, size_t size, SvTime now) {
  if ((stamps->kind != SV_PROBE && stamps->kind != SV_TALLY_ASK) ||
      size > SV_RTP_FIXED_HEADER + SV_MAX_PROBE_SIZE)
    return false;
  if (stamps->run != echo->run)
    *echo = (SvEcho){.run = stamps->run};
  echo->tally += stamps->kind == SV_PROBE;
  stamps->kind++;
  stamps->seq2 = echo->tally;
  stamps->ts2 = (uint32_t)(now / SV_US);
  return true;
}
