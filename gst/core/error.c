#include "core/error.h"

G_DEFINE_QUARK(securevoice_error, sv_error)

bool sv_fail(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(SV_ERROR, 0, format, arguments));
  va_end(arguments);
  return false;
}
