/* All that the sender of one stream does to repair it. */
#pragma once

#include "link/repair/ahead.h"
#include "link/repair/resender.h"

typedef struct {
  SvHistory history;
  SvResender resender;
  SvAllowance allowance;
  SvAhead ahead;
  SvAheadLevel level; /* in use */
  uint16_t newest;    /* that has been sealed */
  uint16_t covered;   /* the latest that has had its turn for parity */
} SvSupplier;

SvSupplier *sv_supplier_new(void);
void sv_supplier_free(SvSupplier *supplier);

void sv_supplier_keep(SvSupplier *supplier, uint16_t serial, const uint8_t *data, size_t size);
/* False unless these are the bytes of a packet that it keeps. */
bool sv_supplier_identify(const SvSupplier *supplier, const uint8_t *data, size_t size,
                          uint16_t *serial);
/* A packet has left. Beside it the path has room for `share` of its size. */
void sv_supplier_note_departure(SvSupplier *supplier, uint16_t serial, size_t size, double share,
                                SvTime now);

/* Adds the repairs that are due, and returns how many. Packets are `spacing` apart. */
int sv_supplier_write(SvSupplier *supplier, SvBundle *bundle, bool rides, SvTime spacing,
                      SvTime now);
/* It may have passed. */
SvTime sv_supplier_deadline(const SvSupplier *supplier, SvTime now);
