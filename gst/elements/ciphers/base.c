#include "elements/ciphers/base.h"

#include "elements/common/upstream.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

enum { PROP_CHANNEL = 1, PROP_STREAM, PROP_STATS };

G_DEFINE_ABSTRACT_TYPE(SvCipherElement, sv_cipher_element, GST_TYPE_ELEMENT)

GstBoatChannel *sv_cipher_element_ref_channel(SvCipherElement *self) {
  GST_OBJECT_LOCK(self);
  GstBoatChannel *channel = self->channel ? gst_object_ref(self->channel) : NULL;
  GST_OBJECT_UNLOCK(self);
  return channel;
}

/* Allocation stops at a cipher: the two sides have nothing in common. */
static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  return GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION && gst_pad_query_default(pad, parent, query);
}

static void set_channel(SvCipherElement *self, GstBoatChannel *channel) {
  GST_OBJECT_LOCK(self);
  g_set_object(&self->channel, channel);
  GST_OBJECT_UNLOCK(self);
}

static gboolean check_order(SvCipherElement *self, GError **error) {
  gboolean unfinished;
  if (!G_TYPE_CHECK_INSTANCE_TYPE(self, sv_opener_get_type()))
    return TRUE;
  g_autoptr(GPtrArray) upstream = sv_elements_upstream(self->sink_pad, &unfinished);
  for (guint i = 0; i < upstream->len; i++)
    if (g_str_equal(G_OBJECT_TYPE_NAME(upstream->pdata[i]), "GstAdaptivePlayout"))
      return sv_fail(error,
                     "adaptiveplayout stands before %s, and cannot read sealed packets. "
                     "Put it after.",
                     GST_OBJECT_NAME(self));
  return TRUE;
}

static gboolean attach(SvCipherElement *self, GError **error) {
  SvCipherElementClass *klass = SV_CIPHER_ELEMENT_GET_CLASS(self);
  if (klass->cipher->missing)
    return sv_fail(error, "%s", klass->cipher->missing);
  GST_OBJECT_LOCK(self);
  g_autofree char *name = g_strdup(self->channel_name);
  int stream = (int)self->stream_setting;
  self->suite = self->suite_setting;
  GST_OBJECT_UNLOCK(self);
  g_autoptr(GstBoatChannel) channel = sv_channel_find(GST_ELEMENT(self), name, error);
  if (!channel)
    return FALSE;

  self->seats = sv_channel_seats(channel);
  self->station = self->seats->station;
  /* First, so that whoever reads `stats` takes the lock under which the seat resets them. */
  set_channel(self, channel);
  sv_station_lock(self->station);
  self->stream = stream;
  gboolean seated = klass->take_seat(self);
  sv_station_unlock(self->station);
  if (seated)
    return TRUE;
  set_channel(self, NULL);
  return sv_fail(error,
                 "Stream %d of this channel already has %s. Give each its own number with "
                 "the stream property.",
                 self->stream, klass->role);
}

static void detach(SvCipherElement *self) {
  GST_OBJECT_LOCK(self);
  g_autoptr(GstBoatChannel) channel = g_steal_pointer(&self->channel);
  GST_OBJECT_UNLOCK(self);
  if (!channel)
    return;
  sv_station_lock(self->station);
  SV_CIPHER_ELEMENT_GET_CLASS(self)->leave_seat(self);
  sv_station_unlock(self->station);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  SvCipherElement *self = (SvCipherElement *)element;
  gboolean starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  g_autoptr(GError) error = NULL;
  if (starting && !(check_order(self, &error) && attach(self, &error))) {
    GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    return GST_STATE_CHANGE_FAILURE;
  }
  const char *weakness = starting && !self->warned ? sv_suite_weakness(&self->suite) : NULL;
  if (weakness) {
    self->warned = TRUE;
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", weakness), (NULL));
  }
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(sv_cipher_element_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starting && result == GST_STATE_CHANGE_FAILURE))
    detach(self);
  return result;
}

static GstStructure *read_stats(SvCipherElement *self) {
  SvCipherElementClass *klass = SV_CIPHER_ELEMENT_GET_CLASS(self);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstBoatChannel) channel = self->channel ? gst_object_ref(self->channel) : NULL;
  GstStructure *stats = channel ? NULL : klass->stats(self, NULL);
  GST_OBJECT_UNLOCK(self);
  if (stats)
    return stats;
  SvStation *station = sv_channel_seats(channel)->station;
  sv_station_lock(station);
  stats = klass->stats(self, sv_channel_seats(channel));
  sv_station_unlock(station);
  return stats;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  SvCipherElement *self = (SvCipherElement *)object;
  GST_OBJECT_LOCK(self);
  if (id == PROP_CHANNEL) {
    g_free(self->channel_name);
    self->channel_name = g_value_dup_string(value);
  } else {
    self->stream_setting = g_value_get_uint(value);
  }
  GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  SvCipherElement *self = (SvCipherElement *)object;
  if (id == PROP_STATS) {
    g_value_take_boxed(value, read_stats(self));
    return;
  }
  GST_OBJECT_LOCK(self);
  if (id == PROP_CHANNEL)
    g_value_set_string(value, self->channel_name);
  else
    g_value_set_uint(value, self->stream_setting);
  GST_OBJECT_UNLOCK(self);
}

/* A row's own properties are its options, with ids from 1. */
enum { PROP_PAD = SV_MAX_OPTIONS + 1 };

static void set_option(GObject *object, guint id, const GValue *value,
                       GParamSpec *spec G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(object);
  if (id == PROP_PAD)
    ((SvCipherElement *)object)->pads = g_value_get_boolean(value);
  else
    ((SvCipherElement *)object)->suite_setting.settings[id - 1] =
        G_VALUE_HOLDS_ENUM(value) ? g_value_get_enum(value) : g_value_get_int(value);
  GST_OBJECT_UNLOCK(object);
}

static void get_option(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(object);
  const SvCipherElement *self = (SvCipherElement *)object;
  int setting = id == PROP_PAD ? self->pads : self->suite_setting.settings[id - 1];
  GST_OBJECT_UNLOCK(object);
  if (id == PROP_PAD)
    g_value_set_boolean(value, setting);
  else if (G_VALUE_HOLDS_ENUM(value))
    g_value_set_enum(value, setting);
  else
    g_value_set_int(value, setting);
}

/* The sealer and the opener share one type for each choice. */
static GType choice_type(const SvCipher *cipher, const SvOption *option) {
  G_LOCK_DEFINE_STATIC(choice_types);
  g_autofree char *name = g_strdup_printf("SvChoice-%s-%s", cipher->name, option->name);
  G_LOCK(choice_types);
  GType type = g_type_from_name(name);
  if (!type) {
    GArray *values = g_array_new(TRUE, TRUE, sizeof(GEnumValue));
    for (const SvChoice *choice = option->choices; choice->name; choice++) {
      GEnumValue value = {choice->value, choice->blurb, choice->name};
      g_array_append_val(values, value);
    }
    type = g_enum_register_static(name, (const void *)g_array_free(values, FALSE));
    gst_type_mark_as_plugin_api(type, 0);
  }
  G_UNLOCK(choice_types);
  return type;
}

void sv_cipher_element_class_set_cipher(SvCipherElementClass *klass, const SvCipher *cipher,
                                        gboolean seals) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  klass->cipher = cipher;
  object_class->set_property = set_option;
  object_class->get_property = get_option;
  if (seals && cipher->pads)
    g_object_class_install_property(
        object_class, PROP_PAD,
        g_param_spec_boolean("pad", NULL, "Pad audio, so that its sizes do not follow speech", TRUE,
                             FLAGS | G_PARAM_CONSTRUCT));
  for (int i = 0; i < SV_MAX_OPTIONS && cipher->options[i].name; i++) {
    const SvOption *option = &cipher->options[i];
    g_object_class_install_property(
        object_class, i + 1,
        option->choices ? g_param_spec_enum(option->name, NULL, option->blurb,
                                            choice_type(cipher, option), option->fallback, FLAGS)
                        : g_param_spec_int(option->name, NULL, option->blurb, option->least,
                                           option->most, option->fallback, FLAGS));
  }
}

static GstPad *add_pad(SvCipherElement *self, const char *name) {
  GstPad *pad =
      gst_pad_new_from_template(gst_element_get_pad_template(GST_ELEMENT(self), name), name);
  gst_pad_set_query_function(pad, on_query);
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

/* Only now does the instance have its row's class. */
static void constructed(GObject *object) {
  SvCipherElement *self = (SvCipherElement *)object;
  G_OBJECT_CLASS(sv_cipher_element_parent_class)->constructed(object);
  self->suite_setting = sv_suite_default(SV_CIPHER_ELEMENT_GET_CLASS(self)->cipher);
  self->sink_pad = add_pad(self, "sink");
  self->source_pad = add_pad(self, "src");
  gst_pad_use_fixed_caps(self->source_pad);
}

static void finalize(GObject *object) {
  g_free(((SvCipherElement *)object)->channel_name);
  G_OBJECT_CLASS(sv_cipher_element_parent_class)->finalize(object);
}

static void sv_cipher_element_init(SvCipherElement *self G_GNUC_UNUSED) {
}

static void sv_cipher_element_class_init(SvCipherElementClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->constructed = constructed;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  g_object_class_install_property(
      object_class, PROP_CHANNEL,
      g_param_spec_string("channel", NULL,
                          "The boatchannel's name; not needed if the pipeline has only one", NULL,
                          FLAGS));
  g_object_class_install_property(
      object_class, PROP_STREAM,
      g_param_spec_uint("stream", NULL, "Which of the channel's streams; the same at both ends", 0,
                        SV_MAX_STREAMS - 1, 0, FLAGS));
  g_object_class_install_property(object_class, PROP_STATS,
                                  g_param_spec_boxed("stats", NULL, "Counters, and times in ms",
                                                     GST_TYPE_STRUCTURE,
                                                     G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_type_mark_as_plugin_api(SV_TYPE_CIPHER_ELEMENT, 0);
}
