#include "elements/tunnel/llq-caps.h"

#include "elements/ciphers/caps_text.h"
#include "elements/tunnel/stages.h"

const char *const sv_llq_lane_names[SV_LLQ_LANES] = {"voice", "bulk"};

GstCaps *sv_llq_caps_join(GstCaps *const lanes[SV_LLQ_LANES]) {
  GstCaps *joined = gst_caps_from_string(SV_LLQ_CAPS);
  for (SvLlqLane lane = 0; lane < SV_LLQ_LANES; lane++) {
    if (!lanes[lane])
      continue;
    const GstStructure *fields = gst_caps_get_structure(lanes[lane], 0);
    gst_caps_set_simple(joined, sv_llq_lane_names[lane], G_TYPE_STRING,
                        gst_structure_get_name(fields), NULL);
    for (gint i = 0; i < gst_structure_n_fields(fields); i++) {
      const char *name = gst_structure_nth_field_name(fields, i);
      g_autofree char *prefixed = g_strconcat(sv_llq_lane_names[lane], "-", name, NULL);
      gst_caps_set_value(joined, prefixed, gst_structure_get_value(fields, name));
    }
  }
  return joined;
}

GstCaps *sv_llq_caps_of_lane(const GstCaps *joined, SvLlqLane lane) {
  const GstStructure *fields = gst_caps_get_structure(joined, 0);
  const char *media_type = gst_structure_get_string(fields, sv_llq_lane_names[lane]);
  if (!sv_is_media_type(media_type))
    return NULL;
  GstCaps *caps = gst_caps_new_empty_simple(media_type);
  g_autofree char *prefix = g_strconcat(sv_llq_lane_names[lane], "-", NULL);
  for (gint i = 0; i < gst_structure_n_fields(fields); i++) {
    const char *name = gst_structure_nth_field_name(fields, i);
    if (g_str_has_prefix(name, prefix) && name[strlen(prefix)])
      gst_caps_set_value(caps, name + strlen(prefix), gst_structure_get_value(fields, name));
  }
  return caps;
}

void sv_llq_caps_set_transfer(GstCaps *joined, SvLlqTransfer transfer) {
  if (transfer.id)
    gst_caps_set_simple(joined, "transfer", G_TYPE_INT, transfer.id, "transfer-live",
                        G_TYPE_BOOLEAN, transfer.live, NULL);
}

SvLlqTransfer sv_llq_caps_transfer(const GstCaps *joined) {
  SvLlqTransfer transfer = {0};
  gst_structure_get_int(gst_caps_get_structure(joined, 0), "transfer", &transfer.id);
  gst_structure_get_boolean(gst_caps_get_structure(joined, 0), "transfer-live", &transfer.live);
  return transfer;
}
