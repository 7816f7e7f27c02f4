/* The sound devices of this machine, by the names that --input and --output take. */
#pragma once

#include <gst/gst.h>

typedef enum { SV_MICROPHONE, SV_LOUDSPEAKER } SvDeviceKind;

/* Of GstDevice, for g_list_free_full() with gst_object_unref(). */
GList *sv_catalog_list(SvDeviceKind kind);
char *sv_catalog_name_of(GstDevice *device);

/* An element that has reached READY, and is back in NULL. `name` is from the list, or ALSA's, or
 * NULL for the default. An error is a clause. */
GstElement *sv_catalog_open(SvDeviceKind kind, const char *name, GError **error);

/* Whether the list has a device of that name. */
gboolean sv_catalog_has(SvDeviceKind kind, const char *name);
