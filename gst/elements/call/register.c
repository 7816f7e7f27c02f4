#include "elements/call/call.h"
#include "elements/call/debug.h"
#include "elements/elements.h"

GST_DEBUG_CATEGORY(sv_call_debug);

/* Last of all, since its class borrows properties from the other elements. */
gboolean sv_register_call_elements(GstPlugin *plugin) {
  GST_DEBUG_CATEGORY_INIT(sv_call_debug, "securecall", 0, "Secure call");
  return gst_element_register(plugin, "securecall", GST_RANK_NONE, SV_TYPE_SECURE_CALL);
}
