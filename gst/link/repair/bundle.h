/* A bundle is one datagram that holds a stream's repairs, with or without its newest packet. Sealed
 * packets travel in it as they are, and a short tag covers the rest. */
#pragma once

#include <sodium.h>

#include "core/bytes.h"
#include "core/limits.h"

#define SV_BUNDLE_BYTE 0x19
#define SV_BUNDLE_KEY_SIZE crypto_shorthash_KEYBYTES
#define SV_BUNDLE_OVERHEAD (2 + crypto_shorthash_BYTES)
#define SV_PART_HEADER 2
#define SV_MAX_BUNDLE (SV_MAX_REPAIRED + 40)

/* A reader ignores kinds that it does not know. */
typedef enum { SV_PART_FRESH, SV_PART_RESENT, SV_PART_PARITY, SV_PART_RECEIPT } SvPartKind;

typedef enum {
  SV_BUNDLE_WANTS_RECEIPTS = 0x10, /* for every packet, so that it can tell when they stop */
  SV_BUNDLE_GIVES_RECEIPTS = 0x20,
} SvBundleFlag;

#define SV_MASK_BITS 63

/* Some of the packets before `newest`: bit 0 is the one just before it. */
typedef struct {
  uint16_t newest;
  uint64_t mask;
} SvSerials;

typedef struct {
  SvSerials missing; /* its newest has arrived */
  uint64_t older;    /* the mask goes on here */
  SvTime held;       /* how long ago */
  bool of_all;       /* one comes for every packet */
} SvReceipt;

/* `back` counts from the newest, and is from 1 to below SV_REPAIR_WINDOW. */
static inline bool sv_receipt_misses(const SvReceipt *receipt, int back) {
  return (back > SV_MASK_BITS ? receipt->older : receipt->missing.mask) >>
             (back - 1) % SV_MASK_BITS &
         1;
}

static inline void sv_receipt_miss(SvReceipt *receipt, int back) {
  *(back > SV_MASK_BITS ? &receipt->older : &receipt->missing.mask) |= (uint64_t)1
                                                                       << (back - 1) % SV_MASK_BITS;
}

typedef struct {
  SvWriter out;
  size_t room; /* for further parts, with their headers */
  uint8_t bytes[SV_MAX_BUNDLE];
} SvBundle;

void sv_bundle_start(SvBundle *bundle, int stream, size_t room);
void sv_bundle_flag(SvBundle *bundle, SvBundleFlag flag);
bool sv_bundle_is_empty(const SvBundle *bundle);
bool sv_bundle_fits(const SvBundle *bundle, size_t size);
/* Returns the writer for a part of `size` bytes. */
SvWriter *sv_bundle_add(SvBundle *bundle, SvPartKind kind, size_t size);
void sv_bundle_add_receipt(SvBundle *bundle, const SvReceipt *receipt);
void sv_bundle_finish(SvBundle *bundle, const uint8_t key[SV_BUNDLE_KEY_SIZE]);

typedef struct {
  int stream;
  unsigned flags;
  SvReader parts;
} SvBundleReader;

bool sv_bundle_is_genuine(const uint8_t *data, size_t size, const uint8_t key[SV_BUNDLE_KEY_SIZE]);
/* False if this is no bundle. It does not look at the tag. */
bool sv_bundle_read(SvBundleReader *reader, const uint8_t *data, size_t size);
/* False at the end, or at a part that is cut short. */
bool sv_bundle_next(SvBundleReader *reader, SvPartKind *kind, SvReader *part);
bool sv_receipt_read(SvReader *part, unsigned flags, SvReceipt *receipt);

size_t sv_serials_size(SvSerials serials);
void sv_serials_write(SvWriter *out, SvSerials serials);
SvSerials sv_serials_read(SvReader *in);
