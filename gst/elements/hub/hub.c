/**
 * SECTION:element-securehub
 *
 * A party line on one UDP port. Its callers are ordinary securecalls, and each hears all the
 * others. The sink pad is one more talker, and the source pad is the mix without it. Either pad may
 * be left unlinked.
 *
 * |[
 * gst-launch-1.0 autoaudiosrc ! securehub port=5004 key-file=call.key ! autoaudiosink
 * ]|
 */
#include "codecs/input/fold.h"
#include "elements/call/borrow.h"
#include "elements/call/coder.h"
#include "elements/elements.h"
#include "elements/hub/news.h"
#include "elements/hub/pads.h"

GST_DEBUG_CATEGORY_STATIC(hub_debug);
#define GST_CAT_DEFAULT hub_debug

enum { USUAL_BITRATE = 48000, LEAST_BITRATE = 6000, MOST_BITRATE = 256000 };
enum {
  PROP_BITRATE = SV_MOST_OPTIONS + 1,
  PROP_INPUT_CHANNEL,
  PROP_MUTE,
  PROP_STATS,
  PROP_SUITE, /* and up: borrowed properties are told by name */
  PROP_PLAYOUT = PROP_SUITE + 256,
};

G_DECLARE_FINAL_TYPE(GstSecureHub, sv_secure_hub, SV, SECURE_HUB, GstBin)

struct _GstSecureHub {
  GstBin parent;
  SvStation station;
  SvParty party;
  SvHubPads pads;

  /* Under the object lock. */
  SvPartySettings settings;
  guint input_channel;
  gboolean mute;
};

G_DEFINE_FINAL_TYPE(GstSecureHub, sv_secure_hub, GST_TYPE_BIN)

static void on_start(GstElement *element) {
  GST_INFO_OBJECT(element, "takes up to %u callers",
                  SV_SECURE_HUB(element)->station.options.link.max_peers);
}

static gboolean take_event(GstElement *element, SvEvent *event) {
  return sv_party_take_event(&((GstSecureHub *)element)->party, event);
}

static void give_mix(GstElement *element, const float *frame, SvTime start) {
  sv_hub_pads_give_mix(&((GstSecureHub *)element)->pads, frame, start);
}

static gboolean open_hub(GstSecureHub *self) {
  g_autoptr(GError) error = NULL;
  GST_OBJECT_LOCK(self);
  SvPlayoutSettings playout = self->settings.playout;
  GST_OBJECT_UNLOCK(self);
  if (self->pads.missing) {
    sv_set_missing_element(&error, self->pads.missing);
    GST_ELEMENT_ERROR(self, CORE, MISSING_PLUGIN, ("%s", error->message), (NULL));
    return FALSE;
  }
  if (playout.min_delay <= playout.max_delay)
    return sv_station_open(&self->station);
  GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS,
                    ("min-delay is more than max-delay. Lower the one or raise the other."),
                    (NULL));
  return FALSE;
}

static void start(GstSecureHub *self) {
  GST_OBJECT_LOCK(self);
  SvPartySettings settings = self->settings;
  guint input_channel = self->input_channel;
  GST_OBJECT_UNLOCK(self);
  const char *weakness = sv_suite_weakness(&settings.suite);
  if (weakness)
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", weakness), (NULL));
  sv_hub_pads_start(&self->pads, input_channel, settings.playout.min_delay);
  sv_party_start(&self->party, &settings);
  sv_station_start(&self->station);
}

static void set_playing(GstSecureHub *self, gboolean playing) {
  sv_hub_pads_set_playing(&self->pads, playing);
  sv_party_set_playing(&self->party, playing);
  sv_station_set_playing(&self->station, playing);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstSecureHub *self = SV_SECURE_HUB(element);
  gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  gboolean opened = !starts || open_hub(self);
  if (starts && opened)
    start(self);
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
    set_playing(self, FALSE);
  if (opened)
    result = GST_ELEMENT_CLASS(sv_secure_hub_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING && result != GST_STATE_CHANGE_FAILURE)
    set_playing(self, TRUE);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starts && result == GST_STATE_CHANGE_FAILURE)) {
    sv_party_stop(&self->party);
    sv_station_stop(&self->station);
  }
  return result;
}

/* A hub does not hang up on its callers. It leaves, so they dial until it is back. */
static gboolean send_event(GstElement *element, GstEvent *event) {
  GstSecureHub *self = SV_SECURE_HUB(element);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
    return gst_pad_push_event(self->pads.sink, event);
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS)
    return GST_ELEMENT_CLASS(sv_secure_hub_parent_class)->send_event(element, event);
  GST_INFO_OBJECT(self, "ends its pads");
  sv_hub_pads_end(&self->pads);
  gst_event_unref(event);
  return TRUE;
}

static gboolean set_secret(GstSecureHub *self, const char *kind, GBytes *content) {
  return sv_station_set_secret(&self->station, kind, content);
}

static gboolean kick(GstSecureHub *self, const char *name) {
  return sv_party_kick(&self->party, name);
}

static gboolean set_gain(GstSecureHub *self, const char *name, double db) {
  return sv_party_set_gain(&self->party, name, db);
}

static SvTime *delay_of(GstSecureHub *self, const GParamSpec *spec) {
  SvPlayoutSettings *playout = &self->settings.playout;
  return g_str_equal(spec->name, "min-delay") ? &playout->min_delay : &playout->max_delay;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GstSecureHub *self = SV_SECURE_HUB(object);
  GST_OBJECT_LOCK(self);
  if (id <= SV_MOST_OPTIONS)
    sv_option_values_set(&self->station.properties, id, value);
  else if (id == PROP_BITRATE)
    self->settings.bitrate = g_value_get_int(value);
  else if (id == PROP_INPUT_CHANNEL)
    self->input_channel = g_value_get_uint(value);
  else if (id == PROP_MUTE)
    self->mute = g_value_get_boolean(value);
  else if (id < PROP_PLAYOUT)
    self->settings.suite.settings[0] = g_value_get_enum(value);
  else
    *delay_of(self, spec) = g_value_get_uint(value) * SV_MS;
  if (!self->pads.missing)
    sv_call_input_set_mute(SV_CALL_INPUT(self->pads.parts[SV_HUB_IN]), self->mute);
  GST_OBJECT_UNLOCK(self);
}

static GstStructure *make_stats(GstSecureHub *self) {
  GstStructure *stats = sv_hub_make_stats(&self->party);
  if (!self->pads.missing)
    sv_call_input_add_stats(SV_CALL_INPUT(self->pads.parts[SV_HUB_IN]),
                            gst_pad_is_linked(self->pads.sink), stats);
  return stats;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstSecureHub *self = SV_SECURE_HUB(object);
  if (id == PROP_STATS) {
    g_value_take_boxed(value, make_stats(self));
    return;
  }
  GST_OBJECT_LOCK(self);
  if (id <= SV_MOST_OPTIONS)
    sv_option_values_get(&self->station.properties, id, value);
  else if (id == PROP_BITRATE)
    g_value_set_int(value, (int)self->settings.bitrate);
  else if (id == PROP_INPUT_CHANNEL)
    g_value_set_uint(value, self->input_channel);
  else if (id == PROP_MUTE)
    g_value_set_boolean(value, self->mute);
  else if (id < PROP_PLAYOUT)
    g_value_set_enum(value, self->settings.suite.settings[0]);
  else
    g_value_set_uint(value, *delay_of(self, spec) / SV_MS);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  GstSecureHub *self = SV_SECURE_HUB(object);
  sv_hub_pads_clear(&self->pads);
  sv_party_clear(&self->party);
  sv_station_clear(&self->station);
  G_OBJECT_CLASS(sv_secure_hub_parent_class)->finalize(object);
}

static void sv_secure_hub_init(GstSecureHub *self) {
  static const SvStationClient client = {.started = on_start, .take_event = take_event};
  self->settings = (SvPartySettings){
      .playout = SV_PLAYOUT_DEFAULTS, .bitrate = USUAL_BITRATE, .give_mix = give_mix};
  sv_suite_parse("boat", &self->settings.suite);
  sv_station_init(&self->station, GST_ELEMENT(self), &client);
  sv_party_init(&self->party, &self->station);
  sv_hub_pads_init(&self->pads, GST_BIN(self), &self->party);
  /* As a source it gets the EOS that an application sends to the pipeline. */
  GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SOURCE);
}

static GType type_of(const char *name) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
  return gst_element_factory_get_element_type(factory);
}

static void install_properties(GObjectClass *klass) {
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  const GParamFlags at_start = flags | GST_PARAM_MUTABLE_READY;
  const SvPlayoutSettings playout = SV_PLAYOUT_DEFAULTS;
  const guint most_ms = SV_MAX_PLAYOUT_DELAY / SV_MS;
  sv_options_install(klass, SV_FOR_HUB);
  g_object_class_install_property(
      klass, PROP_BITRATE,
      g_param_spec_int("bitrate", NULL,
                       "The rate of Opus to a caller whose path has room, in bit/s", LEAST_BITRATE,
                       MOST_BITRATE, USUAL_BITRATE, at_start));
  g_object_class_install_property(
      klass, PROP_INPUT_CHANNEL,
      g_param_spec_uint("input-channel", NULL,
                        "The one channel of the input to mix, from 1; 0 for all of them", 0,
                        SV_MAX_INPUT_CHANNELS, 0, at_start));
  g_object_class_install_property(klass, PROP_MUTE,
                                  g_param_spec_boolean("mute", NULL,
                                                       "Keep the hub's own input out of the mix",
                                                       FALSE, flags | GST_PARAM_MUTABLE_PLAYING));
  g_object_class_install_property(
      klass, PROP_STATS,
      g_param_spec_boxed(
          "stats", NULL,
          "The callers, each with its name, address, level, loss and delay; and counters",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  sv_borrow_properties(klass, type_of("boatenc"), PROP_SUITE, "suite");
  g_object_class_install_property(
      klass, PROP_PLAYOUT,
      g_param_spec_uint(
          "min-delay", NULL,
          "The least time that sound is held, on its way in and before the source pad, in ms", 0,
          most_ms, playout.min_delay / SV_MS, at_start));
  g_object_class_install_property(
      klass, PROP_PLAYOUT + 1,
      g_param_spec_uint("max-delay", NULL, "The most of a caller's audio that is held, in ms", 1,
                        most_ms, playout.max_delay / SV_MS, at_start));
}

static void install_signals(GType type) {
  const GSignalFlags action = G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION;
  /**
   * GstSecureHub::set-secret:
   * @kind: "key", "passphrase", "identity", "password", "authorized" or "listen-only"
   * @content: (nullable): what the file of that name would hold, or NULL to forget it
   *
   * The secret is used from the next start; the two lists also at once, and end calls.
   */
  g_signal_new_class_handler("set-secret", type, action, G_CALLBACK(set_secret), NULL, NULL, NULL,
                             G_TYPE_BOOLEAN, 2, G_TYPE_STRING, G_TYPE_BYTES);
  /**
   * GstSecureHub::kick:
   * @caller: its name in the authorized file, or its address and port
   *
   * Ends that call, and refuses its redials. Returns FALSE if there is no such caller.
   */
  g_signal_new_class_handler("kick", type, action, G_CALLBACK(kick), NULL, NULL, NULL,
                             G_TYPE_BOOLEAN, 1, G_TYPE_STRING);
  /**
   * GstSecureHub::set-gain:
   * @caller: as for kick
   * @db: up to 20; -100 or less is silence
   *
   * Sets how loud the others hear that caller. Returns FALSE if there is none, or `db` is too high.
   */
  g_signal_new_class_handler("set-gain", type, action, G_CALLBACK(set_gain), NULL, NULL, NULL,
                             G_TYPE_BOOLEAN, 2, G_TYPE_STRING, G_TYPE_DOUBLE);
}

static void sv_secure_hub_class_init(GstSecureHubClass *klass) {
  static GstStaticPadTemplate pads[] = {
      GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-raw")),
      GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-raw"))};
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  element_class->change_state = change_state;
  element_class->send_event = send_event;
  install_properties(object_class);
  install_signals(G_TYPE_FROM_CLASS(klass));
  gst_element_class_add_static_pad_template(element_class, &pads[0]);
  gst_element_class_add_static_pad_template(element_class, &pads[1]);
  gst_element_class_set_static_metadata(element_class, "Secure hub", "Source/Sink/Network/Audio",
                                        "Mixes many encrypted calls into one party line",
                                        "The gst-securevoice authors");
}

/* After the cipher elements, since its class borrows a property from one. */
gboolean sv_register_hub_elements(GstPlugin *plugin) {
  GST_DEBUG_CATEGORY_INIT(hub_debug, "securehub", 0, "Secure hub");
  return gst_element_register(plugin, "securehub", GST_RANK_NONE, sv_secure_hub_get_type());
}
