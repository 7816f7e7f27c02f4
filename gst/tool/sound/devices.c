/* securevoice devices */
#include "core/text.h"
#include "tool/command.h"
#include "tool/json.h"
#include "tool/sound/catalog.h"

extern const SvCommand sv_devices_command;

static GstStructure *describe(GstDevice *device) {
  g_autofree char *name = sv_catalog_name_of(device),
                  *description = gst_device_get_display_name(device);
  g_autoptr(GstStructure) properties = gst_device_get_properties(device);
  gboolean is_default = FALSE;
  if (properties)
    gst_structure_get_boolean(properties, "is-default", &is_default);
  return gst_structure_new("device", "name", G_TYPE_STRING, name, "description", G_TYPE_STRING,
                           description, "default", G_TYPE_BOOLEAN, is_default, NULL);
}

/* A Bluetooth device chooses its own name. */
static void print(const GstStructure *device) {
  gboolean is_default = FALSE;
  gst_structure_get_boolean(device, "default", &is_default);
  g_autofree char *line = g_strdup_printf("%-40s  %s%s", gst_structure_get_string(device, "name"),
                                          gst_structure_get_string(device, "description"),
                                          is_default ? " (default)" : "");
  char printable[512];
  sv_text_printable(printable, sizeof printable, line, strlen(line));
  g_print("  %s\n", printable);
}

static SvExit run(int argc, char **argv) {
  static const char *const fields[] = {"inputs", "outputs"};
  static const char *const titles[] = {"Microphones, for --input", "Loudspeakers, for --output"};
  gboolean json = FALSE;
  const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
                                  {0}};
  if (!sv_command_parse(&sv_devices_command, options, &argc, &argv, 0, 0))
    return SV_EXIT_USAGE;
  sv_start_gstreamer();
  g_autoptr(GstStructure) all = gst_structure_new_empty("devices");
  for (SvDeviceKind kind = SV_MICROPHONE; kind <= SV_LOUDSPEAKER; kind++) {
    GList *devices = sv_catalog_list(kind);
    sv_json_append(all, fields[kind], NULL);
    if (!json)
      g_print("%s:\n%s", titles[kind],
              devices ? "" : "  none: no sound server or sound card answers\n");
    for (GList *item = devices; item; item = item->next) {
      GstStructure *device = describe(item->data);
      if (!json)
        print(device);
      sv_json_append(all, fields[kind], device);
    }
    g_list_free_full(devices, gst_object_unref);
  }
  if (json)
    sv_json_print(all);
  return SV_EXIT_OK;
}

const SvCommand sv_devices_command = {
    .name = "devices",
    .arguments = "",
    .summary = "List the microphones and loudspeakers that --input and --output take",
    .example = "securevoice devices",
    .run = run,
};
