/* A call between two real endpoints over a made-up path, on virtual time. Each end that talks
 * follows the reports as securecall does, and the listener may play what it hears. */
#pragma once

#include "link/rate/law.h"
#include "link/settings.h"
#include "playout/voice/voice.h"
#include "unit/link/trial/wire.h"

#define TRIAL_MOST_SECONDS 130

/* Fills `payload` with `frame_ms` of Opus at this rate and loss, and returns its size. */
typedef size_t TrialEncode(void *user, int frame_ms, unsigned bitrate, double loss,
                           uint8_t *payload);

typedef struct {
  Path path;
  int seconds;
  guint32 seed;
  int drift_ppm; /* of the listener's clock */

  SvRepairMode repair;
  SvRateMode mode;
  unsigned bitrate; /* at most; 0 for 32,000 */
  int frame_ms;     /* 0 to let it grow from 20 */
  const SvSuite *suite;
  bool fixed_rate, not_rtp, both_talk, masquerade, broadcast;
  bool by_other_port; /* as through udpsink and udpsrc */
  bool plays;
  bool post_quantum; /* only on request, so that a seed gives the same call in every build */

  /* Optional, for real sound. */
  TrialEncode *encode;
  void (*on_sound)(void *user, SvBlock block, SvTime now);
  void *user;
} Trial;

/* Of what the caller has sent in one second. */
typedef struct {
  int packets, heard, repaired, heard_twice;
  int slowest_ms;      /* from the mouth to the listener's opener */
  int first_repair_ms; /* likewise, for the first that was repaired */
  unsigned bitrate;    /* these three at the second's end */
  int frame_ms, playout_ms;
} Spoken;

typedef struct {
  Carried forth[TRIAL_MOST_SECONDS], back[TRIAL_MOST_SECONDS];
  Spoken spoken[TRIAL_MOST_SECONDS];
  uint64_t notices[SV_NOTICE_KINDS]; /* at the caller */
  uint64_t rounds;
  SvPlayoutStats playout;
} Outcome;

void trial_run(const Trial *trial, Outcome *outcome);

typedef struct {
  double forth_kbps, back_kbps, bitrate;
  double lost, repaired;         /* shares of the packets, after repair */
  double overflowed, long_waits; /* of the datagrams */
  int longest_queue_ms, slowest_ms, heard_twice;
  unsigned least_bitrate;
} Summary;

Summary trial_summary(const Outcome *outcome, int from_second, int until_second);
