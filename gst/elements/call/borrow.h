/* Shows a child's properties and action signals as its bin's own, so that no list needs keeping. */
#pragma once

#include <gst/gst.h>

/* Installs a twin of each of the lender's own properties that the class does not have yet, or only
 * of the one named. Their ids run up from `first_id`. */
void sv_borrow_properties(GObjectClass *object_class, GType lender, guint first_id,
                          const char *only);

/* Gives `type` each of the lender's action signals. They are passed on to the element whose pointer
 * lies at `offset` in the instance. */
void sv_borrow_actions(GType type, GType lender, gsize offset);
