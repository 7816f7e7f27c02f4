/* Finds the RTP streams in a capture, among whatever else it holds. */
#pragma once

#include "core/rtp.h"
#include "playout/payloads.h"
#include "tool/replay/capture.h"

typedef struct {
  SvUdpAddress source, destination;
  uint32_t ssrc;
} SvStreamKey;

typedef struct {
  SvStreamKey key;
  SvTime first, last;
  uint64_t packets, in_order, clipped;
  bool has_twin;    /* another at the same time and with the same SSRC was left out for it */
  const char *caps; /* from a key log, or NULL */
  bool was_sent;
  uint16_t sequence;
  uint32_t audio_packets[128]; /* by payload type; telephone events are left out */
} SvStream;

/* An array of SvStream pointers, in order of their first packets. It sets `*too_many` if it has
 * left out some for their number. */
GPtrArray *sv_streams_find(SvCapture *capture, bool *too_many);

/* Drops what the key log's end sent, unless that is all there is. */
void sv_streams_prefer_heard(GPtrArray *streams);

/* Keeps the streams that make up one call: those with `ssrc`, or if that is NULL all of them, as
 * long as each takes over from the one before. False, and no change, if there is no such call. */
bool sv_streams_select(GPtrArray *streams, const uint32_t *ssrc);

/* Whether the datagram is RTP, and belongs to one of the streams. */
bool sv_streams_match(const GPtrArray *streams, const SvCaptured *datagram, SvRtpHeader *header);

/* The commonest payload type from `lowest` up that holds audio, or -1. */
int sv_streams_payload_type(const GPtrArray *streams, int lowest);
int sv_stream_payload_type(const SvStream *stream);
