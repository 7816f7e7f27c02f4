/* The receiving end of a stream: its live epochs, each with a replay window, and its end. */
#pragma once

#include "link/stream/opened.h"

typedef struct SvReceiver SvReceiver;

typedef enum {
  SV_OPENED,
  SV_OPEN_MALFORMED,
  SV_OPEN_NO_KEY,
  SV_OPEN_FORGED,
  SV_OPEN_REPLAYED,
  SV_OPEN_RESULTS,
} SvOpenResult;

/* Since the suite was set, over all links. */
typedef struct {
  uint64_t results[SV_OPEN_RESULTS];
  uint64_t keys;
  uint64_t lost, repaired; /* their sum is what the path has lost */
  uint64_t needless_repairs;
  SvTime jitter;
} SvReceiverStats;

/* What its opener takes, or NULL when that leaves. Only this suite is ever started. */
void sv_receiver_set_suite(SvReceiver *receiver, const SvSuite *suite);
/* Says that media is to come by the endpoint's own port, which only changes the advice given. */
void sv_receiver_expect_on_own_port(SvReceiver *receiver, bool expected);

/* For a packet that has come by another port. It is opened in place, and `opened` borrows the
 * format. `stamp` is its time of arrival on any one clock. */
SvOpenResult sv_receiver_open(SvReceiver *receiver, SvPacket *packet, SvTime now, SvTime stamp,
                              SvOpened *opened);

/* A hang-up closes it, unless the endpoint is persistent. */
bool sv_receiver_is_closed(const SvReceiver *receiver);
void sv_receiver_reopen(SvReceiver *receiver);

SvReceiverStats sv_receiver_stats(const SvReceiver *receiver);
