/* Playout's decisions in the debug log. The logic knows nothing of GStreamer, so they are read from
 * its figures. */
#include "elements/playout/base-private.h"

#define GST_CAT_DEFAULT (SV_PLAYOUT_CLASS(self)->category)

void sv_playout_tell_story(SvPlayoutBase *self) {
#ifndef GST_DISABLE_GST_DEBUG
  if (gst_debug_category_get_threshold(GST_CAT_DEFAULT) < GST_LEVEL_DEBUG)
    return;
  const SvPlayoutStats was = self->told, is = sv_intake_stats(self->intake);
  self->told = is;
  if (is.target != was.target)
    GST_DEBUG_OBJECT(self, "aims for a delay of %.1f ms, with %.1f ms of jitter",
                     sv_in_ms(is.target), sv_in_ms(is.jitter));
  if (is.interruptions > was.interruptions)
    GST_DEBUG_OBJECT(self, "concealed %.1f ms for a %s packet",
                     sv_in_ms(is.concealed - was.concealed), is.late > was.late ? "late" : "lost");
  if (is.recovered > was.recovered)
    GST_DEBUG_OBJECT(self, "replaced a missing packet by the next one's FEC");
  if (is.stretched > was.stretched || is.shortened > was.shortened)
    GST_DEBUG_OBJECT(self, "changed the delay by %+.1f ms, towards %.1f ms",
                     sv_in_ms(is.stretched - was.stretched - is.shortened + was.shortened),
                     sv_in_ms(is.target));
  if (is.dropped + is.invalid + is.duplicates > was.dropped + was.invalid + was.duplicates)
    GST_DEBUG_OBJECT(self, "passed over packets: %u unplayed, %u invalid, %u duplicates",
                     (guint)(is.dropped - was.dropped), (guint)(is.invalid - was.invalid),
                     (guint)(is.duplicates - was.duplicates));
#endif
}
