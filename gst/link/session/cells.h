/* Masquerade: control messages and media packed into cells of one size, which leave at one rate.
 * A message that is cut is joined again only from cells that arrive in a row. */
#pragma once

#include <glib.h>

#include "core/bytes.h"

typedef enum { SV_LANE_CONTROL, SV_LANE_MEDIA, SV_LANES } SvLane;

typedef struct {
  GQueue messages[SV_LANES]; /* of GBytes */
  size_t sent[SV_LANES];     /* bytes of each lane's first message */
  size_t backlog[SV_LANES];
  size_t room; /* for chunks, in one cell */
  uint16_t sequence;
} SvCellPacker;

/* `size` is what sv_cell_packer_fill writes each time. */
void sv_cell_packer_init(SvCellPacker *packer, size_t size);
void sv_cell_packer_clear(SvCellPacker *packer);
/* False if too much is waiting. */
bool sv_cell_packer_add(SvCellPacker *packer, SvLane lane, const uint8_t *data, size_t size);
/* The largest message that the next cell would still hold whole. */
size_t sv_cell_packer_spare(const SvCellPacker *packer);
void sv_cell_packer_fill(SvCellPacker *packer, SvWriter *out);

typedef struct {
  GByteArray *partial[SV_LANES];
  uint16_t continues_in[SV_LANES];
} SvCellUnpacker;

typedef void SvCellDelivery(void *user, SvLane lane, const uint8_t *data, size_t size);

bool sv_cell_unpack(SvCellUnpacker *unpacker, SvReader *cell, SvCellDelivery *deliver, void *user);
void sv_cell_unpacker_clear(SvCellUnpacker *unpacker);
