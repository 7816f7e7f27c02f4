#include "link/session/cells.h"

#include "core/limits.h"

/* A chunk starts with two bytes: these flags and its size. Size 0 is the start of the padding. */
enum { MEDIA = 0x8000, FIRST = 0x4000, LAST = 0x2000, SIZE_BITS = 0x1fff, CHUNK_HEADER = 2 };
enum { SEQUENCE_SIZE = 2, CONTROL_BACKLOG = 4 * SV_MAX_CONTROL };

void sv_cell_packer_init(SvCellPacker *packer, size_t size) {
  *packer = (SvCellPacker){.room = size - SEQUENCE_SIZE};
}

void sv_cell_packer_clear(SvCellPacker *packer) {
  for (int lane = 0; lane < SV_LANES; lane++) {
    while (!g_queue_is_empty(&packer->messages[lane]))
      g_bytes_unref(g_queue_pop_head(&packer->messages[lane]));
    packer->sent[lane] = packer->backlog[lane] = 0;
  }
}

/* A control message starts with its type and its stream. */
static bool has_its_like(const GQueue *messages, const uint8_t *data, size_t size) {
  for (const GList *link = messages->head; link; link = link->next)
    if (size >= 2 && g_bytes_get_size(link->data) == size &&
        memcmp(g_bytes_get_data(link->data, NULL), data, 2) == 0)
      return true;
  return false;
}

bool sv_cell_packer_add(SvCellPacker *packer, SvLane lane, const uint8_t *data, size_t size) {
  /* Repeats would pile up behind a message that has not even left. */
  if (lane == SV_LANE_CONTROL && has_its_like(&packer->messages[lane], data, size))
    return true;
  size_t limit = lane == SV_LANE_MEDIA ? SV_MAX_CELL_BACKLOG * packer->room : CONTROL_BACKLOG;
  if (size == 0 || packer->backlog[lane] + size > limit)
    return false;
  g_queue_push_tail(&packer->messages[lane], g_bytes_new(data, size));
  packer->backlog[lane] += size;
  return true;
}

size_t sv_cell_packer_spare(const SvCellPacker *packer) {
  size_t taken = CHUNK_HEADER;
  for (int lane = 0; lane < SV_LANES; lane++)
    taken += packer->backlog[lane] + (size_t)CHUNK_HEADER * packer->messages[lane].length;
  return packer->room - MIN(packer->room, taken);
}

/* Returns the room that it used. */
static size_t fill_lane(SvCellPacker *packer, SvLane lane, size_t room, SvWriter *out) {
  size_t used = 0;
  for (GBytes *message;
       used + CHUNK_HEADER < room && (message = g_queue_peek_head(&packer->messages[lane]));) {
    size_t size, sent = packer->sent[lane];
    const uint8_t *data = g_bytes_get_data(message, &size);
    size_t part = MIN(size - sent, room - used - CHUNK_HEADER);
    bool last = sent + part == size;
    sv_write16(out, (lane == SV_LANE_MEDIA ? MEDIA : 0) | (sent == 0 ? FIRST : 0) |
                        (last ? LAST : 0) | part);
    sv_write_bytes(out, data + sent, part);
    used += CHUNK_HEADER + part;
    packer->backlog[lane] -= part;
    packer->sent[lane] = last ? 0 : sent + part;
    if (last)
      g_bytes_unref(g_queue_pop_head(&packer->messages[lane]));
  }
  return used;
}

void sv_cell_packer_fill(SvCellPacker *packer, SvWriter *out) {
  /* Speech goes first, but cannot starve the rounds. */
  size_t room = packer->room, kept = packer->backlog[SV_LANE_CONTROL] > 0 ? room / 4 : 0;
  sv_write16(out, packer->sequence++);
  room -= fill_lane(packer, SV_LANE_MEDIA, room - kept, out);
  room -= fill_lane(packer, SV_LANE_CONTROL, room, out);
  uint8_t *padding = sv_write_space(out, room);
  if (padding)
    memset(padding, 0, room);
}

static void drop_partial(SvCellUnpacker *unpacker, SvLane lane) {
  g_clear_pointer(&unpacker->partial[lane], g_byte_array_unref);
}

void sv_cell_unpacker_clear(SvCellUnpacker *unpacker) {
  for (int lane = 0; lane < SV_LANES; lane++)
    drop_partial(unpacker, lane);
}

bool sv_cell_unpack(SvCellUnpacker *unpacker, SvReader *cell, SvCellDelivery *deliver, void *user) {
  uint16_t sequence = sv_read16(cell);
  while (cell->left >= CHUNK_HEADER) {
    uint16_t header = sv_read16(cell), size = header & SIZE_BITS;
    const uint8_t *data = sv_read_bytes(cell, size);
    SvLane lane = header & MEDIA ? SV_LANE_MEDIA : SV_LANE_CONTROL;
    GByteArray **partial = &unpacker->partial[lane];
    if (!data || size == 0)
      break;
    if (header & FIRST && header & LAST) {
      deliver(user, lane, data, size);
      continue;
    }
    if (header & FIRST) {
      drop_partial(unpacker, lane);
      *partial = g_byte_array_new();
    } else if (!*partial || unpacker->continues_in[lane] != sequence ||
               (*partial)->len + size > SV_MAX_CELL_BACKLOG * SV_MAX_CELL) {
      continue;
    }
    g_byte_array_append(*partial, data, size);
    unpacker->continues_in[lane] = sequence + 1;
    if (header & LAST) {
      deliver(user, lane, (*partial)->data, (*partial)->len);
      drop_partial(unpacker, lane);
    }
  }
  return !cell->failed;
}
