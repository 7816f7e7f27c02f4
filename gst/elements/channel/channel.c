/**
 * SECTION:element-boatchannel
 *
 * The sidecar of the cipher elements. It authenticates the peer, changes keys, measures the path,
 * and carries formats and hang-up. Its request pads carry media on its own socket.
 *
 * |[
 * gst-launch-1.0 boatchannel port=5005 key-file=call.key \
 *   udpsrc port=5004 ! boatdec ! voiceplayout ! audioconvert ! autoaudiosink
 * ]|
 */
#include "elements/channel/channel.h"

#include "elements/channel/sink_pad.h"
#include "elements/channel/source_pad.h"
#include "elements/station/reporting.h"

GST_DEBUG_CATEGORY_STATIC(channel_debug);
#define GST_CAT_DEFAULT channel_debug

enum { PROP_STATS = SV_MOST_OPTIONS + 1 };
enum { PEER_JOINED, PEER_HUNG_UP, PEER_LEFT, SIGNALS };

static guint signals[SIGNALS];

struct _GstBoatChannel {
  GstElement parent;
  SvStation station;
  SvSeats seats;
  gboolean playing; /* under the object lock */
};

G_DEFINE_FINAL_TYPE(GstBoatChannel, sv_channel, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(boatchannel, "boatchannel", GST_RANK_NONE, SV_TYPE_CHANNEL)

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS_ANY);
static GstStaticPadTemplate source_template =
    GST_STATIC_PAD_TEMPLATE("src_%u", GST_PAD_SRC, GST_PAD_REQUEST, GST_STATIC_CAPS_ANY);

SvSeats *sv_channel_seats(GstBoatChannel *self) {
  return &self->seats;
}

static void on_start(GstElement *element) {
  sv_seats_start(&SV_CHANNEL(element)->seats);
}

static void on_stop(GstElement *element) {
  sv_seats_stop(&SV_CHANNEL(element)->seats);
}

static void emit(GstElement *element, void *signal) {
  GST_INFO_OBJECT(element, "%s", g_signal_name(*(guint *)signal));
  g_signal_emit(element, *(guint *)signal, 0);
}

static gboolean take_event(GstElement *element, SvEvent *event) {
  GstBoatChannel *self = (GstBoatChannel *)element;
  guint *signal = event->kind == SV_EVENT_JOINED  ? &signals[PEER_JOINED]
                  : event->kind == SV_EVENT_ENDED ? &signals[PEER_HUNG_UP]
                  : event->kind == SV_EVENT_LEFT  ? &signals[PEER_LEFT]
                                                  : NULL;
  if (signal)
    sv_station_defer(&self->station, emit, signal);
  return sv_seats_take_event(&self->seats, event);
}

static gboolean has_ended(GstElement *element G_GNUC_UNUSED, GstPad *pad,
                          gpointer unused G_GNUC_UNUSED) {
  return sv_channel_sink_pad_has_ended(SV_CHANNEL_SINK_PAD(pad));
}

/* A sink posts EOS only while it plays, and again whenever it resumes. */
static void post_eos_if_done(GstElement *element, guint32 seqnum) {
  GST_OBJECT_LOCK(element);
  gboolean playing = SV_CHANNEL(element)->playing;
  GST_OBJECT_UNLOCK(element);
  if (!playing || !gst_element_foreach_sink_pad(element, has_ended, NULL))
    return;
  GstMessage *message = gst_message_new_eos(GST_OBJECT(element));
  if (seqnum != GST_SEQNUM_INVALID)
    gst_message_set_seqnum(message, seqnum);
  gst_element_post_message(element, message);
}

static gboolean tell_playing(GstElement *element, GstPad *pad, gpointer unused G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(element);
  gboolean playing = SV_CHANNEL(element)->playing;
  GST_OBJECT_UNLOCK(element);
  if (GST_PAD_IS_SINK(pad))
    sv_channel_sink_pad_set_playing(SV_CHANNEL_SINK_PAD(pad), playing);
  else
    sv_channel_source_pad_set_playing(SV_CHANNEL_SOURCE_PAD(pad), playing);
  return TRUE;
}

static void set_playing(GstBoatChannel *self, gboolean playing) {
  GST_OBJECT_LOCK(self);
  self->playing = playing;
  GST_OBJECT_UNLOCK(self);
  sv_station_set_playing(&self->station, playing);
  gst_element_foreach_pad(GST_ELEMENT(self), tell_playing, NULL);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstBoatChannel *self = SV_CHANNEL(element);
  /* In PAUSED, because a file source that waits for keys keeps PLAYING from coming. */
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !sv_station_open(&self->station)) {
    sv_station_stop(&self->station);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
    set_playing(self, FALSE);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(sv_channel_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
    sv_station_stop(&self->station);
  else if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    sv_station_start(&self->station);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING) {
    set_playing(self, TRUE);
    post_eos_if_done(element, GST_SEQNUM_INVALID);
  }
  GST_OBJECT_LOCK(self);
  gboolean live = element->numsrcpads > 0;
  GST_OBJECT_UNLOCK(self);
  return live && result == GST_STATE_CHANGE_SUCCESS &&
                 GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PAUSED
             ? GST_STATE_CHANGE_NO_PREROLL
             : result;
}

static int stream_for(GstElement *element, const char *prefix, const char *name) {
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    g_autofree char *candidate = g_strdup_printf("%s%d", prefix, stream);
    g_autoptr(GstPad) taken = gst_element_get_static_pad(element, candidate);
    if (!taken && (!name || strchr(name, '%') || g_str_equal(name, candidate)))
      return stream;
  }
  return -1;
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const char *wanted,
                               const GstCaps *caps G_GNUC_UNUSED) {
  SvSeats *seats = &SV_CHANNEL(element)->seats;
  gboolean sink = template->direction == GST_PAD_SINK;
  const char *prefix = sink ? "sink_" : "src_";
  int stream = stream_for(element, prefix, wanted);
  if (stream < 0)
    return NULL;
  g_autofree char *name = g_strdup_printf("%s%d", prefix, stream);
  GstPad *pad = gst_pad_new_from_template(template, name);
  if (sink)
    sv_channel_sink_pad_set_up(SV_CHANNEL_SINK_PAD(pad), seats, post_eos_if_done);
  else
    sv_channel_source_pad_set_up(SV_CHANNEL_SOURCE_PAD(pad), seats, stream);
  if (!gst_element_add_pad(element, pad))
    return NULL;
  if (sink)
    sv_channel_update_sink_flags(SV_CHANNEL(element));
  GST_DEBUG_OBJECT(element, "has the pad %s", name);
  tell_playing(element, pad, NULL);
  return pad;
}

static void release_pad(GstElement *element, GstPad *pad) {
  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(element, pad);
  sv_channel_update_sink_flags(SV_CHANNEL(element));
}

static gboolean end_source(GstElement *element G_GNUC_UNUSED, GstPad *pad,
                           gpointer unused G_GNUC_UNUSED) {
  sv_channel_source_pad_end(SV_CHANNEL_SOURCE_PAD(pad));
  return TRUE;
}

static gboolean push_upstream(GstElement *element G_GNUC_UNUSED, GstPad *pad, gpointer event) {
  return gst_pad_push_event(pad, gst_event_ref(event));
}

static gboolean send_event(GstElement *element, GstEvent *event) {
  SvStation *station = &SV_CHANNEL(element)->station;
  GstEventType type = GST_EVENT_TYPE(event);
  gboolean handled = TRUE;
  if (type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP) {
    sv_station_lock(station);
    SV_CHANNEL(element)->seats.draining = type == GST_EVENT_EOS;
    sv_station_wake(station);
    sv_station_unlock(station);
  }
  if (type == GST_EVENT_EOS)
    gst_element_foreach_src_pad(element, end_source, NULL);
  else if (!GST_EVENT_IS_DOWNSTREAM(event) && type != GST_EVENT_LATENCY)
    handled = gst_element_foreach_sink_pad(element, push_upstream, event);
  gst_event_unref(event);
  return handled;
}

static gboolean on_query(GstElement *element, GstQuery *query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
    return TRUE;
  }
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink_0");
  return pad && gst_pad_peer_query(pad, query);
}

static gboolean set_secret(GstBoatChannel *self, const char *name, GBytes *bytes) {
  return g_strcmp0(name, sv_secret_names[SV_SECRET_LISTEN_ONLY]) != 0 &&
         sv_station_set_secret(&self->station, name, bytes);
}

static gboolean answer(GstBoatChannel *self) {
  sv_station_lock(&self->station);
  SvPeer *peer = sv_seats_peer(&self->seats);
  gboolean answered = peer && sv_peer_answer(peer, sv_now());
  sv_station_unlock(&self->station);
  return answered;
}

static gboolean hang_up(GstBoatChannel *self) {
  sv_station_lock(&self->station);
  SvPeer *peer = sv_seats_peer(&self->seats);
  gboolean had_peer = peer && sv_endpoint_kick(self->station.endpoint, peer, sv_now());
  sv_station_unlock(&self->station);
  return had_peer;
}

static GstStructure *make_stats(GstBoatChannel *self) {
  static const SvLinkStatus stopped;
  const SvPeer *peer = sv_seats_peer(&self->seats);
  GstStructure *stats = sv_report_link(&self->station, "application/x-boatchannel-stats",
                                       peer ? sv_peer_status(peer) : &stopped);
  SvPathStatus paths[SV_MOST_LISTED_PATHS];
  sv_report_paths(paths, peer ? sv_peer_list_paths(peer, paths) : 0, stats);
  sv_report_counters(&self->station, stats);
  return stats;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         GParamSpec *spec G_GNUC_UNUSED) {
  GST_OBJECT_LOCK(object);
  sv_option_values_set(&SV_CHANNEL(object)->station.properties, id, value);
  GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec G_GNUC_UNUSED) {
  GstBoatChannel *self = SV_CHANNEL(object);
  if (id == PROP_STATS) {
    sv_station_lock(&self->station);
    g_value_take_boxed(value, make_stats(self));
    sv_station_unlock(&self->station);
    return;
  }
  GST_OBJECT_LOCK(self);
  sv_option_values_get(&self->station.properties, id, value);
  GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object) {
  GstBoatChannel *self = SV_CHANNEL(object);
  sv_station_clear(&self->station);
  G_OBJECT_CLASS(sv_channel_parent_class)->finalize(object);
}

static void sv_channel_init(GstBoatChannel *self) {
  static const SvStationClient client = {on_start, take_event, on_stop};
  sv_station_init(&self->station, GST_ELEMENT(self), &client);
  self->seats.station = &self->station;
  /* As a source it gets the EOS that an application sends to the pipeline. */
  GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SOURCE);
}

static void sv_channel_class_init(GstBoatChannelClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  element_class->change_state = change_state;
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  element_class->send_event = send_event;
  element_class->query = on_query;

  GST_DEBUG_CATEGORY_INIT(channel_debug, "boatchannel", 0, "The channel's pads and signals");
  sv_options_install(object_class, SV_FOR_CHANNEL);
  g_object_class_install_property(
      object_class, PROP_STATS,
      g_param_spec_boxed("stats", NULL, "The link's state, peer, round trip (ms) and counters",
                         GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  /**
   * GstBoatChannel::set-secret:
   * @kind: "key", "passphrase", "identity", "password", "relay-key" or "authorized"
   * @content: (nullable): what the file of that name would hold, or NULL to forget it
   *
   * The secret is used from the next start; "authorized" also at once, and ends a call.
   */
  g_signal_new_class_handler("set-secret", SV_TYPE_CHANNEL, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(set_secret), NULL, NULL, NULL, G_TYPE_BOOLEAN, 2,
                             G_TYPE_STRING, G_TYPE_BYTES);
  /**
   * GstBoatChannel::answer:
   *
   * Under a spoken code, starts to talk to the caller. Returns FALSE unless one is ringing.
   */
  g_signal_new_class_handler("answer", SV_TYPE_CHANNEL, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(answer), NULL, NULL, NULL, G_TYPE_BOOLEAN, 0);
  /**
   * GstBoatChannel::hang-up:
   *
   * Says goodbye to the peer, and refuses its redials. Returns FALSE if there is none.
   */
  g_signal_new_class_handler("hang-up", SV_TYPE_CHANNEL, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                             G_CALLBACK(hang_up), NULL, NULL, NULL, G_TYPE_BOOLEAN, 0);
  /* In the order of the events, and mostly on the I/O thread. */
  static const char *const names[SIGNALS] = {"peer-joined", "peer-hung-up", "peer-left"};
  for (int i = 0; i < SIGNALS; i++)
    signals[i] = g_signal_new(names[i], SV_TYPE_CHANNEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 0);
  gst_element_class_add_static_pad_template_with_gtype(element_class, &sink_template,
                                                       SV_TYPE_CHANNEL_SINK_PAD);
  gst_element_class_add_static_pad_template_with_gtype(element_class, &source_template,
                                                       SV_TYPE_CHANNEL_SOURCE_PAD);
  gst_element_class_set_static_metadata(
      element_class, "BoAT channel", "Source/Sink/Network",
      "Authenticates a peer, and gives the cipher elements a new key every second",
      "The gst-securevoice authors");
}
