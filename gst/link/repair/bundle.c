#include "link/repair/bundle.h"

#include <glib.h>

enum { HEAD = 2, TAG = crypto_shorthash_BYTES, KIND_SHIFT = 13, STREAM_BITS = 0x0f };
G_STATIC_ASSERT(SV_REPAIR_WINDOW <= 2 * SV_MASK_BITS && SV_MAX_STREAMS == STREAM_BITS + 1);

/* A mask goes seven bits to a byte, lowest first. A byte's top bit says that more follow. */
enum { BYTE_BITS = 7, MORE = 1 << BYTE_BITS };

static size_t mask_size(uint64_t mask) {
  size_t size = 1;
  while (mask >>= BYTE_BITS)
    size++;
  return size;
}

static void write_mask(SvWriter *out, uint64_t mask) {
  for (; mask >= MORE; mask >>= BYTE_BITS)
    sv_write8(out, (uint8_t)(mask | MORE));
  sv_write8(out, (uint8_t)mask);
}

static uint64_t read_mask(SvReader *in) {
  uint64_t mask = 0;
  for (int shift = 0; shift < SV_MASK_BITS; shift += BYTE_BITS) {
    uint8_t byte = sv_read8(in);
    mask |= (uint64_t)(byte & ~MORE) << shift;
    if (!(byte & MORE))
      return mask;
  }
  in->failed = true;
  return mask;
}

void sv_bundle_start(SvBundle *bundle, int stream, size_t room) {
  bundle->out = sv_writer(bundle->bytes, sizeof bundle->bytes);
  bundle->room = room;
  sv_write8(&bundle->out, SV_BUNDLE_BYTE);
  sv_write8(&bundle->out, (uint8_t)stream);
}

void sv_bundle_flag(SvBundle *bundle, SvBundleFlag flag) {
  bundle->bytes[1] |= flag;
}

bool sv_bundle_is_empty(const SvBundle *bundle) {
  return bundle->out.size == HEAD;
}

bool sv_bundle_fits(const SvBundle *bundle, size_t size) {
  return SV_PART_HEADER + size <= bundle->room;
}

SvWriter *sv_bundle_add(SvBundle *bundle, SvPartKind kind, size_t size) {
  bundle->room -= MIN(bundle->room, SV_PART_HEADER + size);
  sv_write16(&bundle->out, (uint16_t)(kind << KIND_SHIFT | size));
  return &bundle->out;
}

void sv_bundle_add_receipt(SvBundle *bundle, const SvReceipt *receipt) {
  size_t size =
      sv_serials_size(receipt->missing) + 1 + (receipt->older ? mask_size(receipt->older) : 0);
  SvWriter *out = sv_bundle_add(bundle, SV_PART_RECEIPT, size);
  sv_serials_write(out, receipt->missing);
  sv_write8(out, (uint8_t)CLAMP(receipt->held / SV_MS, 0, UINT8_MAX));
  if (receipt->older)
    write_mask(out, receipt->older);
  if (receipt->of_all)
    sv_bundle_flag(bundle, SV_BUNDLE_GIVES_RECEIPTS);
}

void sv_bundle_finish(SvBundle *bundle, const uint8_t key[SV_BUNDLE_KEY_SIZE]) {
  uint8_t tag[TAG];
  crypto_shorthash(tag, bundle->bytes, bundle->out.size, key);
  sv_write_bytes(&bundle->out, tag, TAG);
}

bool sv_bundle_is_genuine(const uint8_t *data, size_t size, const uint8_t key[SV_BUNDLE_KEY_SIZE]) {
  uint8_t tag[TAG];
  if (size < SV_BUNDLE_OVERHEAD || size > SV_MAX_BUNDLE)
    return false;
  crypto_shorthash(tag, data, size - TAG, key);
  return sodium_memcmp(tag, data + size - TAG, TAG) == 0;
}

bool sv_bundle_read(SvBundleReader *reader, const uint8_t *data, size_t size) {
  if (size < SV_BUNDLE_OVERHEAD || size > SV_MAX_BUNDLE || data[0] != SV_BUNDLE_BYTE)
    return false;
  *reader = (SvBundleReader){.stream = data[1] & STREAM_BITS,
                             .flags = data[1] & ~STREAM_BITS,
                             .parts = sv_reader(data + HEAD, size - SV_BUNDLE_OVERHEAD)};
  return true;
}

bool sv_bundle_next(SvBundleReader *reader, SvPartKind *kind, SvReader *part) {
  if (reader->parts.left == 0)
    return false;
  uint16_t header = sv_read16(&reader->parts);
  size_t size = header & ((1u << KIND_SHIFT) - 1);
  *kind = header >> KIND_SHIFT;
  *part = sv_reader(sv_read_bytes(&reader->parts, size), size);
  return !reader->parts.failed;
}

bool sv_receipt_read(SvReader *part, unsigned flags, SvReceipt *receipt) {
  receipt->missing = sv_serials_read(part);
  receipt->held = sv_read8(part) * SV_MS;
  receipt->older = part->left > 0 ? read_mask(part) : 0;
  receipt->of_all = flags & SV_BUNDLE_GIVES_RECEIPTS;
  return !part->failed;
}

size_t sv_serials_size(SvSerials serials) {
  return 2 + mask_size(serials.mask);
}

void sv_serials_write(SvWriter *out, SvSerials serials) {
  sv_write16(out, serials.newest);
  write_mask(out, serials.mask);
}

SvSerials sv_serials_read(SvReader *in) {
  uint16_t newest = sv_read16(in);
  return (SvSerials){newest, read_mask(in)};
}
