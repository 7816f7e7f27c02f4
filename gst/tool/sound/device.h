/* A microphone or a loudspeaker that may be missing, die and return, as a bin that never fails.
 * Silence, or a sink that discards, stands in for it meanwhile. It tells the user of each change.
 */
#pragma once

#include "tool/sound/catalog.h"

G_DECLARE_FINAL_TYPE(SvDevice, sv_device, SV, DEVICE, GstBin)

typedef struct {
  SvDeviceKind kind;
  const char *name; /* NULL for the default; it must outlive the device */
  int buffer_ms;
  guint least_channels; /* of a microphone */
} SvDeviceSettings;

SvDevice *sv_device_new(const SvDeviceSettings *settings);

/* Once the pipeline is playing. From then on the main loop looks after the device. A loudspeaker
 * needs the pipeline to run on a clock from timing.h. */
void sv_device_start(SvDevice *device);
/* Before the pipeline is stopped. */
void sv_device_stop(SvDevice *device);

gboolean sv_device_is_missing(SvDevice *device);
