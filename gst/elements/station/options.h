/* The properties of an element that has a station, and their values at the moment that it starts.
 */
#pragma once

#include <gst/gst.h>

#include "link/settings.h"
#include "net/settings.h"

typedef enum {
  SV_SECRET_KEY,
  SV_SECRET_PASSPHRASE,
  SV_SECRET_IDENTITY,
  SV_SECRET_PASSWORD,
  SV_SECRET_RELAY_KEY,
  SV_SECRET_AUTHORIZED,
  SV_SECRET_LISTEN_ONLY,
  SV_SECRET_KINDS,
} SvSecretKind;

typedef struct {
  SvLinkSettings link;
  SvNetSettings net;
  char *key_log_file, *callee;
  char *files[SV_SECRET_KINDS];
  gboolean spoken_code, error_on_loss;
} SvOptions;

typedef enum { SV_FOR_CHANNEL = 1, SV_FOR_HUB = 2 } SvOptionUser;

/* Their ids are from 1 to this. */
#define SV_MOST_OPTIONS 63

/* Starts as all zeros. Guarded by its element's object lock. */
typedef struct {
  GValue values[SV_MOST_OPTIONS + 1];
} SvOptionValues;

void sv_options_install(GObjectClass *object_class, SvOptionUser user);
void sv_option_values_set(SvOptionValues *values, guint id, const GValue *value);
void sv_option_values_get(const SvOptionValues *values, guint id, GValue *value);
void sv_option_values_clear(SvOptionValues *values);

/* Fails for settings that contradict each other. Clear the options either way. */
gboolean sv_options_read(SvOptions *options, const SvOptionValues *values, GError **error);
void sv_options_clear(SvOptions *options);
