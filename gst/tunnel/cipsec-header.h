/* cIPsec's header on the wire. docs/internals/framings.md specifies it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SV_CIPSEC_VERSION 1
#define SV_CIPSEC_MOST_HEADER 13
#define SV_CIPSEC_REQUEST_SIZE 4
#define SV_CIPSEC_GENERATIONS 8
#define SV_CIPSEC_MOST_SPACING 15

/* A run is a stretch of one call's packets in which the sequence number steps by 1, the timestamp
 * by `stride`, and nothing else changes but the marker. */
typedef struct {
  uint8_t link_sequence; /* the RTP sequence number's low byte */
  bool has_counter;      /* S */
  bool has_checksum;     /* C */
  bool full;             /* R: the whole RTP header follows */
  bool has_context;      /* else the context is 0 */
  bool marker;
  uint8_t generation; /* tells a call's runs apart */
  uint16_t context, checksum;
  uint32_t counter; /* of the compressor's packets, over all calls */
  /* In a full header only. */
  bool in_run;
  uint8_t spacing;
  uint16_t stride;
} SvCipsecHeader;

/* The compressor's promise for a run. Two packets of its context and generation whose counters
 * differ by less than this are both of that run, and under 128 sequence numbers apart. */
static inline int64_t sv_cipsec_window(uint8_t spacing) {
  return (int64_t)96 << spacing;
}

size_t sv_cipsec_header_write(const SvCipsecHeader *header, uint8_t out[SV_CIPSEC_MOST_HEADER]);

/* Returns the header's size, or 0 if it is cut short or of another version. */
size_t sv_cipsec_header_parse(const uint8_t *packet, size_t size, SvCipsecHeader *header);

/* From the restorer to the compressor: send this context's headers in full. */
typedef struct {
  uint16_t context;
  bool needs_counter;
} SvCipsecRequest;

void sv_cipsec_request_write(const SvCipsecRequest *request, uint8_t out[SV_CIPSEC_REQUEST_SIZE]);
bool sv_cipsec_request_parse(const uint8_t *bytes, size_t size, SvCipsecRequest *request);

/* RFC 1071's. */
uint16_t sv_cipsec_checksum(const uint8_t *packet, size_t size);
