/* A packet as playout holds it: on one numbering and one time line that outlast its sender. */
#pragma once

#include <glib.h>

#include "codecs/decoder.h"
#include "core/units.h"

typedef enum {
  SV_PACKET_AUDIO,
  SV_PACKET_NOISE, /* describes the background until further notice */
  SV_PACKET_EVENT, /* such as a key press: it only takes up a sequence number */
} SvPacketKind;

typedef struct {
  GList link;
  int64_t sequence;
  /* `time` is the sender's. Adding an "offset" to it gives a moment on the receiver's clock, and
   * the offset at which a packet arrives is its "transit". */
  SvTime time, duration, arrival;
  SvTime repairs_due; /* for what is missing before it; 0 if none are to come */
  SvPacketKind kind;
  SvAudioFormat format; /* with no decoder for a codec that is not in the table */
  uint8_t payload_type;
  uint8_t parity_reach; /* as in SvArrival */
  bool restarts;        /* it does not follow on from the packet before it */
  bool silent;          /* the sender may send nothing after it */
  bool open_ended;      /* `duration` is too poor a guess to plan by */
  bool quiet;           /* it seems to belong to a pause */
  bool foreign;         /* an event only in that its payload type is not known */
  bool after_leftover;  /* the packet before it had been kept back through the sender's pause */
  bool repaired;        /* so its arrival says nothing of the path's own delay */
  void *handle;         /* the caller's */
  size_t size;          /* of the payload */
  uint8_t payload[];
} SvHeldPacket;

/* As far as it is known to reach. */
static inline SvTime sv_packet_end(const SvHeldPacket *packet) {
  return packet->time + (packet->open_ended ? 0 : packet->duration);
}

static inline SvTime sv_duration_of(int64_t samples, uint32_t rate) {
  return samples / rate * SV_SECOND + samples % rate * SV_SECOND / rate;
}

static inline size_t sv_length_of(SvTime duration, uint32_t rate) {
  return duration <= 0 ? 0
                       : (size_t)(duration / SV_SECOND * rate +
                                  (duration % SV_SECOND * rate + SV_SECOND / 2) / SV_SECOND);
}

static inline SvTime sv_from_ms(double ms) {
  return (SvTime)(ms * SV_MS);
}
