/* One direction of a path, in steps of 1 ms: a bottleneck, then loss, then delay. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "link/events.h"

#define WIRE_SLOT_MS 20

typedef struct {
  int one_way_ms, jitter_ms;
  int detour_ms; /* more delay from `narrow_from_ms` on */
  /* In place of those, a delay for each slot, or a negative one where all is lost. */
  const float *trace;
  int trace_slots;

  /* With `burst_ms` whole slots are lost, the same ones both ways. Without, single datagrams. */
  double loss;
  int burst_ms;
  int loss_from_ms, loss_until_ms; /* 0 for no end */

  int rate, narrow_rate; /* bit/s; 0 for no limit */
  int narrow_from_ms, narrow_until_ms;
  int buffer_bytes;
  bool polices; /* the buffer is a bucket of tokens, and nothing waits */
} Path;

typedef struct {
  int datagrams, bytes, overflowed;
  /* Of waits before a datagram's first bit leaves: the longest, and those of 100 ms or more. */
  int longest_queue_ms, long_waits;
} Carried;

typedef struct Wire Wire;

/* Wires with one `seed` have the same bursts. `seconds` gets what is sent in each. */
Wire *wire_new(const Path *path, guint32 seed, int direction, Carried *seconds);
void wire_free(Wire *wire);
/* Takes over the datagram. */
void wire_send(Wire *wire, SvDatagram *datagram, int now_ms);
/* Once for each ms. */
void wire_step(Wire *wire, int now_ms);
/* The next that has arrived, or NULL. */
SvDatagram *wire_receive(Wire *wire, int now_ms);
