/**
 * SECTION:element-securecall
 *
 * A whole call on one UDP port: raw audio in, and the peer's raw audio out. Either pad may be left
 * unlinked.
 *
 * |[
 * gst-launch-1.0 autoaudiosrc ! securecall port=5004 key-file=call.key ! autoaudiosink
 * gst-launch-1.0 autoaudiosrc ! securecall peer=studio:5004 key-file=call.key ! autoaudiosink
 * ]|
 */
#include "elements/call/call.h"

G_DEFINE_FINAL_TYPE(GstSecureCall, sv_secure_call, GST_TYPE_BIN)

const char *const sv_call_factories[SV_CALL_PARTS] = {
    "queue",   "audioresample", "boatenc",       "boatchannel",
    "boatdec", "voiceplayout",  "audioresample", "audioconvert",
};

/* An application's search by name looks inside bins, so these keep clear of likely ones. */
static const char *const part_names[SV_CALL_PARTS] = {
    "call-in",   "call-in-resample", "call-seal",         "call-channel",
    "call-open", "call-playout",     "call-out-resample", "call-out-convert",
};

static GstFlowReturn take_input(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  if (!sv_hang_up_is_over(&SV_SECURE_CALL(parent)->hang_up))
    return gst_proxy_pad_chain_default(pad, parent, buffer);
  gst_buffer_unref(buffer);
  return GST_FLOW_EOS;
}

/* `parent` is the ghost pad. An end that only talks has no use for what it hears. */
static GstFlowReturn give_output(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstFlowReturn flow = gst_proxy_pad_chain_default(pad, parent, buffer);
  return flow == GST_FLOW_NOT_LINKED ? GST_FLOW_OK : flow;
}

static void link_pads(GstElement *from, const char *source, GstElement *to, const char *sink) {
  gst_element_link_pads_full(from, source, to, sink, GST_PAD_LINK_CHECK_NOTHING);
}

static gboolean replace_coder(GstSecureCall *self, GError **error) {
  GST_OBJECT_LOCK(self);
  SvCoderSettings settings = sv_coder_settings_complete(self->settings);
  GstElement *old = g_steal_pointer(&self->coder);
  GST_OBJECT_UNLOCK(self);
  if (old) {
    gst_element_set_state(old, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(self), old);
  }
  GstElement *coder = sv_coder_new(&settings, error);
  if (!coder)
    return FALSE;
  self->tags.music = settings.profile == SV_CODER_MUSIC;
  g_object_set(self->parts[SV_CALL_PLAYOUT], "music", self->tags.music, NULL);
  sv_call_input_configure(self->tags.input, settings.input_channel, settings.channels,
                          &self->hang_up.over);
  gst_bin_add(GST_BIN(self), coder);
  link_pads(self->parts[SV_CALL_IN_RESAMPLE], "src", coder, "sink");
  link_pads(coder, "src", self->parts[SV_CALL_SEAL], "sink");
  GST_OBJECT_LOCK(self);
  self->coder = coder;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean start(GstSecureCall *self) {
  g_autoptr(GError) error = NULL;
  for (int part = SV_CALL_PARTS - 1; part >= 0 && !error; part--)
    if (!self->parts[part])
      sv_set_missing_element(&error, sv_call_factories[part]);
  sv_hang_up_start(&self->hang_up);
  if (!error && replace_coder(self, &error))
    return TRUE;
  if (error->domain == GST_CORE_ERROR)
    GST_ELEMENT_ERROR(self, CORE, MISSING_PLUGIN, ("%s", error->message), (NULL));
  else
    GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
  return FALSE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start(SV_SECURE_CALL(element)))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS(sv_secure_call_parent_class)->change_state(element, transition);
}

static gboolean send_event(GstElement *element, GstEvent *event) {
  GstSecureCall *self = SV_SECURE_CALL(element);
  /* It is for the input. The live half would refuse it, and the whole would seem to have failed. */
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
    return gst_element_send_event(self->parts[SV_CALL_CHANNEL], event);
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS)
    return GST_ELEMENT_CLASS(sv_secure_call_parent_class)->send_event(element, event);
  sv_hang_up_now(&self->hang_up);
  /* At once, since the next source in the pipeline may be held up by the wait for a peer. */
  return gst_element_send_event(self->parts[SV_CALL_CHANNEL], event);
}

/* Applications and their users know the call by name, and not the channel inside it. */
static GstMessage *as_own(GstSecureCall *self, GstMessage *message) {
  g_autoptr(GstMessage) original = message;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT)
    return gst_message_new_element(GST_OBJECT(self),
                                   gst_structure_copy(gst_message_get_structure(original)));
  g_autoptr(GError) info = NULL;
  gst_message_parse_info(original, &info, NULL);
  g_autofree char *name = gst_element_get_name(self);
  g_autofree char *line = g_strdup_printf("%s: %s", name, info->message);
  return gst_message_new_info(GST_OBJECT(self), info, line);
}

static void handle_message(GstBin *bin, GstMessage *message) {
  GstSecureCall *self = SV_SECURE_CALL(bin);
  if (GST_MESSAGE_SRC(message) == GST_OBJECT_CAST(self->parts[SV_CALL_CHANNEL]) &&
      (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT ||
       GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO))
    message = as_own(self, message);
  GST_BIN_CLASS(sv_secure_call_parent_class)->handle_message(bin, message);
}

static GstPad *add_ghost(GstSecureCall *self, const char *name) {
  GstPad *pad = gst_ghost_pad_new_no_target_from_template(
      name, gst_element_get_pad_template(GST_ELEMENT(self), name));
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

static void connect_parts(GstSecureCall *self) {
  GstElement **parts = self->parts;
  for (int part = 1; part < SV_CALL_PARTS; part++)
    if (part != SV_CALL_SEAL)
      link_pads(parts[part - 1], part - 1 == SV_CALL_CHANNEL ? "src_0" : "src", parts[part],
                part == SV_CALL_CHANNEL ? "sink_0" : "sink");

  g_autoptr(GstPad) first = gst_element_get_static_pad(parts[0], "sink");
  g_autoptr(GstPad) last = gst_element_get_static_pad(parts[SV_CALL_PARTS - 1], "src");
  g_autoptr(GstPad) output = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(self->source)));
  gst_ghost_pad_set_target(GST_GHOST_PAD(self->sink), first);
  gst_ghost_pad_set_target(GST_GHOST_PAD(self->source), last);
  gst_pad_set_chain_function(self->sink, take_input);
  gst_pad_set_chain_function(output, give_output);
  sv_call_tags_watch(&self->tags, SV_CALL_INPUT(parts[SV_CALL_IN]), parts[SV_CALL_SEAL],
                     parts[SV_CALL_CHANNEL]);
}

/* Both halves always exist. An unlinked one carries no sound, but still its end's hang-up. */
static void sv_secure_call_init(GstSecureCall *self) {
  gboolean complete = TRUE;
  self->settings = SV_CODER_DEFAULTS;
  self->sink = add_ghost(self, "sink");
  self->source = add_ghost(self, "src");
  for (int part = 0; part < SV_CALL_PARTS; part++) {
    self->parts[part] = part == SV_CALL_IN
                            ? sv_call_input_new(part_names[part])
                            : gst_element_factory_make(sv_call_factories[part], part_names[part]);
    complete &= self->parts[part] && gst_bin_add(GST_BIN(self), self->parts[part]);
  }
  sv_hang_up_init(&self->hang_up, GST_ELEMENT(self), self->sink);
  sv_hang_up_watch(&self->hang_up, self->parts[SV_CALL_SEAL], self->parts[SV_CALL_CHANNEL],
                   self->parts[SV_CALL_OPEN]);
  if (complete)
    connect_parts(self);
}

static void finalize(GObject *object) {
  sv_hang_up_clear(&SV_SECURE_CALL(object)->hang_up);
  G_OBJECT_CLASS(sv_secure_call_parent_class)->finalize(object);
}

static void sv_secure_call_class_init(GstSecureCallClass *klass) {
  static GstStaticPadTemplate pads[] = {
      GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-raw")),
      GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-raw"))};
  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  G_OBJECT_CLASS(klass)->finalize = finalize;
  element_class->change_state = change_state;
  element_class->send_event = send_event;
  GST_BIN_CLASS(klass)->handle_message = handle_message;
  sv_call_install_properties(G_OBJECT_CLASS(klass));
  gst_element_class_add_static_pad_template(element_class, &pads[0]);
  gst_element_class_add_static_pad_template(element_class, &pads[1]);
  gst_element_class_set_static_metadata(element_class, "Secure call", "Source/Sink/Network/Audio",
                                        "Makes an authenticated, encrypted two-way voice call",
                                        "The gst-securevoice authors");
}
