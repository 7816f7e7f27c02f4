/* What a buffer carries between a channel's pads and its cipher elements. */
#pragma once

#include "elements/channel/seats.h"

/* Says which channel's sealer made these bytes. A sink pad sends nothing without it. */
typedef struct {
  GstMeta parent;
  const SvSeats *seats;
  int stream;
  gsize size;
} SvSealedMeta;

void sv_buffer_add_sealed_meta(GstBuffer *buffer, const SvSeats *seats, int stream, gsize size);
SvSealedMeta *sv_buffer_get_sealed_meta(GstBuffer *buffer);

/* The channel opens a packet as it arrives, so that nothing forged can take up room in a queue. Its
 * source pad pushes the sealed bytes, and this holds the rest for the opener. */
typedef struct {
  GstMeta parent;
  const SvSeats *seats;
  int stream;
  SvOpened opened;
  GstMemory *plain;
} SvOpenedMeta;

/* From an SV_EVENT_PACKET. */
GstBuffer *sv_opened_buffer_new(const SvSeats *seats, const SvEvent *event);
SvOpenedMeta *sv_buffer_get_opened_meta(GstBuffer *buffer);
