/* What a link needs from the world around it. No callback may call back into the link. */
#pragma once

#include "core/secret.h"
#include "link/path/address.h"

typedef struct SvNotice SvNotice;

typedef struct {
  void *user;
  const SvRandom *random;
  void (*send)(void *user, const SvAddress *to, const uint8_t *data, size_t size);
  void (*notice)(void *user, const SvNotice *notice);
  /* A sealed packet of `stream` came in on the link's own socket. False if nobody takes it. */
  bool (*media)(void *user, int stream, const uint8_t *data, size_t size);
  /* The peer has hung up on `stream`, and its last packet is in or given up. */
  void (*ended)(void *user, int stream);
  /* Optional: the peer has said goodbye, or another has taken its place. An outage is neither. */
  void (*left)(void *user);
  /* Optional: a dial is about to start, so the peer's name is worth looking up again. */
  void (*dialling)(void *user);
  /* Optional: gets a line for every media key. */
  void (*log_key)(void *user, const char *line);
} SvHost;
