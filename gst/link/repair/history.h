/* The latest sealed packets of a stream, by serial number. A serial is the low 16 bits of a
 * packet's counter, or its RTP sequence number where the cipher sends no counter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/limits.h"

/* More than the window, and a power of two, so that serials can wrap. The window is what a stock
 * depayloader takes for reordering, and not for a new stream. */
#define SV_REPAIR_SLOTS 128

typedef struct {
  uint8_t *bytes;
  uint16_t serial, size, capacity; /* the size is 0 for none */
} SvKept;

/* Starts as all zeros. */
typedef struct {
  SvKept slots[SV_REPAIR_SLOTS];
} SvHistory;

static inline int sv_serial_slot(unsigned serial) {
  return (int)(serial % SV_REPAIR_SLOTS);
}

/* How many packets `serial` is after `other`. */
static inline int sv_serial_after(unsigned serial, unsigned other) {
  return (int16_t)(serial - other);
}

/* A packet that is too large to repair only empties its slot. */
void sv_history_keep(SvHistory *history, uint16_t serial, const uint8_t *data, size_t size);
/* NULL if it is not there. */
const SvKept *sv_history_find(const SvHistory *history, uint16_t serial);
void sv_history_clear(SvHistory *history);
