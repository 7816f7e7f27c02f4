/* The receiving end of a stream: its live epochs, each with a replay window, and its end. */
#pragma once

#include "core/path.h"
#include "link/stream/epoch.h"
#include "link/stream/meter.h"

/* How long the last packets of a stream are waited for. */
#define SV_LAST_PACKET_PATIENCE (500 * SV_MS)

typedef enum {
  SV_OPENED,
  SV_OPEN_MALFORMED,
  SV_OPEN_NO_KEY,
  SV_OPEN_FORGED,
  SV_OPEN_REPLAYED,
  SV_OPEN_RESULTS,
} SvOpenResult;

typedef enum {
  SV_RECEIVER_NEW_LINK = 1 << 0,
  SV_RECEIVER_FORMAT = 1 << 1,
  SV_RECEIVER_SYNC = 1 << 2,
} SvReceiverNews;

typedef struct SvLiveEpoch SvLiveEpoch;

struct SvReceiver {
  SvContext *context;
  int stream;
  SvSuite suite; /* the decoder's; its cipher is NULL while there is none */
  char suite_name[SV_MAX_SUITE + 1];
  bool authenticates;
  SvLiveEpoch *epochs[SV_MAX_EPOCHS];
  SvTime next_retirement, last_packet;
  uint64_t epoch_in_use, playing_epoch;
  uint64_t floor; /* lower counters are refused: their windows have been wiped */
  uint64_t keys_used;
  SvMeter meter;
  bool offered; /* the peer has installed a key on this link */
  bool ending, ended;
  uint64_t end;

  /* For the decoder, which clears `news`. */
  unsigned news;
  SvFormat *format; /* of the packet last opened */
  SvSync sync;
};

SvReceiver *sv_receiver_of(SvContext *context, int stream);
void sv_receiver_free(SvReceiver *receiver);

/* For the decoder. `suite` is NULL when it leaves. */
void sv_receiver_set_suite(SvReceiver *receiver, const SvSuite *suite);
/* `counter` rises by one for each packet sealed on this link. The caller passes what it opens to
 * sv_receiver_time. */
SvOpenResult sv_receiver_open(SvReceiver *receiver, SvPacket *packet, SvTime now,
                              uint64_t *counter);
/* `arrival` may be on a clock of its own. */
static inline void sv_receiver_time(SvReceiver *receiver, const SvPacket *packet, SvTime arrival) {
  if (sv_meter_time(&receiver->meter, packet->data, packet->size, receiver->format->clock_rate,
                    arrival))
    receiver->context->wants_tick = true;
}

/* For the link. */
bool sv_receiver_recognizes(const SvReceiver *receiver, const uint8_t *data, size_t size);
bool sv_receiver_holds(const SvReceiver *receiver, uint64_t epoch);
void sv_receiver_install(SvReceiver *receiver, const SvEpoch *epoch, SvTime now);
/* True, with a notice, if the decoder cannot open `format`. */
bool sv_receiver_refuses(SvReceiver *receiver, const SvFormat *format, SvTime now);
void sv_receiver_retire_before(SvReceiver *receiver, uint64_t epoch, SvTime now);
void sv_receiver_hang_up(SvReceiver *receiver, uint64_t end, SvTime now);
SvTime sv_receiver_tick(SvReceiver *receiver, SvTime now);
/* Wipes the keys, but still knows which packets are old. */
void sv_receiver_forget_keys(SvReceiver *receiver, SvTime now);
void sv_receiver_reset(SvReceiver *receiver, SvTime now);
