#include "core/limits.h"
#include "elements/playout/base-private.h"
#include "elements/playout/stats.h"

enum { PROP_ALGORITHM = 1, PROP_MIN_DELAY, PROP_MAX_DELAY, PROP_SMOOTHNESS, PROP_STATS };

static GType algorithm_type(void) {
  static gsize type;
  static GEnumValue values[16];
  if (g_once_init_enter(&type)) {
    for (int i = 0; sv_estimators[i]; i++) {
      g_assert(i + 1 < (int)G_N_ELEMENTS(values));
      values[i] = (GEnumValue){i, sv_estimators[i]->description, sv_estimators[i]->name};
    }
    g_once_init_leave(&type, g_enum_register_static("SvPlayoutAlgorithm", values));
  }
  return type;
}

static int index_of(const SvEstimator *estimator) {
  int index = 0;
  while (sv_estimators[index] != estimator)
    index++;
  return index;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  SvPlayoutBase *self = (SvPlayoutBase *)object;
  g_mutex_lock(&self->lock);
  switch (id) {
  case PROP_ALGORITHM:
    self->settings.estimator = sv_estimators[g_value_get_enum(value)];
    break;
  case PROP_MIN_DELAY:
    self->settings.min_delay = g_value_get_uint(value) * SV_MS;
    break;
  case PROP_MAX_DELAY:
    self->settings.max_delay = g_value_get_uint(value) * SV_MS;
    break;
  case PROP_SMOOTHNESS:
    self->settings.smoothness = g_value_get_double(value);
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
  sv_intake_configure(self->intake, &self->settings);
  g_mutex_unlock(&self->lock);
}

static GstStructure *make_stats(SvPlayoutBase *self) {
  SvPlayoutStats figures = sv_intake_stats(self->intake);
  GstStructure *stats = sv_playout_stats_to_structure(&figures);
  if (SV_PLAYOUT_CLASS(self)->add_stats)
    SV_PLAYOUT_CLASS(self)->add_stats(self, stats);
  return stats;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  SvPlayoutBase *self = (SvPlayoutBase *)object;
  g_mutex_lock(&self->lock);
  SvPlayoutSettings settings = self->settings;
  GstStructure *stats = id == PROP_STATS ? make_stats(self) : NULL;
  g_mutex_unlock(&self->lock);
  switch (id) {
  case PROP_ALGORITHM:
    g_value_set_enum(value, index_of(settings.estimator));
    break;
  case PROP_MIN_DELAY:
    g_value_set_uint(value, settings.min_delay / SV_MS);
    break;
  case PROP_MAX_DELAY:
    g_value_set_uint(value, settings.max_delay / SV_MS);
    break;
  case PROP_SMOOTHNESS:
    g_value_set_double(value, settings.smoothness);
    break;
  case PROP_STATS:
    g_value_take_boxed(value, stats);
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

gboolean sv_playout_check_settings(SvPlayoutBase *self) {
  guint least, most;
  g_object_get(self, "min-delay", &least, "max-delay", &most, NULL);
  if (least > most)
    GST_ELEMENT_ERROR(self, LIBRARY, SETTINGS,
                      ("min-delay (%u ms) is more than max-delay (%u ms). Lower the one or raise "
                       "the other.",
                       least, most),
                      (NULL));
  return least <= most;
}

void sv_playout_install_properties(GObjectClass *class) {
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
  const SvPlayoutSettings defaults = SV_PLAYOUT_DEFAULTS;
  const guint most_ms = SV_MAX_PLAYOUT_DELAY / SV_MS;
  class->set_property = set_property;
  class->get_property = get_property;
  g_object_class_install_property(class, PROP_ALGORITHM,
                                  g_param_spec_enum("algorithm", "Algorithm",
                                                    "How the delay is chosen", algorithm_type(),
                                                    index_of(defaults.estimator), flags));
  g_object_class_install_property(
      class, PROP_MIN_DELAY,
      g_param_spec_uint("min-delay", "Minimum delay",
                        "The least time that the fastest packets are held, in ms", 0, most_ms,
                        defaults.min_delay / SV_MS, flags));
  g_object_class_install_property(
      class, PROP_MAX_DELAY,
      g_param_spec_uint("max-delay", "Maximum delay",
                        "The most audio that is held, in ms. Past it the oldest is dropped", 1,
                        most_ms, defaults.max_delay / SV_MS, flags));
  g_object_class_install_property(
      class, PROP_SMOOTHNESS,
      g_param_spec_double("smoothness", "Smoothness",
                          "For algorithm=auto: 0 favours low delay, 1 favours few interruptions", 0,
                          1, defaults.smoothness, flags));
  g_object_class_install_property(
      class, PROP_STATS,
      g_param_spec_boxed("stats", "Statistics",
                         "Packet counts, delays and durations in ms, and an estimated MOS",
                         GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_type_mark_as_plugin_api(algorithm_type(), 0);
}
