/* How an endpoint is set up, and what it counts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/limits.h"

typedef enum { SV_CONTROL_CHACHA20_POLY1305, SV_CONTROL_BLOWFISH } SvControlCipher;

typedef enum { SV_POST_QUANTUM_AUTO, SV_POST_QUANTUM_REQUIRED, SV_POST_QUANTUM_OFF } SvPostQuantum;

typedef enum { SV_REPAIR_AUTO, SV_REPAIR_OFF, SV_REPAIR_AHEAD } SvRepairMode;

typedef enum { SV_DUPLICATE, SV_FAILOVER } SvMultipath;

#define SV_INTERFACE_SIZE 16

typedef struct {
  SvTime rekey_interval, heartbeat_interval;
  unsigned max_failed_rounds;
  SvControlCipher control_cipher;
  SvPostQuantum post_quantum;
  SvRepairMode repair;
  bool dials;         /* it has a peer; with a broadcast key, it is the sender */
  unsigned max_peers; /* a hub's; with 0 it has one line, which peers take in turn */
  bool persistent;    /* a stream that has been hung up may start again */
  bool auto_answer;   /* under a spoken code */
  bool probes;        /* it only measures paths, and so takes no line that it calls */
  bool logs_keys;
  bool masquerade;
  size_t cell_size;
  SvTime cell_interval;
  SvMultipath multipath;
  char uplinks[SV_MAX_PATHS][SV_INTERFACE_SIZE]; /* the names in `interfaces` */
  int uplink_count;
} SvLinkSettings;

enum {
  SV_USUAL_REKEY_MS = 1000,
  SV_USUAL_HEARTBEAT_MS = 150,
  SV_USUAL_FAILED_ROUNDS = 10,
  SV_USUAL_CELL = 320,
  SV_USUAL_CELL_MS = 20,
};

#define SV_LINK_DEFAULTS                                                                           \
  {                                                                                                \
    .rekey_interval = SV_USUAL_REKEY_MS * SV_MS,                                                   \
    .heartbeat_interval = SV_USUAL_HEARTBEAT_MS * SV_MS,                                           \
    .max_failed_rounds = SV_USUAL_FAILED_ROUNDS, .cell_size = SV_USUAL_CELL,                       \
    .cell_interval = SV_USUAL_CELL_MS * SV_MS,                                                     \
  }

typedef struct {
  uint64_t links, links_lost;
  uint64_t rounds, failed_rounds;
  uint64_t keys_made, keys_wiped; /* media keys, in both directions */
  uint64_t datagrams_received, datagrams_dropped;
  uint64_t cell_overflows;
} SvLinkCounters;
