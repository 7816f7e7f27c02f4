/* A bare end at the relay, for those who try the relay itself. */
#pragma once

#include "link/relay/wire.h"

typedef struct {
  const SvRelayKeys *keys;
  uint64_t id;
  SvRelayJoin join;
} SimMember;

static inline SimMember sim_member(const SvRelayKeys *keys, uint32_t number, const char *name) {
  SimMember member = {keys, .join.held = sv_relay_name(keys, name)};
  sv_put32(member.join.secret, number);
  member.id = sv_relay_id(member.join.secret);
  return member;
}

static inline void sim_member_join(SimMember *member, uint8_t datagram[SV_RELAY_SEALED_SIZE]) {
  member->join.counter++;
  sv_relay_seal_join(member->keys, &sv_system_random, member->id, &member->join, datagram);
}

/* Keeps the cookie. Returns the verdict, or -1. */
static inline int sim_member_take_status(SimMember *member, const uint8_t *datagram, size_t size) {
  SvRelayStatus status;
  if (!sv_relay_open_status(member->keys, datagram, size, &status))
    return -1;
  memcpy(member->join.cookie, status.cookie, sizeof status.cookie);
  return status.verdict;
}

/* Frames the `size` bytes that stand at SV_RELAY_HEADER_SIZE, and returns the whole size. */
static inline size_t sim_member_frame(const SimMember *member, uint64_t to, uint8_t *datagram,
                                      size_t size) {
  size += SV_RELAY_HEADER_SIZE;
  datagram[0] = SV_RELAY_SEND;
  sv_put64(datagram + 1, to);
  crypto_shorthash(datagram + size, datagram, size, member->join.secret);
  return size + SV_RELAY_TAG_SIZE;
}
