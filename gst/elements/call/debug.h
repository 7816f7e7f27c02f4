#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(sv_call_debug);
#define GST_CAT_DEFAULT sv_call_debug
