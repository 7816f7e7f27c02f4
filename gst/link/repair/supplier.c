#include "link/repair/supplier.h"

#include <glib.h>

#include "link/repair/parity.h"

SvSupplier *sv_supplier_new(void) {
  SvSupplier *supplier = g_new0(SvSupplier, 1);
  sv_resender_init(&supplier->resender);
  return supplier;
}

void sv_supplier_free(SvSupplier *supplier) {
  sv_history_clear(&supplier->history);
  g_free(supplier);
}

void sv_supplier_keep(SvSupplier *supplier, uint16_t serial, const uint8_t *data, size_t size) {
  sv_history_keep(&supplier->history, serial, data, size);
  supplier->newest = serial;
}

bool sv_supplier_identify(const SvSupplier *supplier, const uint8_t *data, size_t size,
                          uint16_t *serial) {
  for (int back = 0; back < SV_REPAIR_WINDOW; back++) {
    *serial = (uint16_t)(supplier->newest - back);
    const SvKept *kept = sv_history_find(&supplier->history, *serial);
    if (kept && kept->size == size && memcmp(kept->bytes, data, size) == 0)
      return true;
  }
  return false;
}

void sv_supplier_note_departure(SvSupplier *supplier, uint16_t serial, size_t size, double share,
                                SvTime now) {
  sv_resender_note(&supplier->resender, serial, now);
  sv_allowance_earn(&supplier->allowance, size + SV_UDP_OVERHEAD, share);
  if (supplier->level == SV_AHEAD_NONE ||
      (unsigned)sv_serial_after(serial, supplier->covered) >= SV_REPAIR_WINDOW)
    supplier->covered = (uint16_t)(serial - (supplier->level != SV_AHEAD_NONE));
}

static int write_parity(SvSupplier *supplier, SvBundle *bundle, bool rides, SvTime spacing) {
  while (supplier->covered != supplier->resender.newest) {
    SvSerials serials = sv_ahead_cover(supplier->level, ++supplier->covered, spacing);
    size_t size = sv_parity_plan(&supplier->history, &serials);
    if (size > 0 && !sv_bundle_fits(bundle, size)) {
      /* It may yet fit a datagram of its own. */
      supplier->covered -= rides;
      return 0;
    }
    if (size > 0 && sv_allowance_spend(&supplier->allowance, size)) {
      sv_parity_write(&supplier->history, serials, size, bundle);
      return 1;
    }
  }
  return 0;
}

int sv_supplier_write(SvSupplier *supplier, SvBundle *bundle, bool rides, SvTime spacing,
                      SvTime now) {
  if (supplier->level != SV_AHEAD_NONE)
    return write_parity(supplier, bundle, rides, spacing);
  supplier->resender.spacing = spacing;
  return sv_resender_write(&supplier->resender, &supplier->history, &supplier->allowance, bundle,
                           rides, now);
}

SvTime sv_supplier_deadline(const SvSupplier *supplier, SvTime now) {
  if (supplier->level != SV_AHEAD_NONE)
    return supplier->covered != supplier->resender.newest ? now : SV_NEVER;
  return sv_resender_deadline(&supplier->resender, now);
}
