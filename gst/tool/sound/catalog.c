#include "tool/sound/catalog.h"

#include "config.h"
#include "core/error.h"
#include "tool/sound/pulse_input.h"

#define ALSA_PREFIX "alsa:"

GList *sv_catalog_list(SvDeviceKind kind) {
  const char *classes = kind == SV_MICROPHONE ? "Audio/Source" : "Audio/Sink";
  GList *factories = gst_device_provider_factory_list_get_device_providers(GST_RANK_MARGINAL);
  GList *devices = NULL;
  factories = g_list_sort(factories, gst_plugin_feature_rank_compare_func);
  for (GList *item = factories; item; item = item->next) {
    g_autoptr(GstDeviceProvider) provider =
        gst_device_provider_factory_has_classes(item->data, classes)
            ? gst_device_provider_factory_get(item->data)
            : NULL;
    GList *found = provider ? gst_device_provider_get_devices(provider) : NULL;
    for (GList *device = found; device; device = device->next)
      if (gst_device_has_classes(device->data, classes))
        devices = g_list_append(devices, gst_object_ref(device->data));
    g_list_free_full(found, gst_object_unref);
  }
  gst_plugin_feature_list_free(factories);
  return devices;
}

/* PulseAudio's and ALSA's devices have an internal name, and PipeWire's a node's. */
char *sv_catalog_name_of(GstDevice *device) {
  char *name = NULL;
  g_autoptr(GstStructure) properties = gst_device_get_properties(device);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(device), "internal-name"))
    g_object_get(device, "internal-name", &name, NULL);
  else if (properties)
    name = g_strdup(gst_structure_get_string(properties, "node.name"));
  return name ? name : gst_device_get_display_name(device);
}

static GstDevice *find(SvDeviceKind kind, const char *name) {
  GList *devices = sv_catalog_list(kind);
  GstDevice *found = NULL;
  for (GList *item = devices; item && !found; item = item->next) {
    g_autofree char *own = sv_catalog_name_of(item->data);
    g_autofree char *shown = gst_device_get_display_name(item->data);
    if (g_str_equal(name, own) || g_str_equal(name, shown))
      found = gst_object_ref(item->data);
  }
  g_list_free_full(devices, gst_object_unref);
  return found;
}

gboolean sv_catalog_has(SvDeviceKind kind, const char *name) {
  g_autoptr(GstDevice) device = find(kind, name);
  return device != NULL;
}

/* Takes the element, and gives it back if it opens. */
static GstElement *tried(GstElement *element, GError **error) {
#if HAVE_PULSE
  element = sv_pulse_input_in_place_of(element);
#endif
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(element, bus);
  gboolean opens = gst_element_set_state(element, GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS;
  gst_element_set_state(element, GST_STATE_NULL);
  gst_element_set_bus(element, NULL);
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  gst_bus_set_flushing(bus, TRUE);
  if (opens)
    return element;
  if (message)
    gst_message_parse_error(message, error, NULL);
  else
    sv_fail(error, "it does not open");
  gst_object_unref(gst_object_ref_sink(element));
  return NULL;
}

/* autoaudiosrc and autoaudiosink choose in the same way, but hide the buffer sizes, and stand in a
 * dummy where there is no device. Elements of lower rank reach READY without one. */
static GstElement *open_default(SvDeviceKind kind, GError **error) {
  GstElementFactoryListType type =
      kind == SV_MICROPHONE ? GST_ELEMENT_FACTORY_TYPE_SRC : GST_ELEMENT_FACTORY_TYPE_SINK;
  GList *factories = g_list_sort(gst_element_factory_list_get_elements(
                                     type | GST_ELEMENT_FACTORY_TYPE_MEDIA_AUDIO, GST_RANK_PRIMARY),
                                 gst_plugin_feature_rank_compare_func);
  GstElement *device = NULL;
  for (GList *item = factories; item && !device; item = item->next)
    if ((device = gst_element_factory_create(item->data, NULL)))
      device = tried(device, NULL);
  if (!device)
    sv_fail(error, factories ? "no sound server or sound card answers"
                             : "GStreamer's plugins for PulseAudio and ALSA are not installed");
  gst_plugin_feature_list_free(factories);
  return device;
}

static GstElement *open_alsa(SvDeviceKind kind, const char *name, GError **error) {
  GstElement *device =
      gst_element_factory_make(kind == SV_MICROPHONE ? "alsasrc" : "alsasink", NULL);
  if (!device) {
    sv_fail(error, "GStreamer's plugin for ALSA is not installed");
    return NULL;
  }
  g_object_set(device, "device",
               g_str_has_prefix(name, ALSA_PREFIX) ? name + strlen(ALSA_PREFIX) : name, NULL);
  return tried(device, error);
}

GstElement *sv_catalog_open(SvDeviceKind kind, const char *name, GError **error) {
  if (!name || g_str_equal(name, "default"))
    return open_default(kind, error);
  g_autoptr(GstDevice) listed = find(kind, name);
  GstElement *device = listed ? gst_device_create_element(listed, NULL) : NULL;
  if (device)
    return tried(device, error);
  if (strchr(name, ':'))
    return open_alsa(kind, name, error);
  sv_fail(error, "'securevoice devices' does not list it");
  return NULL;
}
