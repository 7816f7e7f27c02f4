#include "link/repair/history.h"

#include <glib.h>
#include <string.h>

void sv_history_keep(SvHistory *history, uint16_t serial, const uint8_t *data, size_t size) {
  SvKept *kept = &history->slots[sv_serial_slot(serial)];
  kept->serial = serial;
  kept->size = size <= SV_MAX_REPAIRED ? (uint16_t)size : 0;
  if (kept->size == 0)
    return;
  if (G_UNLIKELY(size > kept->capacity)) {
    kept->bytes = g_realloc(kept->bytes, size);
    kept->capacity = kept->size;
  }
  memcpy(kept->bytes, data, size);
}

const SvKept *sv_history_find(const SvHistory *history, uint16_t serial) {
  const SvKept *kept = &history->slots[sv_serial_slot(serial)];
  return kept->size > 0 && kept->serial == serial ? kept : NULL;
}

void sv_history_clear(SvHistory *history) {
  for (int slot = 0; slot < SV_REPAIR_SLOTS; slot++)
    g_free(history->slots[slot].bytes);
  *history = (SvHistory){0};
}
