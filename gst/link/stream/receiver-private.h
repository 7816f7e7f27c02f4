/* A receiver, as the rest of the link sees it. */
#pragma once

#include "link/repair/asker.h"
#include "link/repair/parity.h"
#include "link/stream/epoch.h"
#include "link/stream/meter.h"
#include "link/stream/receiver.h"

/* How long the last packets of a stream are waited for. */
#define SV_LAST_PACKET_PATIENCE (500 * SV_MS)

typedef struct SvLiveEpoch SvLiveEpoch;

/* What may have been played under keys whose replay windows are gone. */
typedef struct {
  uint64_t counter; /* lower ones are refused */
  uint64_t epoch;   /* and lower ones of these, where packets carry no counter */
} SvFloor;

struct SvReceiver {
  SvStreams *streams;
  int stream;
  SvSuite suite; /* the opener's; its cipher is NULL while there is none */
  char suite_name[SV_MAX_SUITE + 1];
  bool authenticates, on_own_port;
  SvLiveEpoch *epochs[SV_MAX_EPOCHS];
  SvTime next_retirement, last_packet;
  uint64_t epoch_in_use, playing_epoch;
  SvFloor floor;
  SvMeter meter;
  SvReceiverStats stats;
  uint64_t lost_before; /* on this link, before the suite was set */
  bool offered;         /* the peer has installed a key on this link */
  bool ending, ended, closed;
  uint64_t end;
  SvFormat *format; /* of the packet last opened */
  bool has_sync;
  SvSync sync;
  SvAsker asker;
  SvSolver *solver; /* from the first parity on */
};

SvReceiver *sv_receiver_new(SvStreams *streams, int stream);
void sv_receiver_free(SvReceiver *receiver);

/* There is no event unless the packet is this stream's and opens. */
SvOpenResult sv_receiver_take(SvReceiver *receiver, const uint8_t *data, size_t size,
                              SvArrival arrival);
bool sv_receiver_holds(const SvReceiver *receiver, uint64_t epoch);
void sv_receiver_install(SvReceiver *receiver, const SvEpoch *epoch, SvTime now);
/* True, with a notice, if the opener cannot open `format`. */
bool sv_receiver_refuses(SvReceiver *receiver, const SvFormat *format, SvTime now);
void sv_receiver_retire_before(SvReceiver *receiver, uint64_t epoch, SvTime now);
void sv_receiver_hang_up(SvReceiver *receiver, uint64_t end, SvTime now);
SvTime sv_receiver_tick(SvReceiver *receiver, SvTime now);
/* Wipes the keys, but still knows which packets are old. */
void sv_receiver_forget_keys(SvReceiver *receiver, SvTime now);
void sv_receiver_reset(SvReceiver *receiver, SvTime now);
