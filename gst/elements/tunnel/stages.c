#include "elements/tunnel/stages.h"

#include "core/units.h"

enum { ROOM_BEFORE = 32 };

#define UNCOUNTED "uncounted"

void sv_stage_describe(GstElementClass *klass, const char *name, const char *description) {
  gst_element_class_set_static_metadata(klass, name, "Filter/Network", description,
                                        "The gst-securevoice authors");
}

void sv_stage_add_template(GstElementClass *klass, const char *name, GstPadDirection direction,
                           const char *caps) {
  g_autoptr(GstCaps) parsed = gst_caps_from_string(caps);
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, parsed));
}

GParamSpec *sv_stage_stats_spec(const char *blurb) {
  return g_param_spec_boxed("stats", "Statistics", blurb, GST_TYPE_STRUCTURE,
                            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
}

GstPad *sv_stage_add_pad(GstElement *element, const char *name, GstPadEventFunction event,
                         GstPadChainFunction chain) {
  GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
  if (event)
    gst_pad_set_event_function(pad, event);
  if (chain)
    gst_pad_set_chain_function(pad, chain);
  else
    gst_pad_use_fixed_caps(pad);
  gst_element_add_pad(element, pad);
  return pad;
}

gint64 sv_stage_arrival(GstBuffer *buffer) {
  GstClockTime time = GST_BUFFER_DTS_OR_PTS(buffer);
  return time < (GstClockTime)-SV_LONG_AGO ? (SvTime)time : SV_NEVER;
}

GstMemory *sv_stage_memory_new(gsize size) {
  GstAllocationParams params = {.prefix = ROOM_BEFORE};
  return gst_allocator_alloc(NULL, size, &params);
}

static gboolean can_be_rewritten(GstBuffer *buffer, gsize headroom) {
  GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
  return memory && memory->offset >= headroom && gst_buffer_is_all_memory_writable(buffer) &&
         !GST_MEMORY_IS_READONLY(memory) && !memory->parent;
}

void sv_packet_open(SvOpenPacket *packet, GstBuffer *buffer, gsize headroom) {
  g_assert(headroom <= ROOM_BEFORE);
  packet->buffer = buffer = gst_buffer_make_writable(buffer);
  packet->size = gst_buffer_get_size(buffer);
  gboolean in_place = can_be_rewritten(buffer, headroom);
  packet->memory = in_place ? gst_buffer_peek_memory(buffer, 0) : sv_stage_memory_new(packet->size);
  gst_memory_resize(packet->memory, -(gssize)headroom, headroom + packet->size);
  gst_memory_map(packet->memory, &packet->map, GST_MAP_READWRITE);
  packet->data = packet->map.data + headroom;
  if (!in_place) {
    packet->size = gst_buffer_extract(buffer, 0, packet->data, packet->size);
    gst_buffer_replace_all_memory(buffer, packet->memory);
  }
}

GstBuffer *sv_packet_close(SvOpenPacket *packet, const guint8 *data, gsize size) {
  gssize skipped = data - packet->map.data;
  gst_memory_unmap(packet->memory, &packet->map);
  gst_memory_resize(packet->memory, skipped, size);
  return packet->buffer;
}

GstEvent *sv_new_link_event_uncount(GstEvent *event) {
  event = gst_event_make_writable(event);
  gst_structure_set(gst_event_writable_structure(event), UNCOUNTED, G_TYPE_BOOLEAN, TRUE, NULL);
  return event;
}

gboolean sv_new_link_event_is_counted(GstEvent *event) {
  return !gst_structure_has_field(gst_event_get_structure(event), UNCOUNTED);
}
