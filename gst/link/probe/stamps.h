/* A probe's packet, version 1. It is RTP, so that every cipher takes it. After the 12-byte header,
 * whose SSRC names the run, come in network order:
 *
 *   version (1)  kind (1)  SEQ1 (4)  TS1 (4)  SEQ2 (4)  TS2 (4)  zeros
 *
 * Timestamps are microseconds modulo 2^32, each on its own end's clock. TS3 never travels. */
#pragma once

#include "core/rtp.h"
#include "core/units.h"

#define SV_STAMPS_SIZE 18
#define SV_PROBE_SUITE "boat" /* the only one that a listening call echoes */
#define SV_PROBE_CLOCK_RATE 8000
#define SV_PROBE_CAPS                                                                              \
  "application/x-rtp, media=(string)audio, clock-rate=(int)8000, encoding-name=(string)PCMU, "     \
  "payload=(int)0"

/* An answer's kind is its question's plus one. */
typedef enum {
  SV_PROBE,
  SV_PROBE_ECHO, /* SEQ2 counts the run's probes that have arrived, with this one */
  SV_TALLY_ASK,
  SV_TALLY, /* SEQ2 is that count so far */
} SvStampsKind;

typedef struct {
  SvStampsKind kind;
  uint32_t run, seq1, ts1, seq2, ts2;
} SvStamps;

/* Writes SV_RTP_FIXED_HEADER + SV_STAMPS_SIZE bytes. */
void sv_stamps_write(const SvStamps *stamps, uint16_t rtp_sequence, SvTime now, uint8_t *packet);
bool sv_stamps_read(const uint8_t *packet, size_t size, SvStamps *stamps);

typedef struct {
  uint32_t run, tally;
} SvEcho;

/* Turns a question that came in `size` bytes into its answer. False if it gets none. */
bool sv_echo_answer(SvEcho *echo, SvStamps *stamps, size_t size, SvTime now);
