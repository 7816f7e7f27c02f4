#include "tool/call/mistakes.h"

#include "tool/command.h"

enum { LEAST_BUFFER_MS = 8, MOST_BUFFER_MS = 1000 };

/* The option, such as key-file, that names the file at `path`, or NULL. */
static const char *option_with_file(GstElement *call, const char *path) {
  guint count;
  g_autofree GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(call), &count);
  for (guint i = 0; i < count; i++) {
    g_autofree char *file = NULL;
    if (g_str_has_suffix(specs[i]->name, "-file"))
      g_object_get(call, specs[i]->name, &file, NULL);
    if (sv_is_same_file(file, path))
      return specs[i]->name;
  }
  return NULL;
}

static gboolean goes_against_broadcast(GstElement *call, const SvSoundOptions *sound) {
  gboolean broadcast;
  g_autofree char *peer = NULL;
  if (!g_object_class_find_property(G_OBJECT_GET_CLASS(call), "broadcast"))
    return FALSE;
  g_object_get(call, "broadcast", &broadcast, "peer", &peer, NULL);
  return broadcast && (peer ? sound->record || sound->output : sound->play || sound->input);
}

/* Such as hw:1,0. No element has a colon in its name, but a URI may stand for one. */
static gboolean is_device_name(const char *elements) {
  return elements && elements[strcspn(elements, ": ")] == ':' && !strstr(elements, "://");
}

gboolean sv_complain_of_mistakes(const SvSoundOptions *sound, GstElement *call) {
  const char *recording = sound->record ? sound->record : sound->record_both;
  const char *overwritten =
      sv_is_same_file(sound->play, recording) ? "play" : option_with_file(call, recording);
  if (!!sound->play + !!sound->source + !!sound->input > 1)
    sv_complain("give only one of --input, --play and --source.");
  else if ((sound->output && sound->sink) || (sound->record && sound->record_both))
    sv_complain("give only one of --output and --sink, and one of --record and --record-both.");
  else if (is_device_name(sound->source))
    sv_complain("--source takes GStreamer elements. For a device, write --input %s.",
                sound->source);
  else if (is_device_name(sound->sink))
    sv_complain("--sink takes GStreamer elements. For a device, write --output %s.", sound->sink);
  else if (overwritten)
    sv_complain("the recording would overwrite the file of --%s.", overwritten);
  else if (goes_against_broadcast(call, sound))
    sv_complain("a broadcast has no way back: --play goes with --peer, and --record with --port.");
  else if (sound->buffer_ms < LEAST_BUFFER_MS || sound->buffer_ms > MOST_BUFFER_MS)
    sv_complain("--buffer takes %d to %d ms.", LEAST_BUFFER_MS, MOST_BUFFER_MS);
  else
    return FALSE;
  return TRUE;
}
