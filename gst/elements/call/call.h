#pragma once

#include <gst/gst.h>

#include "elements/call/coder.h"
#include "elements/call/hang_up.h"
#include "elements/call/tags.h"

#define SV_TYPE_SECURE_CALL (sv_secure_call_get_type())
G_DECLARE_FINAL_TYPE(GstSecureCall, sv_secure_call, SV, SECURE_CALL, GstBin)

/* The children that last as long as the bin, in the order that sound passes them. */
typedef enum {
  SV_CALL_IN,
  SV_CALL_IN_RESAMPLE,
  SV_CALL_SEAL,
  SV_CALL_CHANNEL,
  SV_CALL_OPEN,
  SV_CALL_PLAYOUT,
  SV_CALL_OUT_RESAMPLE,
  SV_CALL_OUT_CONVERT,
  SV_CALL_PARTS,
} SvCallPart;

extern const char *const sv_call_factories[SV_CALL_PARTS];

struct _GstSecureCall {
  GstBin parent;
  GstPad *sink, *source;
  GstElement *parts[SV_CALL_PARTS]; /* NULL where a stock element is not installed */
  SvHangUp hang_up;
  SvCallTags tags;
  gboolean mute; /* atomic */

  /* Under the object lock. */
  SvCoderSettings settings;
  GstElement *coder; /* between the resampler and the seal; made anew at each start */
};

void sv_call_install_properties(GObjectClass *object_class);
