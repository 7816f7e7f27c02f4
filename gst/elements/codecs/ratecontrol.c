/**
 * SECTION:element-ratecontrol
 *
 * Passes everything through, and sets an encoder's `bitrate` from the reports that the cipher
 * element downstream gets from the peer.
 *
 * |[
 * gst-launch-1.0 boatchannel peer=studio:5005 key-file=call.key  audiotestsrc is-live=true ! \
 *     waveletenc ! rtpwaveletpay ! ratecontrol ! boatenc ! udpsink host=studio port=5004
 * ]|
 */
#include "elements/codecs/ratecontrol.h"

#include <math.h>

#include "elements/common/events.h"
#include "elements/common/refusal.h"
#include "elements/common/upstream.h"
#include "link/rate/law.h"

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

enum {
  PROP_ENCODER = 1,
  PROP_MODE,
  PROP_MIN_BITRATE,
  PROP_MAX_BITRATE,
  PROP_OVERHEAD,
  PROP_UPPER_LOSS,
  PROP_LOWER_LOSS,
  PROP_SET_LOSS_PERCENTAGE,
  PROP_STATS,
};

#define LOSS_PROPERTY "packet-loss-percentage"

struct _GstRateControl {
  GstElement parent;
  GstPad *sink, *source;
  /* All under the object lock. */
  gchar *encoder_name;
  SvRateSettings settings;
  gboolean set_loss_percentage;
  SvRateLaw law;
  guint64 reports, increases, decreases;
};

G_DEFINE_FINAL_TYPE(GstRateControl, sv_rate_control, GST_TYPE_ELEMENT)

/* `unfinished` tells that the search ended at a pad which may yet be linked. */
static GstElement *find_upstream(GstRateControl *self, gboolean *unfinished) {
  g_autoptr(GPtrArray) elements = sv_elements_upstream(self->sink, unfinished);
  for (guint i = 0; i < elements->len; i++)
    if (sv_has_bitrate(elements->pdata[i]))
      return gst_object_ref(elements->pdata[i]);
  return NULL;
}

static GstElement *find_named(GstRateControl *self, const char *name) {
  g_autoptr(GstObject) bin = gst_object_get_parent(GST_OBJECT(self));
  g_autoptr(GstElement) element =
      GST_IS_BIN(bin) ? gst_bin_get_by_name_recurse_up(GST_BIN(bin), name) : NULL;
  return element && sv_has_bitrate(element) ? g_steal_pointer(&element) : NULL;
}

/* Looked up each time, so that an application may replace the encoder in mid-call. With `failed`,
 * it posts an error if there is none and cannot be one. */
static GstElement *find_encoder(GstRateControl *self, gboolean *failed) {
  GST_OBJECT_LOCK(self);
  g_autofree gchar *name = g_strdup(self->encoder_name);
  GST_OBJECT_UNLOCK(self);
  gboolean unfinished = FALSE;
  GstElement *encoder = name ? find_named(self, name) : find_upstream(self, &unfinished);
  if (encoder || unfinished || !failed)
    return encoder;
  *failed = TRUE;
  if (name)
    sv_refuse_stream(self->sink, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                     "There is no element named \"%s\" that has a bitrate property in bit/s.",
                     name);
  else
    sv_refuse_stream(
        self->sink, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "No element upstream has a bitrate property in bit/s. Put ratecontrol between "
        "waveletenc or opusenc and the cipher, or name the encoder with encoder=NAME.");
  return NULL;
}

/* The user's bounds give way to the encoder's own. */
static void narrow_bounds(SvRateSettings *settings, GParamSpec *spec, int audible) {
  gboolean is_int = G_IS_PARAM_SPEC_INT(spec);
  gint64 least =
      is_int ? G_PARAM_SPEC_INT(spec)->minimum : (gint64)G_PARAM_SPEC_UINT(spec)->minimum;
  gint64 most = is_int ? G_PARAM_SPEC_INT(spec)->maximum : (gint64)G_PARAM_SPEC_UINT(spec)->maximum;
  least = MAX(least, audible);
  settings->max_bitrate = CLAMP(settings->max_bitrate, least, most);
  settings->min_bitrate = CLAMP(settings->min_bitrate, least, settings->max_bitrate);
}

static void set_if_changed(GstElement *encoder, const char *name, gint value) {
  gint present;
  g_object_get(encoder, name, &present, NULL);
  if (present != value)
    g_object_set(encoder, name, value, NULL);
}

static SvTime now(GstRateControl *self) {
  g_autoptr(GstClock) clock = gst_element_get_clock(GST_ELEMENT(self));
  return clock ? (SvTime)gst_clock_get_time(clock) : g_get_monotonic_time() * SV_US;
}

/* Without a report, this only brings the encoder within the bounds. */
static void steer(GstRateControl *self, GstElement *encoder, const SvReport *report) {
  gint present;
  g_object_get(encoder, "bitrate", &present, NULL);
  SvTime time = now(self);
  int audible = sv_encoder_least_bitrate(encoder);
  double peak = sv_encoder_peak(encoder);

  GST_OBJECT_LOCK(self);
  SvRateSettings settings = self->settings;
  settings.peak = peak;
  narrow_bounds(&settings, sv_find_number(encoder, "bitrate"), audible);
  unsigned before = sv_rate_law_adopt(&self->law, &settings, time, MAX(present, 0));
  unsigned after = report ? sv_rate_law_report(&self->law, &settings, time, report) : before;
  self->reports += report != NULL;
  self->increases += after > before;
  self->decreases += after < before;
  gboolean tell_loss = report && self->set_loss_percentage;
  gint loss_percentage = (gint)lround(100 * sv_rate_law_loss(&self->law));
  GST_OBJECT_UNLOCK(self);

  if (report)
    GST_CAT_LEVEL_LOG(debug, after == before ? GST_LEVEL_LOG : GST_LEVEL_INFO, self,
                      "from %u to %u bit/s, with %u of %u packets lost and a queue of %.0f ms",
                      before, after, report->lost, report->expected, sv_in_ms(report->queue));
  set_if_changed(encoder, "bitrate", (gint)after);
  if (tell_loss && sv_find_number(encoder, LOSS_PROPERTY))
    set_if_changed(encoder, LOSS_PROPERTY, loss_percentage);
}

static gboolean source_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstRateControl *self = SV_RATE_CONTROL(parent);
  SvReport report;
  if (sv_report_event_parse(event, &report)) {
    g_autoptr(GstElement) encoder = find_encoder(self, NULL);
    if (encoder)
      steer(self, encoder, &report);
    gst_pad_event_default(pad, parent, event);
    return TRUE;
  }
  if (sv_is_new_link_event(event)) {
    GST_OBJECT_LOCK(self);
    sv_rate_law_forget_path(&self->law);
    GST_OBJECT_UNLOCK(self);
  }
  return gst_pad_event_default(pad, parent, event);
}

/* So that even the first frame keeps to the bounds. */
static gboolean take_charge(GstRateControl *self) {
  gboolean failed = FALSE;
  g_autoptr(GstElement) encoder = find_encoder(self, &failed);
  if (encoder)
    steer(self, encoder, NULL);
  return !failed;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS && !take_charge(SV_RATE_CONTROL(parent))) {
    gst_event_unref(event);
    return FALSE;
  }
  return gst_pad_event_default(pad, parent, event);
}

static GstFlowReturn chain(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBuffer *buffer) {
  return gst_pad_push(SV_RATE_CONTROL(parent)->source, buffer);
}

static GstFlowReturn chain_list(GstPad *pad G_GNUC_UNUSED, GstObject *parent, GstBufferList *list) {
  return gst_pad_push_list(SV_RATE_CONTROL(parent)->source, list);
}

static gboolean start(GstRateControl *self) {
  GST_OBJECT_LOCK(self);
  SvRateSettings settings = self->settings;
  self->law = (SvRateLaw){0};
  GST_OBJECT_UNLOCK(self);
  const char *fault =
      settings.min_bitrate > settings.max_bitrate ? "min-bitrate is above max-bitrate."
      : settings.lower_loss > settings.upper_loss ? "lower-loss is above upper-loss."
                                                  : NULL;
  if (fault) {
    GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", fault), (NULL));
    return FALSE;
  }
  return take_charge(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start(SV_RATE_CONTROL(element)))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS(sv_rate_control_parent_class)->change_state(element, transition);
}

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  GstRateControl *self = SV_RATE_CONTROL(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_ENCODER) {
    g_free(self->encoder_name);
    self->encoder_name = g_value_dup_string(value);
  } else if (id == PROP_MODE)
    self->settings.mode = g_value_get_enum(value);
  else if (id == PROP_MIN_BITRATE)
    self->settings.min_bitrate = g_value_get_int(value);
  else if (id == PROP_MAX_BITRATE)
    self->settings.max_bitrate = g_value_get_int(value);
  else if (id == PROP_OVERHEAD)
    self->settings.overhead = g_value_get_uint(value);
  else if (id == PROP_UPPER_LOSS)
    self->settings.upper_loss = g_value_get_double(value);
  else if (id == PROP_LOWER_LOSS)
    self->settings.lower_loss = g_value_get_double(value);
  else
    self->set_loss_percentage = g_value_get_boolean(value);
  GST_OBJECT_UNLOCK(self);
}

static GstStructure *make_stats(GstRateControl *self) {
  return gst_structure_new("stats", "bitrate", G_TYPE_UINT, self->law.bitrate, "loss",
                           G_TYPE_DOUBLE, sv_loss_share(self->law.lost), "queue-delay",
                           G_TYPE_DOUBLE, sv_in_ms(self->law.queue), "reports", G_TYPE_UINT64,
                           self->reports, "increases", G_TYPE_UINT64, self->increases, "decreases",
                           G_TYPE_UINT64, self->decreases, NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GstRateControl *self = SV_RATE_CONTROL(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_ENCODER)
    g_value_set_string(value, self->encoder_name);
  else if (id == PROP_MODE)
    g_value_set_enum(value, self->settings.mode);
  else if (id == PROP_MIN_BITRATE)
    g_value_set_int(value, (gint)self->settings.min_bitrate);
  else if (id == PROP_MAX_BITRATE)
    g_value_set_int(value, (gint)self->settings.max_bitrate);
  else if (id == PROP_OVERHEAD)
    g_value_set_uint(value, self->settings.overhead);
  else if (id == PROP_UPPER_LOSS)
    g_value_set_double(value, self->settings.upper_loss);
  else if (id == PROP_LOWER_LOSS)
    g_value_set_double(value, self->settings.lower_loss);
  else if (id == PROP_SET_LOSS_PERCENTAGE)
    g_value_set_boolean(value, self->set_loss_percentage);
  else
    g_value_take_boxed(value, make_stats(self));
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  g_free(SV_RATE_CONTROL(object)->encoder_name);
  G_OBJECT_CLASS(sv_rate_control_parent_class)->finalize(object);
}

static GstPad *add_pad(GstRateControl *self, const char *name, GstPadEventFunction handle_event) {
  GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(&self->parent, name), name);
  gst_pad_set_event_function(pad, handle_event);
  GST_PAD_SET_PROXY_CAPS(pad);
  GST_PAD_SET_PROXY_ALLOCATION(pad);
  gst_element_add_pad(&self->parent, pad);
  return pad;
}

static void sv_rate_control_init(GstRateControl *self) {
  self->settings = sv_rate_defaults;
  self->source = add_pad(self, "src", source_event);
  self->sink = add_pad(self, "sink", sink_event);
  gst_pad_set_chain_function(self->sink, chain);
  gst_pad_set_chain_list_function(self->sink, chain_list);
}

static GType register_mode_type(void) {
  static const GEnumValue values[] = {
      {SV_RATE_ADAPTIVE,
       "Fill the room that the channel finds on the path; loss alone lowers nothing", "adaptive"},
      {SV_RATE_BOAT, "The BoAT paper's law: act on loss, every 5 s", "boat"},
      {0}};
  return g_enum_register_static("SvRateMode", values);
}

static void install_properties(GObjectClass *klass) {
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
  const SvRateSettings *usual = &sv_rate_defaults;
  GParamSpec *specs[] = {
      [PROP_ENCODER] = g_param_spec_string(
          "encoder", "Encoder",
          "The name of the element whose bitrate is set; by default the nearest one upstream", NULL,
          flags),
      [PROP_MODE] = g_param_spec_enum("mode", "Mode", "The law that chooses the rate",
                                      register_mode_type(), usual->mode, flags),
      [PROP_MIN_BITRATE] =
          g_param_spec_int("min-bitrate", "Minimum bitrate", "The lowest rate to set, in bit/s",
                           1000, 1000000, (gint)usual->min_bitrate, flags),
      [PROP_MAX_BITRATE] =
          g_param_spec_int("max-bitrate", "Maximum bitrate", "The highest rate to set, in bit/s",
                           1000, 1000000, (gint)usual->max_bitrate, flags),
      [PROP_OVERHEAD] = g_param_spec_uint(
          "overhead", "Overhead", "Bytes that RTP, the cipher, UDP and IP add to each packet", 0,
          1000, usual->overhead, flags),
      [PROP_UPPER_LOSS] =
          g_param_spec_double("upper-loss", "Upper loss",
                              "With mode=boat, the share of loss above which the rate falls", 0, 1,
                              usual->upper_loss, flags),
      [PROP_LOWER_LOSS] =
          g_param_spec_double("lower-loss", "Lower loss",
                              "With mode=boat, the share of loss below which the rate rises", 0, 1,
                              usual->lower_loss, flags),
      [PROP_SET_LOSS_PERCENTAGE] = g_param_spec_boolean(
          "set-loss-percentage", "Set loss percentage",
          "Also set the encoder's " LOSS_PROPERTY ", by which opusenc sizes its in-band FEC", FALSE,
          flags),
      [PROP_STATS] = g_param_spec_boxed(
          "stats", "Statistics",
          "The present bitrate, loss (0 to 1) and queue-delay (ms), and counts of reports, "
          "increases and decreases",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS),
  };
  g_object_class_install_properties(klass, G_N_ELEMENTS(specs), specs);
}

static void sv_rate_control_class_init(GstRateControlClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  install_properties(object_class);
  GST_DEBUG_CATEGORY_INIT(debug, "ratecontrol", 0, "Following a congested path");

  static GstStaticPadTemplate pads[] = {
      GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY),
      GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY)};
  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  gst_element_class_add_static_pad_template(element_class, &pads[0]);
  gst_element_class_add_static_pad_template(element_class, &pads[1]);
  gst_element_class_set_static_metadata(element_class, "Rate control", "Filter/Network",
                                        "Sets an encoder's bitrate from the peer's reports",
                                        "The gst-securevoice authors");
}
