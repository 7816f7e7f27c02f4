#include "tool/replay/pcapng.h"

#include <math.h>

#include "core/bytes.h"

enum { SECTION = 0x0a0d0d0a, INTERFACE = 1, OLD_PACKET = 2, PACKET = 6 };
enum { BYTE_ORDER_MARK = 0x1a2b3c4d, LEAST_BLOCK = 12, RESOLUTION = 9, OFFSET = 14 };

typedef struct {
  int link_type;
  uint64_t ticks_per_second;
  uint32_t offset; /* seconds */
} Interface;

struct SvPcapng {
  FILE *file;
  bool has_section, is_little;
  GArray *interfaces;
  GByteArray *block;
};

SvPcapng *sv_pcapng_open(FILE *file) {
  SvPcapng reader = {file, .interfaces = g_array_new(FALSE, FALSE, sizeof(Interface)),
                     .block = g_byte_array_new()};
  return g_memdup2(&reader, sizeof reader);
}

void sv_pcapng_close(SvPcapng *reader) {
  fclose(reader->file);
  g_array_unref(reader->interfaces);
  g_byte_array_unref(reader->block);
  g_free(reader);
}

static uint64_t read_number(const SvPcapng *reader, SvReader *in, int size) {
  uint64_t number = 0;
  for (int i = 0; i < size; i++)
    number |= (uint64_t)sv_read8(in) << 8 * (reader->is_little ? i : size - 1 - i);
  return number;
}

static const char *read_block(SvPcapng *reader, uint32_t *type, SvReader *body) {
  uint8_t start[LEAST_BLOCK];
  size_t got = fread(start, 1, sizeof start, reader->file);
  *body = (SvReader){0};
  if (got < sizeof start)
    return got > 0 ? "its last block is cut short" : NULL;
  if (sv_get32(start) == SECTION) {
    reader->is_little = sv_get32(start + 8) != BYTE_ORDER_MARK;
    reader->has_section =
        !reader->is_little || sv_get32(start + 8) == GUINT32_SWAP_LE_BE(BYTE_ORDER_MARK);
    g_array_set_size(reader->interfaces, 0);
  }
  SvReader in = sv_reader(start, sizeof start);
  *type = read_number(reader, &in, 4);
  size_t size = read_number(reader, &in, 4);
  if (!reader->has_section || size < LEAST_BLOCK || size > SV_MAX_PCAPNG_BLOCK || size % 4 != 0)
    return "a block has a bad header";
  uint8_t *bytes = g_byte_array_set_size(reader->block, size - 8)->data;
  sv_read_into(&in, bytes, 4);
  size -= LEAST_BLOCK;
  *body = sv_reader(bytes, size);
  return fread(bytes + 4, 1, size, reader->file) == size ? NULL : "its last block is cut short";
}

static const char *add_interface(SvPcapng *reader, SvReader *body) {
  Interface interface = {(int)read_number(reader, body, 2), .ticks_per_second = G_USEC_PER_SEC};
  sv_read_bytes(body, 6);
  while (!body->failed && body->left > 0) {
    uint64_t code = read_number(reader, body, 2), size = read_number(reader, body, 2);
    const uint8_t *bytes = sv_read_bytes(body, (size + 3) / 4 * 4);
    SvReader value = sv_reader(bytes, bytes ? size : 0);
    if (code == OFFSET)
      interface.offset = (uint32_t)read_number(reader, &value, 8);
    if (code == RESOLUTION) {
      uint8_t power = sv_read8(&value);
      interface.ticks_per_second = (uint64_t)fmin(pow(power & 0x80 ? 2 : 10, power & 0x7f), 0x1p63);
    }
  }
  if (reader->interfaces->len == SV_MAX_PCAPNG_INTERFACES)
    return "it has over " G_STRINGIFY(SV_MAX_PCAPNG_INTERFACES) " interfaces";
  g_array_append_val(reader->interfaces, interface);
  return body->failed ? "an interface is badly described" : NULL;
}

static const char *read_packet(SvPcapng *reader, uint32_t type, SvReader *body, SvFrame *frame) {
  uint64_t number = read_number(reader, body, type == PACKET ? 4 : 2);
  sv_read_bytes(body, type == PACKET ? 0 : 2);
  uint64_t ticks = read_number(reader, body, 4) << 32;
  ticks |= read_number(reader, body, 4);
  frame->size = read_number(reader, body, 4);
  frame->clipped = read_number(reader, body, 4) > frame->size;
  frame->data = sv_read_bytes(body, frame->size);
  if (body->failed || number >= reader->interfaces->len)
    return "a packet does not fit its block or its interface";
  const Interface *interface = &g_array_index(reader->interfaces, Interface, number);
  uint64_t rate = interface->ticks_per_second;
  frame->link_type = interface->link_type;
  frame->time = (uint32_t)(ticks / rate + interface->offset) * SV_SECOND +
                llround((double)(ticks % rate) / (double)rate * SV_SECOND);
  return NULL;
}

bool sv_pcapng_next(SvPcapng *reader, SvFrame *frame, const char **damage) {
  uint32_t type = 0;
  SvReader body;
  while (!(*damage = read_block(reader, &type, &body)) && body.at) {
    if (type == PACKET || type == OLD_PACKET)
      return !(*damage = read_packet(reader, type, &body, frame));
    if (type == INTERFACE && (*damage = add_interface(reader, &body)))
      break;
  }
  return false;
}
