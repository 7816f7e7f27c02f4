#include "elements/ciphers/gate.h"

enum { MOST_PADS = 64 };

static gboolean is_gate(GstObject *object) {
  static const char *const gates[] = {"valve", "output-selector", "input-selector", NULL};
  GstElementFactory *factory =
      GST_IS_ELEMENT(object) ? gst_element_get_factory(GST_ELEMENT(object)) : NULL;
  return factory && g_strv_contains(gates, GST_OBJECT_NAME(factory));
}

static gboolean visit(GstPad *source_pad, gpointer pads_left) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(source_pad);
  if (!peer || (*(int *)pads_left)-- <= 0)
    return FALSE;
  g_autoptr(GstObject) owner = gst_object_get_parent(GST_OBJECT(peer));
  return is_gate(owner) || gst_pad_forward(peer, visit, pads_left);
}

gboolean sv_has_gate_downstream(GstPad *source_pad) {
  return visit(source_pad, &(int){MOST_PADS});
}
