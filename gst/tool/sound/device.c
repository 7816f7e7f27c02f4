#include "tool/sound/device.h"

#include "tool/command.h"
#include "tool/sound/timing.h"

/* In ticks: to prove itself, between attempts to open it, and of silence until it is given up. */
enum { TICK_MS = 100, TRIAL_TICKS = 2, RETRY_TICKS = 5, STALL_TICKS = 30 };

typedef enum { ABSENT, ON_TRIAL, WORKING } Health;

struct _SvDevice {
  GstBin parent;
  SvDeviceSettings settings;
  GstPad *pad;
  GstElement *part;     /* the bin with the hardware, or the stand-in */
  GstElement *hardware; /* NULL while ABSENT */
  Health health;
  gboolean reported_missing;
  char *opened_as; /* the sound server's name for a device that the user named */
  guint timer, ticks, idle_ticks;
  int blocks, ended; /* atomic */
  char *failure;     /* under the object lock */
};

G_DEFINE_FINAL_TYPE(SvDevice, sv_device, GST_TYPE_BIN)

static gboolean is_microphone(const SvDevice *self) {
  return self->settings.kind == SV_MICROPHONE;
}

static char *copy_failure(SvDevice *self) {
  GST_OBJECT_LOCK(self);
  char *failure = g_strdup(self->failure);
  GST_OBJECT_UNLOCK(self);
  return failure;
}

static void handle_message(GstBin *bin, GstMessage *message) {
  SvDevice *self = SV_DEVICE(bin);
  g_autoptr(GError) error = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, NULL);
  GST_OBJECT_LOCK(self);
  if (error && !self->failure)
    self->failure = g_strdup(error->message);
  GST_OBJECT_UNLOCK(self);
  /* A device's warnings are of single overruns, in GStreamer's terms. */
  if (error || GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
    gst_message_unref(message);
  else
    GST_BIN_CLASS(sv_device_parent_class)->handle_message(bin, message);
}

static GstPadProbeReturn watch(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, gpointer data) {
  SvDevice *self = data;
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    g_atomic_int_inc(&self->blocks);
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
    /* A source that fails ends its stream, which would hang up. */
    g_autofree char *failure = copy_failure(self);
    if (failure && is_microphone(self))
      return GST_PAD_PROBE_DROP;
    g_atomic_int_set(&self->ended, TRUE);
  }
  return GST_PAD_PROBE_OK;
}

/* These three keep a loudspeaker's troubles from what feeds it. */
static GstFlowReturn take_block(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  gst_proxy_pad_chain_default(pad, parent, buffer);
  return GST_FLOW_OK;
}

static gboolean take_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  gst_pad_event_default(pad, parent, event);
  return TRUE;
}

static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  GstCaps *filter;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_set_accept_caps_result(query, TRUE);
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &filter);
    gst_query_set_caps_result(query, filter ? filter : GST_CAPS_ANY);
  } else {
    return gst_pad_query_default(pad, parent, query);
  }
  return TRUE;
}

static gboolean has_property(GstElement *element, const char *name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(element), name) != NULL;
}

static GstElement *parse(const char *description) {
  return gst_parse_bin_from_description(description, TRUE, NULL);
}

static GstElement *make_stand_in(SvDevice *self) {
  g_autofree char *silence =
      g_strdup_printf("audiotestsrc is-live=true wave=silence samplesperbuffer=480 ! "
                      "capsfilter caps=audio/x-raw,rate=48000,channels=%u",
                      MAX(self->settings.least_channels, 1));
  return parse(is_microphone(self) ? silence : "fakesink async=false");
}

static GstElement *make_part(SvDevice *self, GstElement *hardware) {
  /* At the codec's own rate where it can be had, since resampling adds delay. */
  g_autofree char *formats =
      g_strdup_printf("capsfilter caps=\"audio/x-raw,rate=48000,channels=[%u,64];audio/x-raw\"",
                      MAX(self->settings.least_channels, 1));
  GstElement *part = gst_bin_new(NULL);
  GstElement *adapter = parse(is_microphone(self) ? formats : "audioconvert ! audioresample");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(adapter, GST_PAD_NAME(self->pad));
  gst_bin_add_many(GST_BIN(part), adapter, hardware, NULL);
  gst_element_link(is_microphone(self) ? hardware : adapter,
                   is_microphone(self) ? adapter : hardware);
  gst_element_add_pad(part, gst_ghost_pad_new(GST_PAD_NAME(self->pad), pad));
  return part;
}

static void discard(SvDevice *self, GstElement *part) {
  gst_element_set_locked_state(part, TRUE);
  gst_element_set_state(part, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(self), part);
}

/* A source is linked before it runs, and a sink runs before it is linked. */
static void install(SvDevice *self, GstElement *hardware) {
  GstElement *old = self->part;
  self->hardware = hardware;
  self->part = hardware ? make_part(self, hardware) : make_stand_in(self);
  g_autoptr(GstPad) target = gst_element_get_static_pad(self->part, GST_PAD_NAME(self->pad));
  gst_bin_add(GST_BIN(self), self->part);
  if (old && is_microphone(self))
    discard(self, old);
  if (!is_microphone(self))
    gst_element_sync_state_with_parent(self->part);
  gst_ghost_pad_set_target(GST_GHOST_PAD(self->pad), target);
  if (old && !is_microphone(self))
    discard(self, old);
  if (is_microphone(self))
    gst_element_sync_state_with_parent(self->part);
  self->ticks = self->idle_ticks = 0;
}

static char *title_of(SvDevice *self) {
  const char *name = self->settings.name;
  return g_strconcat("the ", is_microphone(self) ? "microphone" : "loudspeaker", name ? " " : NULL,
                     name, NULL);
}

static void report_missing(SvDevice *self, const char *cause) {
  g_autofree char *title = title_of(self), *clause = g_strdelimit(g_strdup(cause), "\n", ' ');
  if (g_str_has_suffix(clause, "."))
    clause[strlen(clause) - 1] = '\0';
  if (!self->reported_missing)
    sv_complain("warning: %s %s (%s), so %s. It will be opened as soon as it is there.", title,
                self->health == WORKING ? "has stopped working" : "is missing", clause,
                is_microphone(self) ? "the peer hears silence" : "you hear nothing");
  self->reported_missing = TRUE;
}

static void try_to_open(SvDevice *self) {
  g_autoptr(GError) error = NULL;
  GstElement *hardware = sv_catalog_open(self->settings.kind, self->settings.name, &error);
  self->ticks = 0;
  if (!hardware) {
    report_missing(self, error->message);
    return;
  }
  GST_OBJECT_LOCK(self);
  g_clear_pointer(&self->failure, g_free);
  GST_OBJECT_UNLOCK(self);
  g_clear_pointer(&self->opened_as, g_free);
  if (self->settings.name && has_property(hardware, "current-device"))
    g_object_get(hardware, "device", &self->opened_as, NULL);
  (is_microphone(self) ? sv_time_microphone : sv_time_loudspeaker)(hardware,
                                                                   self->settings.buffer_ms);
  install(self, hardware);
  self->health = ON_TRIAL;
}

/* When a device is unplugged, a sound server moves its streams to another. Whoever named a headset
 * does not want the room's microphone in its place. */
static gboolean was_unplugged(SvDevice *self) {
  g_autofree char *current = NULL;
  if (self->opened_as)
    g_object_get(self->hardware, "current-device", &current, NULL);
  return current && !g_str_equal(current, self->opened_as) &&
         !sv_catalog_has(self->settings.kind, self->opened_as);
}

static char *find_fault(SvDevice *self) {
  char *failure = copy_failure(self);
  self->idle_ticks = g_atomic_int_and(&self->blocks, 0) ? 0 : self->idle_ticks + 1;
  if (failure)
    return failure;
  if (self->idle_ticks > STALL_TICKS)
    return g_strdup(is_microphone(self) ? "it delivers nothing" : "it takes nothing");
  return self->health == WORKING && was_unplugged(self) ? g_strdup("it was unplugged") : NULL;
}

static gboolean look_after(gpointer data) {
  SvDevice *self = data;
  self->ticks++;
  if (g_atomic_int_get(&self->ended))
    return G_SOURCE_CONTINUE;
  g_autofree char *fault = self->health == ABSENT ? NULL : find_fault(self);
  if (fault) {
    report_missing(self, fault);
    self->health = ABSENT;
    install(self, NULL);
  } else if (self->health == ABSENT && self->ticks >= RETRY_TICKS) {
    try_to_open(self);
  } else if (self->health == ON_TRIAL && self->ticks >= TRIAL_TICKS && self->idle_ticks == 0) {
    g_autofree char *title = title_of(self);
    self->health = WORKING;
    if (self->reported_missing)
      sv_complain("%s is working now.", title);
    self->reported_missing = FALSE;
  }
  return G_SOURCE_CONTINUE;
}

void sv_device_start(SvDevice *self) {
  try_to_open(self);
  self->timer = g_timeout_add(TICK_MS, look_after, self);
}

void sv_device_stop(SvDevice *self) {
  g_clear_handle_id(&self->timer, g_source_remove);
}

gboolean sv_device_is_missing(SvDevice *self) {
  return self->reported_missing;
}

SvDevice *sv_device_new(const SvDeviceSettings *settings) {
  SvDevice *self = g_object_new(sv_device_get_type(), NULL);
  self->settings = *settings;
  self->pad = is_microphone(self) ? gst_ghost_pad_new_no_target("src", GST_PAD_SRC)
                                  : gst_ghost_pad_new_no_target("sink", GST_PAD_SINK);
  if (!is_microphone(self)) {
    gst_pad_set_chain_function(self->pad, take_block);
    gst_pad_set_event_function(self->pad, take_event);
    gst_pad_set_query_function(self->pad, answer_query);
  }
  gst_pad_add_probe(self->pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    watch, self, NULL);
  gst_element_add_pad(GST_ELEMENT(self), self->pad);
  install(self, NULL);
  return self;
}

static void finalize(GObject *object) {
  g_free(SV_DEVICE(object)->failure);
  g_free(SV_DEVICE(object)->opened_as);
  G_OBJECT_CLASS(sv_device_parent_class)->finalize(object);
}

static void sv_device_init(SvDevice *self G_GNUC_UNUSED) {
}

static void sv_device_class_init(SvDeviceClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_BIN_CLASS(klass)->handle_message = handle_message;
}
