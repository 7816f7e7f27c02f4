/* Reading the fields of a status, a message or `stats`, any of which may be absent. */
#pragma once

#include <gst/gst.h>
#include <math.h>

/* Not finite if it is not known. */
static inline double sv_number_in(const GstStructure *fields, const char *name) {
  double number = NAN;
  gst_structure_get_double(fields, name, &number);
  return number;
}

static inline gboolean sv_flag_in(const GstStructure *fields, const char *name) {
  gboolean flag = FALSE;
  gst_structure_get_boolean(fields, name, &flag);
  return flag;
}

static inline gboolean sv_says(const GstStructure *fields, const char *name, const char *text) {
  return g_strcmp0(gst_structure_get_string(fields, name), text) == 0;
}
