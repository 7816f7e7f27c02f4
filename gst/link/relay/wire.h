/* The datagrams between an end and the relay. */
#pragma once

#include "core/limits.h"
#include "core/secret.h"
#include "link/path/address.h"

#define SV_RELAY_VERSION 1
#define SV_RELAY_SECRET_SIZE 16
#define SV_RELAY_COOKIE_SIZE 16
#define SV_RELAY_TAG_SIZE 8
/* Of a join and of a status alike, so that no reply is larger than its cause. */
#define SV_RELAY_SEALED_SIZE 118
#define SV_RELAY_HEADER_SIZE 9 /* a type and an id */

typedef enum {
  SV_RELAY_JOIN = 0x20,
  SV_RELAY_STATUS = 0x21,
  SV_RELAY_REFUSAL = 0x22, /* a join that did not open: its id, and the relay's version */
  SV_RELAY_SEND = 0x23,    /* the id of the other end, a datagram for it, and a tag */
  SV_RELAY_DELIVER = 0x24, /* the id of the other end, and its datagram */
  SV_RELAY_UNKNOWN = 0x25, /* what was sent came from no member */
} SvRelayType;

static inline bool sv_is_relay_datagram(const uint8_t *data, size_t size) {
  return size >= SV_RELAY_HEADER_SIZE && data[0] >= SV_RELAY_JOIN && data[0] <= SV_RELAY_UNKNOWN;
}

/* All zeros for none. */
typedef struct {
  uint8_t digest[16];
} SvRelayName;

/* It registers an end, keeps its NAT open, and asks who holds a name. */
typedef struct {
  uint8_t secret[SV_RELAY_SECRET_SIZE]; /* the end's id follows from it, and it keys the tags */
  uint64_t counter;
  uint8_t cookie[SV_RELAY_COOKIE_SIZE];
  bool leaving;
  SvRelayName held, sought;
} SvRelayJoin;

typedef enum {
  SV_RELAY_JOINED,
  SV_RELAY_WANTS_COOKIE,
  SV_RELAY_NO_ROOM,    /* for another end */
  SV_RELAY_NAME_TAKEN, /* by too many */
  SV_RELAY_NO_LINE,    /* the end has joined, but there is no room for its call */
} SvRelayVerdict;

typedef struct {
  uint64_t counter; /* the join's */
  uint8_t verdict;
  uint8_t cookie[SV_RELAY_COOKIE_SIZE];
  SvAddress observed;
  int holder_count;
  uint64_t holders[SV_MAX_NAME_HOLDERS]; /* newest first */
} SvRelayStatus;

typedef struct {
  uint8_t sealing[SV_KEY_SIZE], naming[SV_KEY_SIZE];
} SvRelayKeys;

void sv_relay_keys_init(SvRelayKeys *keys, const uint8_t key[SV_KEY_SIZE]);
/* Takes NULL. Case does not matter. */
SvRelayName sv_relay_name(const SvRelayKeys *keys, const char *name);
uint64_t sv_relay_id(const uint8_t secret[SV_RELAY_SECRET_SIZE]);

/* A sealed datagram shows the id of the end that it concerns. */
uint64_t sv_relay_sealed_id(const uint8_t datagram[SV_RELAY_SEALED_SIZE]);
void sv_relay_seal_join(const SvRelayKeys *keys, const SvRandom *random, uint64_t id,
                        const SvRelayJoin *join, uint8_t datagram[SV_RELAY_SEALED_SIZE]);
bool sv_relay_open_join(const SvRelayKeys *keys, const uint8_t *datagram, size_t size,
                        SvRelayJoin *join);
void sv_relay_seal_status(const SvRelayKeys *keys, const SvRandom *random, uint64_t id,
                          const SvRelayStatus *status, uint8_t datagram[SV_RELAY_SEALED_SIZE]);
bool sv_relay_open_status(const SvRelayKeys *keys, const uint8_t *datagram, size_t size,
                          SvRelayStatus *status);
