/* A mixer on simulated time. Each member has a microphone that makes a sound of our choice, and an
 * ear that decodes what the mixer sends it. */
#pragma once

#include <opus.h>

#include "playout/mix/mixer.h"

typedef struct Member Member;

struct Member {
  SvSeat *seat; /* NULL once it has left */
  /* Tests may change these at any time. Levels are of the power, in dB below full scale. */
  double hertz, tone_db, noise_db;
  const float *speech; /* if set, it is added to the rest, from its start at time 0 */
  bool tells_level, unplugged;
  double drift_ppm;

  uint32_t rate, channels;
  SvTime packet, next_send;
  uint64_t sent; /* samples */
  uint16_t sequence;
  double phase;

  OpusDecoder *decoder; /* NULL if nobody looks at what it hears */
  GArray *heard;        /* floats from time 0 */
  GArray *given;        /* what its encoder was given, likewise */
  uint32_t next_timestamp;
  size_t least_size, most_size;
  unsigned changes; /* between a shared encoder and its own */
  SvTime changed_at;
  bool own;
};

typedef struct {
  SvMixer *mixer;
  GPtrArray *members;
  GRand *random;
  SvTime now;
} Room;

#define NOTHING (-200.0)

Room *room_new(void);
void room_free(Room *room);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Room, room_free)

/* It is silent, sends 20 ms of L16 at 48 kHz with its level, and is sent packets. */
Member *room_add(Room *room);
/* The same, and what it hears is kept. */
Member *room_add_listener(Room *room);
void member_use(Member *member, uint32_t rate, uint32_t channels, int packet_ms);
void room_remove(Room *room, Member *member);
void room_run(Room *room, int ms);

/* Over the latest `ms` of a sound, in dB: its power, and that of one pitch. */
double power_db(const GArray *sound, int ms);
double pitch_db(const GArray *sound, int ms, double hertz);
/* The greatest third difference since `from_ms`, which a low tone keeps small and a click does not.
 */
double sharpest(const GArray *sound, int from_ms);
