#include "tool/command.h"

#include <sys/stat.h>

#include "config.h"
#include "elements/elements.h"

void sv_complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_printerr("securevoice: %s\n", line);
}

void sv_print_version(void) {
  g_print("securevoice " VERSION "\nfeatures:%s%s%s%s%s%s%s\n", HAVE_SPANDSP ? " spandsp" : "",
          HAVE_GNUTLS ? " gnutls" : "", HAVE_SRTP ? " srtp" : "", HAVE_PCAP ? " pcap" : "",
          HAVE_JSON ? " json" : "", HAVE_PULSE ? " pulse" : "", HAVE_ML_KEM ? " post-quantum" : "");
}

gboolean sv_is_same_file(const char *one, const char *other) {
  struct stat a, b;
  if (!one || !other)
    return FALSE;
  if (stat(one, &a) == 0 && stat(other, &b) == 0)
    return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
  g_autofree char *one_name = g_canonicalize_filename(one, NULL);
  g_autofree char *other_name = g_canonicalize_filename(other, NULL);
  return g_str_equal(one_name, other_name);
}

void sv_start_gstreamer(void) {
  gst_init(NULL, NULL);
  sv_register_elements(NULL);
}

void sv_start_gstreamer_bare(void) {
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
}
