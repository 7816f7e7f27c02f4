/* A sender, as the rest of the link sees it. */
#pragma once

#include "link/rate/capacity.h"
#include "link/repair/supplier.h"
#include "link/stream/epoch.h"
#include "link/stream/sender.h"

#define SV_HANG_UP_PATIENCE SV_SECOND

typedef enum { SV_TALKING, SV_HANGING_UP, SV_HUNG_UP } SvTalk;

struct SvSender {
  SvStreams *streams;
  int stream;
  SvFormat *format; /* what the sealer sends now */
  SvMediaKey key;
  SvFormat *key_format;
  uint64_t epoch, base, counter;
  bool key_acked, key_worn, authenticates;
  bool on_own_port; /* its packets leave by the endpoint's port, and not by a sink of the user's */
  SvTalk talk;
  SvTime hang_up_deadline;
  uint64_t hang_ups;
  bool wants_mark;
  SvMark mark;
  size_t padded_size;
  SvLoad load;
  SvCapacity capacity;
  SvSupplier *supplier; /* NULL unless its packets can be repaired */
  uint64_t repairs;
};

SvSender *sv_sender_new(SvStreams *streams, int stream);
void sv_sender_free(SvSender *sender);

bool sv_sender_is_talking(const SvSender *sender);
bool sv_sender_needs_key(const SvSender *sender);
void sv_sender_use_epoch(SvSender *sender, const SvEpoch *epoch);
void sv_sender_reset(SvSender *sender);

/* Only with a supplier. */
void sv_sender_note_departure(SvSender *sender, uint16_t serial, size_t size, SvTime now);
SvAheadLevel sv_sender_wanted_parity(const SvSender *sender);
